"""The emotion corpora through the product's own readers, with their label names hidden."""

import zlib
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from benchmarks.places import data_folder
from labelspace.config.reader_options import FileSpec, ReaderOptions
from labelspace.data.dataset import Dataset, open_dataset
from labelspace.labels.targets import Targets

CORPORA = ("goemotions", "xed", "dailydialog", "meld")
_XED_NAMES = "anger anticipation disgust fear joy sadness surprise trust neutral"
_DAILYDIALOG_KEPT = 25  # percent of its train rows: it is twice the size of the next
# Train rows that a backbone is tuned on. DailyDialog's teach the least: 83% of them are neutral.
_TUNED_TRAIN = {"goemotions": 26_000, "xed": 16_000, "dailydialog": 8000, "meld": 10_000}
_TUNED_DEV = 1000


@dataclass(frozen=True)
class Corpus:
    name: str
    texts: np.ndarray
    splits: np.ndarray
    targets: Targets  # under the real names, for scoring

    def take(self, rows: np.ndarray) -> "Corpus":
        return replace(
            self, texts=self.texts[rows], splits=self.splits[rows], targets=self.targets.take(rows)
        )

    def split(self, name: str) -> "Corpus":
        return self.take(self.splits == name)

    def some(self, count: int, seed: int) -> "Corpus":
        return self.take(np.sort(np.random.default_rng(seed).permutation(len(self.texts))[:count]))

    def thinned(self, seed: int) -> "Corpus":
        """What a backbone is tuned on: every row must be embedded again afterwards."""
        rng = np.random.default_rng(seed)
        rows = [
            rng.permutation(np.flatnonzero(self.splits == split))[:most]
            for split, most in (("train", _TUNED_TRAIN[self.name]), ("dev", _TUNED_DEV))
        ]
        return self.take(np.sort(np.concatenate(rows)))

    def hidden(self, label: str) -> str:
        """What the model is told in place of a label's name: it gives away no meaning or order."""
        return f"{zlib.crc32(f'{self.name}/{label}'.encode()):08x}"

    def dataset(self) -> Dataset:
        names = [self.hidden(name) for name in self.targets.names]
        labels = ["|".join(names[code] for code in row if code >= 0) for row in self.targets.codes]
        table = pa.table({"text": list(self.texts), "label": labels, "split": list(self.splits)})
        options = ReaderOptions(
            sample="text", labels={"emotion": "label"}, split="split", label_separator="|"
        )
        return open_dataset(table, options, modality="text")

    def in_order(self, by_hidden_name: dict[str, Any]) -> np.ndarray:
        """Columns keyed by hidden name, as (rows, labels); a label never seen gets zeros."""
        zeros = np.zeros_like(next(iter(by_hidden_name.values())))
        return np.stack([by_hidden_name.get(self.hidden(n), zeros) for n in self.targets.names], 1)


def _lot(text: str) -> int:
    """0 to 99, fixed by the text, so that a repeated line falls in one split."""
    return zlib.crc32("".join(text.split()).encode()) % 100


def _read(name: str, data: Any, **options: Any) -> Corpus:
    texts, splits, labels = [], [], []
    for batch in open_dataset(data, ReaderOptions(**options), modality="text").batches():
        texts += batch.samples
        splits += batch.splits
        labels += batch.labels["emotion"]
    targets = Targets.of(name, "emotion", labels)
    corpus = Corpus(name, np.array(texts, dtype=object), np.array(splits, dtype=object), targets)
    return corpus.take(targets.labelled)


@cache
def corpus(name: str) -> Corpus:
    """One of `CORPORA`, or `sentiment`, which is MELD's second taxonomy."""
    data = data_folder()
    coded = {"sample": "text", "labels": {"emotion": "labels"}, "label_separator": ","}
    if name == "goemotions":
        columns = ["text", "labels", "id"]
        return _read(name, data / name, columns=columns, label_names="labels.txt", **coded)
    if name == "xed":
        files = [
            FileSpec(path=data / "xed/en-annotated.tsv", columns=["text", "labels"]),
            FileSpec(path=data / "xed/neu_en.txt", columns=["labels", "text"]),
        ]
        names = {str(code): label for code, label in enumerate(_XED_NAMES.split(), 1)}
        xed = _read(name, files, label_names=names, **coded)
        lots = np.array([_lot(text) for text in xed.texts])
        return replace(xed, splits=np.select([lots < 10, lots < 20], ["test", "dev"], "train"))
    if name == "dailydialog":
        whole = _read(name, data / name, sample="text", labels={"emotion": "emotion"})
        lots = np.array([_lot(text) for text in whole.texts])
        return whole.take((whole.splits != "train") | (lots < _DAILYDIALOG_KEPT))
    column = {"meld": "Emotion", "sentiment": "Sentiment"}[name]
    return _read(name, data / "meld", sample="Utterance", labels={"emotion": column})


@cache
def emobank(split: str) -> pa.Table:
    """`text`, and the ratings `V`, `A` and `D`."""
    path = data_folder() / "emobank" / f"{split}.csv"
    batches = open_dataset(path, ReaderOptions(sample="text"), modality="text").batches()
    table = pa.concat_tables(batch.table for batch in batches)
    return pa.table({"text": table["text"], **{c: table[c].cast(pa.float64()) for c in "VAD"}})


def meaning(label: str) -> str:
    """Labels with one meaning are namesakes. This is also the whole of the rival's dictionary."""
    return {"happiness": "joy"}.get(label, label)
