"""Count a dataset's rows and labels in one pass, and settle how each label is spelled."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain

from labelspace.config.spelling import fold, natural_order
from labelspace.data.column_roles import Part
from labelspace.data.labels.cells import (
    SeveralLabelsError,
    UnknownCodeError,
    label_warnings,
    settle,
    usual_spellings,
)
from labelspace.limits import current_limits


@dataclass
class Census:
    rows: int = 0
    counts: dict[str, dict[str, int]] = field(default_factory=dict)  # attribute, label
    spellings: dict[str, dict[str, str]] = field(default_factory=dict)  # attribute, as written
    warnings: list[str] = field(default_factory=list)


def take_census(parts: Sequence[Part], attributes: Sequence[str]) -> Census:
    parsers = {a: [part.labels[a].parser for part in parts if a in part.labels] for a in attributes}
    written: dict[str, Counter[str]] = {attribute: Counter() for attribute in attributes}
    census = Census(sum(_count(part, written) for part in parts))
    if any(list(map(settle, parsers.values()))):
        written = {attribute: Counter() for attribute in attributes}
        census.rows = sum(_count(part, written) for part in parts)
    for parser in (columns.parser for part in parts for columns in part.labels.values()):
        if found := parser.likely_separator():
            error = SeveralLabelsError(
                f"{parser.where}: {found[1]!r:.60} looks like several labels. If it is, set "
                f"`label_separator` to {found[0]!r}; if it is one label, set it to ''."
            )
            error.separator = found[0]
            raise error
        census.warnings += parser.warnings()
    folding = all(part.options.fold_labels for part in parts)
    for attribute, seen in written.items():
        declared = [name for parser in parsers[attribute] for name in parser.declared()]
        usual = usual_spellings(dict.fromkeys(declared, 0) | seen, folding=folding)
        counts: Counter[str] = Counter()
        for spelling, count in seen.items():
            counts[usual[spelling]] += count
        order = [usual[name] for name in declared] + natural_order(counts)
        census.counts[attribute] = {label: counts[label] for label in order}
        census.spellings[attribute] = usual
        census.warnings += label_warnings(attribute, census.counts[attribute], usual)
    return census


def _count(part: Part, written: dict[str, Counter[str]]) -> int:
    """Its rows. Its labels are added to `written`."""
    if not part.labels and part.table.rows is not None:
        return part.table.rows
    rows, limits, folding = 0, current_limits(), part.options.fold_labels
    for chunk in part.table.chunks(4096):
        rows += len(chunk)
        for attribute, columns in part.labels.items():
            seen = written[attribute]
            for cell, count in Counter(columns.cells(chunk)).items():
                with suppress(UnknownCodeError):  # such a row is rejected when it is read
                    labels = dict.fromkeys(chain(*columns.votes(cell)))
                    keys = list(map(fold, labels)) if columns.layout and folding else []
                    for at, label in enumerate(labels):
                        again = bool(keys) and keys[at] in keys[:at]  # another voter's spelling
                        seen[label] += count * (not again)
            most = limits.labels_per_taxonomy
            if len(seen) > most and len(set(map(fold, seen))) > most:
                if columns.parser.likely_separator():
                    return rows
                what = f"{columns.parser.where} has {len(seen):,} different labels or more"
                raise limits.exceeded("labels_per_taxonomy", what)
    return rows
