"""Rows that each hold a text with its spans, or its tokens with their tags: JSONL, as a rule."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice
from typing import Any, Self

from labelspace.config.spelling import fold
from labelspace.errors import InputError
from labelspace.formats.columns import TEXT_NAMES, as_text, column_key, split_name, values
from labelspace.formats.regions.conll import BEFORE, BETWEEN
from labelspace.formats.regions.documents import Annotation, Document, DocumentWriter, numbers
from labelspace.formats.regions.tags import TAG, Scheme, scheme_of, tagged_spans
from labelspace.formats.table import Table, by_code

_SPANS = "spans", "entities", "ents", "label", "labels", "annotations", "mentions", "ner"
_TOKENS, _TAGS = ("tokens", "words"), ("nertags", "tags", "ner", "labels")
# As spaCy, Prodigy, doccano and others call a span's start, end and label.
_KEYS = (
    ("start", "startoffset", "startchar", "begin"),
    ("end", "endoffset", "endchar"),
    ("label", "type", "tag", "entity", "entitygroup", "labels"),
)
_IGNORED = "ignored_spans"
_SURVEYED = 8  # chunks of 512 rows


@dataclass(frozen=True)
class SpanColumns:
    """Where a table has them: `text` and `spans`, or else tokens and tags."""

    text: str
    spans: str
    scheme: Scheme | None = None  # of tags
    tag_names: Mapping[str, str] | None = None  # where tags are numbers

    @classmethod
    def find(cls, table: Table) -> Self | None:
        named = {column_key(name): name for name in reversed(table.schema.names)}

        def among(keys: Sequence[str]) -> list[str]:
            return [named[key] for key in keys if key in named]

        def lists(column: str) -> list[list[Any]]:
            if not isinstance(values(table.head.table, column)[0], list | None):
                return []
            cells = (values(chunk.table, column) for chunk in islice(table.chunks(512), _SURVEYED))
            return [cell for some in cells for cell in some if cell and isinstance(cell, list)]

        if not table.head.table.num_rows:
            return None
        for spans in among(_SPANS) if among(TEXT_NAMES) else ():
            if any(_span(cell[0]) for cell in lists(spans)[:20]):
                return cls(among(TEXT_NAMES)[0], spans)
        for tags in among(_TAGS) if among(_TOKENS) else ():
            names = by_code(table.label_names.get(tags) or {})
            found = [[names.get(as_text(t), as_text(t)) for t in cell] for cell in lists(tags)]
            is_conll = table.detected["format"] == "conll"
            if is_conll or (found and all(map(TAG.fullmatch, found[0]))):
                return cls(among(_TOKENS)[0], tags, scheme_of(found), names)
        return None

    def document(self, row: dict[str, Any], default_name: str) -> Document:
        content, marks = row.pop(self.text), row.pop(self.spans) or []
        fields = {key: item for key, item in row.items() if item not in (None, [])}
        named = {column_key(key): as_text(item) for key, item in fields.items()}
        split = split_name(named.get("split", ""))
        document = Document(named.get("id") or default_name, [], fields, split=split)
        try:
            if not isinstance(marks, list):
                raise InputError(f"its `{self.spans}` is no list")
            if fold(named.get("answer", "")) in ("reject", "ignore"):
                raise InputError("its annotator did not accept it")
            (self._from_tags if self.scheme else self._from_offsets)(document, content, marks)
        except InputError as error:
            document.problem = str(error)
        return document

    def _from_offsets(self, document: Document, text: Any, spans: list[Any]) -> None:
        document.text = as_text(text)
        tokens = document.fields.get("tokens")
        for token in tokens if isinstance(tokens, list) else ():
            document.tokens.append([as_text(token.get("text") if type(token) is dict else token)])
        odd = Annotation("", [], problem="a span is not a start, an end and a label")
        document.annotations = [_span(each) or odd for each in spans]
        for each in filter(None, map(_span, document.fields.pop(_IGNORED, ()))):
            document.annotations.append(Annotation("", each.place, each.fields, ignored=True))

    def _from_tags(self, document: Document, tokens: Any, tags: list[Any]) -> None:
        if not isinstance(tokens, list) or len(tokens) != len(tags):
            raise InputError("it has not one tag for each token")
        tokens, names = list(map(as_text, tokens)), self.tag_names or {}
        between = document.fields.pop(BETWEEN, None) or [[]] * len(tokens)
        document.text = " ".join(tokens)
        document.tokens = [[token, *own] for token, own in zip(tokens, between, strict=False)]
        starts = [0, *accumulate(len(token) + 1 for token in tokens)]
        named = [names.get(tag, tag) for tag in map(as_text, tags)]
        for first, last, label in tagged_spans(named, self.scheme or "BIO"):
            document.annotations.append(Annotation(label, [starts[first], starts[last] - 1]))


def _span(item: Any) -> Annotation | None:
    fields: dict[str, Any] = {}
    if isinstance(item, dict):
        keys = {column_key(key): key for key in item}
        own = [next((keys[name] for name in names if name in keys), "") for names in _KEYS]
        fields = {key: value for key, value in item.items() if key not in own and value is not None}
        item = [item.get(key) for key in own]
    if not (isinstance(item, list) and len(item) == 3 and (place := numbers(item[:2]))):
        return None
    label = item[2][0] if isinstance(item[2], list) and len(item[2]) == 1 else item[2]
    if label is None or isinstance(label, list | dict) or any(edge % 1 for edge in place):
        return None
    return Annotation(as_text(label), list(map(int, place)), fields)


class SpanWriter(DocumentWriter):
    marks_ignored = f"it is in `{_IGNORED}`, and not in `spans`"
    loader = 'datasets.load_dataset("json", data_files="train.jsonl")'

    def write(self, split: str, document: Document, picture: bytes) -> None:
        spans: dict[str, list[Any]] = {"spans": [], _IGNORED: []}
        for each in document.annotations:
            ours = {"start": each.place[0], "end": each.place[1], "label": each.label}
            spans[_IGNORED if each.ignored else "spans"].append(ours | each.fields | ours)
        row: dict[str, Any] = {"id": document.name, "text": document.text}
        if document.tokens:
            row["tokens"] = [columns[0] for columns in document.tokens]
        if any(between := [columns[1:] for columns in document.tokens]):
            row[BETWEEN] = between
        fields = {k: v for k, v in document.fields.items() if k not in ("id", "split", BEFORE)}
        self.append(f"{split}.jsonl", json.dumps(row | fields | spans, default=as_text) + "\n")
