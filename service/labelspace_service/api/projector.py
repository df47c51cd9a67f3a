"""Projection's fast path: no query for a request, and one encoder call for many requests."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from labelspace.errors import NotFoundError
from labelspace.kinds.gaussians import Prior
from labelspace.modalities import modality_named
from labelspace.space.loaded import FrozenSpace
from labelspace.space.runtime.graphs import usable_cores
from labelspace_service.errors import UnavailableError
from labelspace_service.operations.catalogue.spaces import StoredSpace
from labelspace_service.operations.rows.projection import open_warm_space, project_together
from labelspace_service.store.store import Store

_FRESH, _STALE = 0.3, 0.6  # seconds after which a name is looked up again, and must have been
_GROUP = 64  # samples in one shared call: past it, batching gains little and all wait longer

Reply = dict[str, Any]
Result = TypeVar("Result")
_Lookup = tuple["asyncio.Task[FrozenSpace]", float]  # and when it began
_Waiting = list[tuple[list[Any], "asyncio.Future[Reply]"]]


class Projector:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: OrderedDict[str, tuple[StoredSpace, float]] = OrderedDict()
        self._changed = 0.0
        self._lookups: dict[str, _Lookup] = {}
        self._lanes: dict[tuple[int, str | None, str], tuple[_Waiting, asyncio.Task[None]]] = {}
        # Few threads, so that few large images are in memory at once.
        self._threads = ThreadPoolExecutor(usable_cores() + 1, "project")

    def forget(self) -> None:
        """Look every name up again: the store may have changed."""
        self._changed = time.monotonic()

    async def space(self, reference: str, taxonomy: str | None = None) -> FrozenSpace:
        asked = time.monotonic()
        while True:
            known, checked = self._known.get(reference, (None, 0.0))
            age = asked - checked if checked > self._changed else _STALE
            if known and age < _STALE and (taxonomy is None or taxonomy in known.space.taxonomies):
                if age > _FRESH:
                    self._lookup(reference)  # in the background, so that no request waits
                return known.space
            task, begun = self._lookup(reference)
            await asyncio.wait([task])
            if begun >= asked:  # an earlier one may have missed what this client has just stored
                return task.result()

    def _lookup(self, reference: str) -> _Lookup:
        if reference not in self._lookups:
            task = asyncio.create_task(self._look_up(reference))
            task.add_done_callback(lambda done: done.cancelled() or done.exception())
            self._lookups[reference] = task, time.monotonic()
        return self._lookups[reference]

    async def _look_up(self, reference: str) -> FrozenSpace:
        (known, _), checked = self._known.get(reference, (None, 0.0)), time.monotonic()
        try:
            known = await asyncio.to_thread(open_warm_space, self._store, reference, known)
        except NotFoundError:
            self._known.pop(reference, None)
            raise
        except UnavailableError:
            if known is None:
                raise
            checked = time.monotonic() + 5  # a loaded space is served through a database's outage
        finally:
            del self._lookups[reference]
        self._known[reference] = known, checked
        self._known.move_to_end(reference)
        if len(self._known) > self._store.settings.max_loaded_spaces:
            self._known.popitem(last=False)
        return known.space

    async def in_thread(self, work: Callable[[], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    async def project(
        self, space: FrozenSpace, samples: list[Any], taxonomy: str | None, prior: Prior
    ) -> Reply:
        """Project a small request together with those that arrived beside it. None waits for
        company: a group is whatever came while the one before was being worked on."""
        key = id(space), taxonomy, prior

        async def drain(waiting: _Waiting) -> None:
            while waiting:
                group, size = [], 0
                while waiting and size < _GROUP:
                    group.append(waiting.pop(0))
                    size += len(group[-1][0])
                requests = [samples for samples, _ in group]

                def work(requests: list[list[Any]] = requests) -> list[Reply | Exception]:
                    return project_together(space, requests, taxonomy, prior)

                # Our own small encoders finish sooner than a thread could be handed the work.
                quick = space.manifest.inputs.backbone is None and size <= 2 * _GROUP
                quick = quick and all(map(modality_named(space.modality).is_quick, requests))
                outcomes = work() if quick else await self.in_thread(work)
                for (_, future), outcome in zip(group, outcomes, strict=True):
                    if future.cancelled():
                        continue
                    if isinstance(outcome, Exception):
                        future.set_exception(outcome)
                    else:
                        future.set_result(outcome)
            del self._lanes[key]

        if key not in self._lanes:
            waiting: _Waiting = []
            self._lanes[key] = waiting, asyncio.create_task(drain(waiting))
        future: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._lanes[key][0].append((samples, future))
        return await future
