"""A merged dataset's card: where its rows came from, and how far to trust their labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import yaml

from labelspace.outputs.documents import ROWS_FILE, DocumentFolder
from labelspace.outputs.folder import FolderWriter
from labelspace.outputs.merging import Merged
from labelspace.outputs.records import MergeManifest

_MOST_SHOWN = 5  # of the labels that one label became
Folder = FolderWriter | DocumentFolder
# By dataset, attribute and the rows' own label: how many were given each of the target's.
Crossings = defaultdict[tuple[str, str, str], Counter[str]]


def count_crossings(crossings: Crossings, merged: Merged, attributes: Iterable[str]) -> None:
    labels, added = merged.ours.batch.labels, merged.ours.added
    for attribute in labels.keys() & attributes:
        given = added[f"{attribute}_label"].fill_null("no label").to_pylist()
        for own, became in zip(labels[attribute], given, strict=True):
            for label in set(own):
                crossings[merged.dataset, attribute, label][became] += 1


def dataset_card(merged: MergeManifest, written: Folder, crossings: Crossings) -> str:
    """Markdown, after the header that the Hugging Face Hub reads."""
    space = _plain(f"{merged.space}@{merged.version}")
    into = f" Its labels are those of {_plain(merged.to)}." if merged.to else ""
    files = [{"split": name, "path": f"{name}/*"} for name in written.splits]
    header: dict[str, object] = {"tags": ["labelspace"]}
    if isinstance(written, FolderWriter):
        header["configs"] = [{"config_name": "default", "data_files": files}]
    parts = [
        f"---\n{yaml.safe_dump(header, default_flow_style=None)}---",
        f"# {_plain(merged.space)}",
        f"{merged.written:,} rows, merged by labelspace in the space {space}, revision "
        f"{merged.revision}, whose verdict is **{merged.verdict}**.{into} The sources' own "
        "licences apply. `manifest.json` has every setting and count.",
        f"```python\n{written.loading}\n```",
        "## Sources",
        _table(
            ["dataset", "taxonomy", "rows", "left out", "SHA-256"],
            ([d.name, d.taxonomy, d.written, d.rejected, d.content_hash] for d in merged.datasets),
        ),
        "## Splits",
        _table(["split", "rows"], written.splits.items()),
        *map(_warning, merged.warnings),
        *(
            f"{each.samples:,} samples are in both {_plain(each.first)} and {_plain(each.second)}."
            for each in merged.repeats
        ),
    ]
    if isinstance(written, DocumentFolder):
        parts += _regions(merged)
    if merged.to:
        parts += [*_labels(merged, written), *_accuracy(merged), *_crosswalk(crossings)]
    return "\n\n".join(parts) + "\n"


def _regions(merged: MergeManifest) -> list[str]:
    rows = (
        [
            *(d.name, d.documents or 0, d.ignored or 0, d.proposed or 0),
            *(", ".join(names or ["none"]) for names in (d.annotates, d.unannotated)),
        ]
        for d in merged.datasets
    )
    return [
        "## Regions",
        f"Each row is a region, and `{ROWS_FILE}` lists them all. An *ignored* one got no label. "
        "A *proposed* one was found by a model, and no person marked it. Where a dataset does not "
        "annotate a class, leave that class out of the loss on its documents.",
        _table(["dataset", "documents", "ignored", "proposed", "annotates", "does not"], rows),
    ]


def _warning(text: str) -> str:
    """It may quote a user's names, and has our own in backticks."""
    return re.sub(r"\\`(\w+)\\`", r"`\1`", _plain(text))


def _labels(merged: MergeManifest, written: Folder) -> list[str]:
    rows = (
        [written.class_column(attribute), written.first_class + number, name]
        + [each.labels.get(attribute, {}).get(name, 0) for each in merged.datasets]
        for attribute, names in written.classes.items()
        for number, name in enumerate(names)
    )
    weight = " `weight` is that label's probability, and 0 where a row has none."
    return [
        "## Labels",
        "A row of another taxonomy got its label from a model or a rule, as its `decided_by` "
        "column says." + weight * isinstance(written, FolderWriter),
        _table(["column", "class", "label", *(each.name for each in merged.datasets)], rows),
    ]


def _accuracy(merged: MergeManifest) -> list[str]:
    rows = [
        [t.source, t.attribute, f"{t.expected_accuracy:.0%}", " ".join(d.text for d in t.doubts)]
        for t in merged.translations
    ]
    about = "The share of translated rows that is expected to be right, before any rule."
    table = _table(["from", "attribute", "expected accuracy", "doubts"], rows)
    return ["## Expected accuracy", about, table] if rows else []


def _crosswalk(crossings: Crossings) -> list[str]:
    rows = []
    for key, counts in sorted(crossings.items()):
        became = ", ".join(f"{label} ({n:,})" for label, n in counts.most_common(_MOST_SHOWN))
        rows.append([*key, counts.total(), became])
    return ["## Crosswalk", _table(["dataset", "attribute", "label", "rows", "became"], rows)]


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Iterable[object]) -> str:
        shown = (f"{cell:,}" if isinstance(cell, int) else _plain(str(cell)) for cell in cells)
        return f"| {' | '.join(shown)} |"

    return "\n".join([line(header), "|" + " --- |" * len(header), *map(line, rows)])


def _plain(text: str) -> str:
    """A user's words, which Markdown must show and not obey."""
    return re.sub(r"([\\`*_\[\]<>|#&~!$:@])", r"\\\1", " ".join(text.split()))
