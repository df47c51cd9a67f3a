"""A table of documents, seen as a row for each region."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa

from labelspace.formats.columns import values
from labelspace.formats.regions.documents import PICTURE, RECORD, Annotation, Document
from labelspace.formats.regions.span_records import SpanColumns
from labelspace.formats.table import Chunk, Rejected, Table, from_rows, printable

BOX_FORMATS = "coco", "yolo", "voc"
MENTION, DOCUMENT, LABEL = "mention", "document", "label"
_PLACES = {"boxes": ("x", "y", "width", "height"), "spans": ("start", "end")}
_MOST_DOCUMENTS = 4096  # of a chunk

Parse = Callable[[dict[str, Any], int], Document]


def box_rows(table: Table) -> Table:
    return _as_rows(table, "boxes", lambda row, _: Document.parse(row[RECORD]))


def span_rows(table: Table, columns: SpanColumns) -> Table:
    rows = _as_rows(table, "spans", lambda row, line: columns.document(row, f"{table.name}:{line}"))
    rows.detected |= {"tags": columns.scheme} if columns.scheme else {}
    return rows


def _as_rows(table: Table, kind: str, parse: Parse) -> Table:
    sample, number = (PICTURE, pa.float64()) if kind == "boxes" else (MENTION, pa.int64())
    texts = [(name, pa.string()) for name in ("id", DOCUMENT, sample, LABEL)]
    schema = pa.schema([*texts, *((name, number) for name in _PLACES[kind])])

    def chunks(size: int) -> Iterator[Chunk]:
        """A document is never parted, so one alone may have more rows than `size`."""
        rows: list[list[Any]] = []
        chunk = Chunk(schema.empty_table(), lines := list[int]())
        for line, document in _documents(table, parse):
            coming = 1 if isinstance(document, Rejected) else len(document.annotations)
            if chunk and (len(chunk) + coming > size or len(chunk.documents) >= _MOST_DOCUMENTS):
                yield replace(chunk, table=from_rows(schema, rows))
                rows, chunk = [], Chunk(schema.empty_table(), lines := [])
            if isinstance(document, Rejected):
                chunk.rejected.append(document)
                continue
            name, file = document.name, document.file or table.name
            if document.problem:
                reason = f"{printable(name, 200)}: " * (kind == "boxes") + document.problem
                chunk.rejected.append(Rejected(file, line, reason, name, printable(document.text)))
                continue
            sound = []
            for at, each in enumerate(document.annotations, 1):
                if problem := each.problem or _problem(each, document):
                    reason = f"region {at} of {printable(name, 200)}: {problem}"
                    chunk.rejected.append(Rejected(file, each.line or line, reason, f"{name}#{at}"))
                    continue
                own = name if kind == "boxes" else _mention(document, each)
                rows.append([f"{name}#{at}", name, own, each.label, *each.place])
                lines.append(line)
                sound.append(each)
            chunk.documents.append(replace(document, annotations=sound))
        if chunk or chunk.documents:
            yield replace(chunk, table=from_rows(schema, rows))

    classes = list(table.label_names.get(LABEL, ())) if kind == "boxes" else []
    # In a list of names, a cell that is a number would be read as a position.
    named: dict[str, Any] = {LABEL: classes} if classes and not any(map(_is_code, classes)) else {}
    return Table(
        *(table.name, schema, chunks, table.detected | {"regions": kind}, table.files),
        *(table.folder, table.root, None, table.split, table.warnings),
        sample=sample,
        id="id",
        label_columns=[LABEL],
        label_names=named,
    )


def _is_code(name: str) -> bool:
    return name.strip().lstrip("-").isdigit()


def _documents(table: Table, parse: Parse) -> Iterator[tuple[int, Document | Rejected]]:
    names = table.schema.names
    for chunk in table.chunks(512):
        rows = zip(*(values(chunk.table, name) for name in names), strict=True)
        found: list[tuple[int, Document | Rejected]] = [(row.line, row) for row in chunk.rejected]
        for line, row in zip(chunk.lines, rows, strict=True):
            found.append((line, parse(dict(zip(names, row, strict=True)), line)))
        yield from sorted(found, key=lambda pair: pair[0])


def _problem(annotation: Annotation, document: Document) -> str:
    if len(place := annotation.place) == 4:
        return "" if min(place[2:]) > 0 else "the box has no area"
    if not 0 <= place[0] <= place[1] <= len(document.text):
        return f"{place[0]} to {place[1]} is no span of a text of {len(document.text)} characters"
    found, stated = _mention(document, annotation), annotation.fields.get("text")
    if isinstance(stated, str) and stated.split() != found.split():
        return f"its offsets give {found!r:.60}, not {stated!r:.60}. Count them in characters"
    return "" if found.strip() else "the span is empty"


def _mention(document: Document, span: Annotation) -> str:
    return document.text[int(span.place[0]) : int(span.place[1])]
