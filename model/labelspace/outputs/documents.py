"""Merged regions, back in their documents and in a format that trainers read."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from labelspace.data.document_writing import add_document, open_writer
from labelspace.formats.regions.conll import ConllWriter
from labelspace.formats.regions.documents import Annotation, Document
from labelspace.formats.regions.writers import WRITERS
from labelspace.modalities.fingerprints import Whole
from labelspace.modalities.image import Images
from labelspace.outputs.folder import GUESSED, folder_of
from labelspace.outputs.merging import Merge, Merged
from labelspace.outputs.proposals import Proposer
from labelspace.progress import Progress
from labelspace.space.rows.relabelling import Relabelled

ROWS_FILE = "regions.parquet"


class DocumentFolder(ExitStack):
    """A dev or test document goes to `guessed` if a label in it is the model's guess, or if its
    dataset does not annotate every class: a score on it would mislead."""

    def __init__(self, merge: Merge, folder: Path, progress: Progress) -> None:
        super().__init__()
        self._merge, self.classes = merge, merge.classes
        self._attribute, self._names = next(iter(self.classes.items()))
        datasets, known = [each.dataset for each in merge.members], WRITERS[merge.space.modality]
        self._fullest, own = next(iter(known)), datasets[0].parts[0].table.detected["format"]
        self.format = merge.options["format"] or (own if own in known else self._fullest)
        writer = open_writer(known[self.format], folder, self._names, datasets)
        self.writer = self.enter_context(writer)
        self.push(lambda failure, *_: None if failure else self.writer.finish())
        self._proposer = None
        if merge.options["propose"]:
            self._proposer = Proposer(merge.space, self._to_learn_from, merge.coverage, progress)
            if isinstance(self.writer, ConllWriter):
                self.writer.marks_proposed = True
        self.loading, self.first_class = self.writer.loader, int(self.format == "coco")
        self.splits: Counter[str] = Counter()
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)  # by dataset

    def class_column(self, attribute: str) -> str:
        return "label"

    def _to_learn_from(self, name: str) -> Iterator[Document]:
        for chunk in self._merge.rehearsal(name):
            found = _relabelled(chunk, self._attribute, self._names)
            yield from (document for whole, document, _ in found if whole.split != "test")

    def write(self, merged: Merged) -> None:
        chunk, name = merged.ours, merged.dataset
        found = list(_relabelled(chunk, self._attribute, self._names))
        gaps = self._merge.coverage[name].unannotated
        if self._proposer:
            self._proposer.add([document for _, document, _ in found], gaps)
        for whole, document, rows in found:
            split = folder_of(whole.split, bool(gaps) or any(merged.guessed[row] for row in rows))
            document.fields = document.fields | {"source_dataset": name}
            add_document(self.writer, split, whole, document)
            self.splits[split] += len(rows)
            self.counts[name].update(
                documents=1,
                ignored=sum(not chunk.added[f"{self._attribute}_label"][r].is_valid for r in rows),
                proposed=len(document.annotations) - len(rows),
            )

    @property
    def warnings(self) -> list[str]:
        documents, found = self.writer.splits, []
        if ignored := sum(each["ignored"] for each in self.counts.values()):
            found.append(
                f"{ignored:,} regions got no label, and are marked to be ignored: {marks}."
                if (marks := self.writer.marks_ignored)
                else f"{ignored:,} regions got no label, and {self.format} cannot mark them to be "
                f"ignored, so a model learns them as background. {ROWS_FILE} lists them. The "
                f"format {self._fullest} can."
            )
        lost = self.writer.lost - Counter({"regions to ignore": ignored})
        found += [
            f"{n:,} {what} were left out: {self.format} has none." for what, n in lost.items()
        ]
        if documents[GUESSED]:
            found.append(
                f"{documents[GUESSED]:,} dev and test documents are in `{GUESSED}`, because a "
                "model gave a label in them or their dataset lacks a class. That leaves "
                f"{documents['validation']:,} in `validation` and {documents['test']:,} in `test`."
            )
        if self.format == "yolo" and not documents["validation"]:
            found.append("data.yaml has no `val`, which trainers ask for. Add `split` and refit.")
        return found + (self._proposer.warnings if self._proposer else [])


def _relabelled(
    chunk: Relabelled, attribute: str, names: list[str]
) -> Iterator[tuple[Whole, Document, list[int]]]:
    """Each document with its new labels, and its rows. A region that has no row is left out."""
    batch, rows = chunk.batch, defaultdict[Whole, list[int]](list)
    for row, region in enumerate(batch.samples):
        rows[region.whole].append(row)
    labels = chunk.added[f"{attribute}_label"].to_pylist()
    odds = chunk.added[f"{attribute}_probabilities"].to_pylist() if None in labels else []

    def annotation(old: Annotation, row: int) -> Annotation:
        # A region to ignore still needs a class, which is the likeliest.
        label = labels[row] or names[int(np.argmax(list(odds[row].values())))]
        fields = old.fields | {"source_label": old.label} | ({} if labels[row] else {"ignore": 1})
        category = old.category if label == old.label else {}
        ignored = old.ignored or not labels[row]
        return replace(old, label=label, fields=fields, ignored=ignored, category=category)

    for whole in batch.documents:
        document = whole.document
        assert document
        own = [annotation(document.annotations[batch.samples[r].number], r) for r in rows[whole]]
        is_picture = isinstance(whole.content, bytes)
        if own or not (is_picture and Images().problems([whole.content])):
            yield whole, replace(document, annotations=own), rows[whole]
