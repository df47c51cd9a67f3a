"""Which rows are held out for testing, and which other rows would give them away."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from labelspace.data.dataset import Batch, Dataset
from labelspace.modalities.fingerprints import document_print

SPLITS = ("train", "dev", "test")


class HeldOut:
    """The splits of several datasets together. It reads them once, on first use.

    `shares` deal the rows that have no split to train, dev and test. A row *leaks* if it is no
    test row, and its sample is also in one. A region goes where its document does.
    """

    def __init__(
        self,
        datasets: Iterable[Dataset],
        shares: Sequence[float] | None = None,
        *,
        keep_leaks: bool = False,
    ) -> None:
        self._datasets, self._shares, self._keep_leaks = list(datasets), shares, keep_leaks

    @property
    def settings(self) -> dict[str, str | bool]:
        """For a space's manifest, so that a merge deals as the fit did. See `stated_shares`."""
        stated: dict[str, str | bool] = {"keep_leaks": True} if self._keep_leaks else {}
        return stated | ({"split": ",".join(map(repr, self._shares))} if self._shares else {})

    def dealt(self, batch: Batch) -> Batch:
        """With a split for every row, if there are shares, and less the documents that leak."""
        for whole in batch.documents if self._shares else ():
            whole.split = whole.split or self._split_of(whole)
        if batch.documents:
            kept = [each for each in batch.documents if not self._is_leak(each.split, each)]
            batch = replace(batch, documents=kept)
        if not self._shares or all(batch.splits):
            return batch
        rows = zip(batch.splits, batch.samples, strict=True)
        return replace(batch, splits=[own or self._split_of(sample) for own, sample in rows])

    def leaks(self, batch: Batch) -> list[int]:
        """The positions of the rows to leave out, in a batch that has been dealt."""
        if self._keep_leaks or not self._splits:
            return []
        rows = enumerate(zip(batch.splits, batch.samples, strict=True))
        return [at for at, (own, sample) in rows if self._is_leak(own, sample)]

    def _is_leak(self, split: str | None, sample: Any) -> bool:
        return not self._keep_leaks and split != "test" == self._split_of(sample)

    def to_learn_from(self, dataset: Dataset) -> Dataset:
        """A view with its rows dealt and its leaks gone, for whatever skips test rows by itself."""
        return cast(Dataset, _View(dataset, self))

    def _split_of(self, sample: Any) -> str:
        return self._splits.get(document_print(sample), "train")

    @cached_property
    def _splits(self) -> dict[bytes, str]:
        """By sample: the latest split that a dataset states, or else the first that one deals."""
        stated: dict[bytes, str] = {}
        dealt: dict[bytes, str] = {}
        for dataset in self._datasets:
            by_label: dict[object, set[bytes]] = defaultdict(set)
            for sample, split, labels in _rows(dataset):
                if split == "test" or (split and self._shares):
                    mark = document_print(sample)
                    stated[mark] = max(stated.get(mark, split), split, key=SPLITS.index)
                elif self._shares:
                    by_label[labels].add(document_print(sample))
            if self._shares:
                dealt = _deal(by_label.values(), self._shares) | dealt
        return dealt | stated


def leak_warning(rows: int) -> str:
    return (
        f"{rows:,} rows were left out, because their samples are also in a test split. A merge "
        "lists them with its rejected rows. To keep them: --keep-leaks, or `keep_leaks`."
    )


def stated_shares(settings: Mapping[str, object]) -> list[float] | None:
    """Those of the project that a space was fitted on."""
    return list(map(float, str(settings["split"]).split(","))) if "split" in settings else None


def _rows(dataset: Dataset) -> Iterator[tuple[Any, str | None, object]]:
    """Each row's sample, its split, and its first label for each attribute. Of regions, each
    document's, with the labels of its first."""
    for batch in dataset.batches() if dataset.has_samples else ():
        rows = zip(batch.samples, batch.splits, *batch.labels.values(), strict=True)
        found = [(sample, split, tuple(own[:1] for own in of)) for sample, split, *of in rows]
        if batch.documents:
            first = {region.whole: labels for region, _, labels in reversed(found)}
            found = [(whole, whole.split, first.get(whole, ())) for whole in batch.documents]
        yield from found


def _deal(by_label: Iterable[set[bytes]], shares: Sequence[float]) -> dict[bytes, str]:
    """Cut each label's samples in the order of their hashes, so that more rows move few others.

    What rounding owes a split is carried to the next label: the shares hold even if all are rare.
    """
    ends, owed = np.cumsum(shares) / sum(shares), np.zeros(len(SPLITS))
    dealt: dict[bytes, str] = {}
    for samples in by_label:
        owed += ends * len(samples)
        cuts = np.maximum.accumulate(np.floor(owed + 0.5).clip(0, len(samples)))
        owed -= cuts
        places = np.searchsorted(cuts, np.arange(len(samples)), "right")
        dealt |= {mark: SPLITS[at] for mark, at in zip(sorted(samples), places, strict=True)}
    return dealt


class _View:
    def __init__(self, dataset: Dataset, held: HeldOut) -> None:
        self._dataset, self._held = dataset, held

    def __getattr__(self, name: str) -> Any:
        return getattr(self._dataset, name)

    def aligned(self, *columns: Any) -> "_View":
        return _View(self._dataset.aligned(*columns), self._held)

    def batches(self, *size: int) -> Iterator[Batch]:
        for batch in map(self._held.dealt, self._dataset.batches(*size)):
            leaks = set(self._held.leaks(batch))
            rows = [at for at in range(len(batch)) if at not in leaks]
            yield batch.take(rows)
