"""The chunk function on this machine. Decoding holds the GIL, so images get a process a core."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING

from labelspace.data.batch import Batch
from labelspace.errors import LabelspaceError
from labelspace.modalities import modality_named
from labelspace.space.loaded import FrozenSpace
from labelspace.space.rows.relabelling import Relabelled, Relabeller
from labelspace.space.runtime.graphs import usable_cores
from labelspace_service.orphans import follow_parent

if TYPE_CHECKING:  # each process imports this module, and needs no database
    from labelspace_service.operations.rows.relabelling import Plan

_MOST_PROCESSES = 8  # the one that reads and writes cannot feed more
_FEW_CHUNKS = 2  # are done before another process could start

_relabeller: Relabeller  # in a process of the pool


def on_this_machine(plan: "Plan", batches: Iterable[Batch]) -> Iterator[Relabelled]:
    space, processes = plan.stored.space, min(usable_cores(), _MOST_PROCESSES)
    rest = iter(batches)
    # A backbone keeps every core busy by itself.
    if modality_named(space.modality).gives_pixels(space.manifest.inputs) and processes > 1:
        first = deque(islice(rest, _FEW_CHUNKS + 1))
        are_many_files = len(first) > _FEW_CHUNKS and isinstance(first[0].samples, list)
        rest = chain((first.popleft() for _ in range(len(first))), rest)
        if are_many_files:
            one_thread = FrozenSpace(space.folder, space.manifest, 1).with_edits(space.edits)
            relabeller = plan.options.labelling(one_thread).relabeller
            return _in_processes(relabeller, rest, processes)
    return map(plan.relabeller, rest)


def without_samples(chunk: Relabelled) -> Relabelled:
    return replace(chunk, batch=replace(chunk.batch, samples=None, documents=[]))


def _in_processes(
    relabeller: Relabeller, batches: Iterable[Batch], processes: int
) -> Iterator[Relabelled]:
    context = multiprocessing.get_context("spawn")  # forking a process with threads can hang
    pool = ProcessPoolExecutor(processes, context, _start, (relabeller,))
    pending: deque[Future[Relabelled]] = deque()
    try:
        for batch in batches:
            pending.append(pool.submit(_relabel, batch))
            if len(pending) > processes + 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenExecutor as error:
        raise LabelspaceError(
            "A process died while decoding images, so nothing was written. Usually memory ran "
            "out: lower LABELSPACE_CHUNK_ROWS."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start(relabeller: Relabeller) -> None:
    global _relabeller
    _relabeller = relabeller
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group: the parent acts
    follow_parent(lambda: os._exit(1))


def _relabel(batch: Batch) -> Relabelled:
    return without_samples(_relabeller(batch))
