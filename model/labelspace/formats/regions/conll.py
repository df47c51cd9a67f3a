"""CoNLL: a token on each line with its tag last, and an empty line after each sentence."""

import re
from collections.abc import Iterator

import pyarrow as pa

from labelspace.formats.base import File
from labelspace.formats.regions.documents import Document, DocumentWriter
from labelspace.formats.regions.tags import TAG, token_places
from labelspace.formats.table import Rejected, Row, Table, printable, row_table

BETWEEN, BEFORE = "token_columns", "comments"  # fields: between token and tag; lines before them
_TEXTS = pa.list_(pa.string())
_SCHEMA = pa.schema({"tokens": _TEXTS, "tags": _TEXTS, BETWEEN: pa.list_(_TEXTS), BEFORE: _TEXTS})
_NEW_ARTICLE = "-DOCSTART-"


def _cells(line: str) -> list[str]:
    line = line.rstrip()
    return [c.strip(" ") for c in line.split("\t")] if "\t" in line else re.findall(r"[^ ]+", line)


def _is_remark(cells: list[str]) -> bool:
    """A hashtag is a token like any other, and has a tag."""
    tagged = len(cells) > 1 and TAG.fullmatch(cells[-1])
    return cells[0] == _NEW_ARTICLE or (cells[0][:2] in ("#", "# ") and not tagged)


def is_conll(file: File) -> bool:
    lines = [_cells(line) for line in file.start_as_text.splitlines()[:-1]]
    rows = [cells for cells in lines if cells and not _is_remark(cells)]
    tags = [cells[-1] for cells in rows if cells[1:] and " " not in cells[0]]
    tags = list(filter(TAG.fullmatch, tags))
    is_stated = file.options.columns or file.options.separator
    return not is_stated and "O" in tags and len(tags) >= 0.9 * len(rows) and not all(lines)


def read_conll(file: File) -> list[Table]:
    detected = {"format": "conll", **file.detected}
    return [row_table(file.name, _SCHEMA, lambda: _sentences(file), detected)]


def _sentences(file: File) -> Iterator[Row | Rejected]:
    rows: list[tuple[int, list[str]]] = []
    before: list[str] = []
    for number, line in file.lines():
        cells = _cells(line := line.lstrip("\ufeff"))
        if cells and (cells[0] == _NEW_ARTICLE or (_is_remark(cells) and not rows)):
            before.append(line.strip())
        elif cells:
            rows.append((number, cells))
        elif rows:
            yield _sentence(file.name, rows, before)
            rows, before = [], []
    if rows:
        yield _sentence(file.name, rows, before)


def _sentence(name: str, rows: list[tuple[int, list[str]]], before: list[str]) -> Row | Rejected:
    tokens = [cells[0] for _, cells in rows]
    for number in (number for number, cells in rows if len(cells) < 2):
        return Rejected(name, number, "the token has no tag", content=printable(" ".join(tokens)))
    tags, between = [cells[-1] for _, cells in rows], [cells[1:-1] for _, cells in rows]
    return rows[0][0], [tokens, tags, between, before], 50 * len(rows)


class ConllWriter(DocumentWriter):
    """BIO tags. With `marks_proposed`, the column before them says which tokens' are."""

    loader = "spacy.cli.convert('train.conll', '.', converter='ner')"
    between = 0  # columns between token and tag: readers need as many on each line
    marks_proposed = False

    def write(self, split: str, document: Document, picture: bytes) -> None:
        tokens = token_places(document)
        tags, proposed = ["O"] * len(tokens), set[int]()
        for each in sorted(self.learnt_from(document), key=lambda a: a.place[0] - a.place[1]):
            start, end = each.place
            own = [at for at, token in enumerate(tokens) if start <= token[0] <= token[1] <= end]
            if not own or any(tags[at] != "O" for at in own):
                self.lost["spans that overlap a longer one"] += 1
                continue
            label = "_".join(each.label.split())
            tags[own[0] : own[-1] + 1] = [f"B-{label}", *[f"I-{label}"] * (len(own) - 1)]
            proposed.update(own if each.fields.get("proposed") else ())
        article = "\t".join([_NEW_ARTICLE, *["-X-"] * (self.between + self.marks_proposed), "O\n"])
        remarks = map(str, document.fields.get(BEFORE) or ())
        lines = [article if each.startswith(_NEW_ARTICLE) else _one_line(each) for each in remarks]
        for at, (_, _, (token, *between)) in enumerate(tokens):
            mark = ["proposed" if at in proposed else "_"] * self.marks_proposed
            between += ["_"] * (self.between - len(between))
            lines.append("\t".join([_one_line(token) or "_", *between, *mark, tags[at]]))
        self.append(f"{split}.conll", "\n".join(lines) + "\n\n")


def _one_line(text: str) -> str:
    return " ".join(text.split())
