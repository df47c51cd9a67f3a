"""Between a tag for each token and spans of characters."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Literal

from labelspace.errors import InputError
from labelspace.formats.regions.documents import Document

# In IOB1 a span starts with I, and B only parts two that touch. With ends, it closes with E or S.
Scheme = Literal["BIO", "IOB1", "BIOES"]
TAG = re.compile(r"O|[BIESLU][-_].+")
_PREFIX = re.compile(r"(?i)([BIESLU])(?:[-_]|$)")
_WORD = re.compile(r"\w+|\S")


def _parts(tag: str) -> tuple[str, str]:
    """Its prefix and its label. BILOU's L and U are E and S, and a bare label is inside one."""
    if (tag := tag.strip()) in ("O", "o", "0"):
        return "O", ""
    if not (found := _PREFIX.match(tag)):
        return "I", tag
    return {"L": "E", "U": "S"}.get(found[1].upper(), found[1].upper()), tag[2:] or "entity"


def scheme_of(sentences: Iterable[Sequence[str]]) -> Scheme:
    """By the prefixes that most of their spans start and end with."""
    starts, ends = [], []
    for tags in sentences:
        for before, after in pairwise([("O", ""), *map(_parts, tags), ("O", "")]):
            if before[1] != after[1]:
                starts += [after[0]] * bool(after[1])
                ends += [before[0]] * bool(before[1])
    if 2 * (ends.count("E") + ends.count("S")) > len(ends):
        return "BIOES"
    return "IOB1" if 2 * starts.count("I") > len(starts) else "BIO"


def tagged_spans(tags: Sequence[str], scheme: Scheme) -> list[tuple[int, int, str]]:
    """Each one's first token, the one after its last, and its label."""
    spans: list[tuple[int, int, str]] = []
    is_open = False
    for at, (prefix, label) in enumerate(map(_parts, [*tags, "O"])):
        goes_on = is_open and prefix in "IE" and label == spans[-1][2]
        unopened = prefix in "IE" and not goes_on and scheme != "IOB1"
        if unopened or (scheme == "BIOES" and is_open and not goes_on):
            this, last = (*tags, "the end")[at], tags[at - 1] if at else "the start"
            raise InputError(f"at token {at + 1}, {this} cannot follow {last} in {scheme} tags")
        if prefix != "O":
            spans.append((spans.pop()[0] if goes_on else at, at + 1, label))
        is_open = prefix in "BI"
    return spans


def token_places(document: Document) -> list[tuple[int, int, list[str]]]:
    """Each token's start, end and columns. Where a span ends inside one, it is cut in two."""
    text, found, at = document.text, list[tuple[int, int, list[str]]](), 0
    for columns in document.tokens:
        if (start := text.find(columns[0], at)) < 0:
            found = []
            break
        found.append((start, at := start + len(columns[0]), columns))
    found = found or [(*word.span(), [word[0]]) for word in _WORD.finditer(text)]
    edges = sorted({int(edge) for each in document.annotations for edge in each.place})
    return [
        (low, high, [text[low:high], *columns[1:]])
        for start, end, columns in found
        for low, high in pairwise([start, *(edge for edge in edges if start < edge < end), end])
    ]
