"""Label cells become labels: separated, named, and with spellings folded into one."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from labelspace.config.ranges import dated_ranges, is_range
from labelspace.config.spelling import DIGITS, INVISIBLE, NUMBER, fold, natural_order
from labelspace.data.labels.commas import continuations, split_at_commas, whole_cells
from labelspace.data.labels.lists import NestedLabelsError, listed_labels
from labelspace.data.labels.separators import other_separator, usual_separator
from labelspace.errors import InputError
from labelspace.formats.columns import as_text
from labelspace.formats.error_cells import UNCALCULATED, is_error_cell
from labelspace.formats.table import by_code

_NESTED = re.compile(r'[\[{].*"|\[\]$')  # as JSON, which is how such an item arrives


class UnknownCodeError(InputError):
    """A code that stands for no label, as one past the list of names. It rejects its row."""


class SeveralLabelsError(InputError):
    """A cell that seems to hold several labels, joined by `separator`."""

    separator = ""


@dataclass
class LabelParser:
    """Reads the cells of one column. What it noticed gathers in the fields from `unnamed` on."""

    where: str
    separator: str | None = None
    unlabelled: Iterable[str] = ()
    names: list[str] | Mapping[str, str] | None = None
    settled: Mapping[str, list[str] | None] = field(default_factory=dict)  # see `Roles`
    # What only the attribute's other cells can tell. See `settle`.
    unwrap: bool = False  # whether `[joy]` is a list
    ranges: set[str] = field(default_factory=set)  # cells that are one label, commas and all
    continued: set[str] = field(default_factory=set)  # what follows a comma inside a name
    unnamed: set[str] = field(default_factory=set)
    cells: set[str] = field(default_factory=set)
    unsplit: set[str] = field(default_factory=set)
    error_cells: set[str] = field(default_factory=set)
    minus_one: bool = False
    unquoted_lists: bool = False

    def __post_init__(self) -> None:
        named = {fold(code): name for code, name in by_code(self.names or {}).items()}
        self._names = {fold(name): name for name in named.values()} | named
        self._blank = {"", *map(fold, self.unlabelled)}

    def __call__(self, cell: Hashable) -> tuple[str, ...]:
        if isinstance(cell, tuple):
            parts = [part for item in map(as_text, cell) for part in self._in_item(item)]
        elif self.is_blank(text := as_text(cell)):
            parts = []
        else:
            parts = self._parts(text)
        named = (self._name(part) for part in parts if not self.is_blank(part))
        return tuple(name for name in named if fold(name) not in self._blank)

    def _parts(self, text: str) -> list[str]:
        free = text not in self.settled and fold(text) not in self._names
        if free:
            self.cells.add(text)
        if self.separator == "" or text in self.ranges:
            return [text]
        if (items := self._listed(text)) is not None:
            return items
        if self.separator == "," and text not in self.settled:
            return [part.strip() for part in split_at_commas(text, self.continued)]
        if self.separator:
            return [part.strip() for part in text.split(self.separator)]
        if free and not ("," in text and len(split_at_commas(text, self.continued)) == 1):
            self.unsplit.add(text.strip())
        return [text]

    def is_blank(self, text: str) -> bool:
        if (key := fold(text)) in self._blank:
            return True
        if text in self.settled or key in self._names or not is_error_cell(text):
            return False
        self.error_cells.add(text.strip())
        return True

    def _in_item(self, item: str) -> list[str]:
        """An item of a list is one label, unless it is itself a list or an object."""
        items = self._listed(f"[{item}]") if _NESTED.match(item) else None
        return [item] if items is None else items

    def _listed(self, text: str) -> list[str] | None:
        if text in self.settled:
            return self.settled[text]
        if fold(text) in self._names:
            return None
        try:
            items = listed_labels(text, unwrap=self.unwrap)
        except NestedLabelsError as error:
            raise InputError(
                f"{self.where}: {text!r:.60} {error}. Name the field that holds the label with a "
                "dotted path such as `column.field`, or another column."
            ) from None
        if items is None or "'" in text or '"' in text:
            return items
        self.unquoted_lists |= not all(map(NUMBER.fullmatch, items))
        if not self.separator:
            return items
        return [part.strip() for item in items for part in item.split(self.separator)]

    def _name(self, code: str) -> str:
        key = fold(code)
        if key in self._names:
            return self._names[key]
        if key == "-1":
            self.minus_one = True
            return "" if isinstance(self.names, list) else code
        if isinstance(self.names, list):
            raise UnknownCodeError(
                f"the label {code!r} has no name: label_names covers 0 to {len(self.names) - 1}"
            )
        if self.names:
            self.unnamed.add(code.strip())
        return code

    def declared(self) -> list[str]:
        """Labels that a list of names promises, in its order, whether or not a row has them."""
        codes = range(len(self.names)) if isinstance(self.names, list) else ()
        return [name for code in codes for name in self(str(code))]

    def likely_separator(self) -> tuple[str, str] | None:
        """A mark that seems to join several labels, and a cell that shows it."""
        if self.separator is not None:
            return None
        evidence = self.unsplit, self._names
        return usual_separator(*evidence) or other_separator(*evidence)

    def warnings(self) -> list[str]:
        found = []
        if self.minus_one:
            read = "unlabelled" if isinstance(self.names, list) else "a label"
            found.append(
                f"{self.where}: -1 is read as {read}. Say which it is with `unlabelled: [-1]` "
                "or `label_names: {-1: NAME}`."
            )
        if self.unnamed and set(self._names) != {"-1", fold(self._names.get("-1", ""))}:
            codes = ", ".join(natural_order(self.unnamed)[:10])
            found.append(f"{self.where}: label_names has no name for {codes}; kept as written.")
        if errors := sorted(self.error_cells - {UNCALCULATED}):
            found.append(
                f"{self.where}: a spreadsheet's error ({', '.join(errors)}) stands in place of "
                "some labels, and is read as no label. Mend it, or list it as `unlabelled`."
            )
        return found


def settle(parsers: Sequence[LabelParser]) -> bool:
    """Once an attribute's parsers have seen every cell, tell them what only the whole shows.

    Returns whether they now read some cells otherwise.
    """
    cells = {cell for parser in parsers for cell in parser.cells}
    ranges = whole_cells(cells)
    continued = continuations(cells - ranges)
    unwrap = any(parser.unquoted_lists for parser in parsers) and not ranges
    for parser in parsers if ranges or continued or unwrap else ():
        parser.unwrap, parser.ranges, parser.continued = unwrap, ranges, continued
        parser.unsplit, parser.unnamed = set(), set()
    return bool(ranges or continued or unwrap)


def usual_spellings(counts: Mapping[str, int], *, folding: bool = True) -> dict[str, str]:
    """Each spelling's label: the commonest spelling with the same key, tidied."""
    if not folding:
        return {spelling: spelling.replace("\0", "") for spelling in counts}
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for spelling, count in counts.items():
        tidy = unicodedata.normalize("NFC", spelling).translate(INVISIBLE).strip()
        groups[fold(spelling)][tidy] += count
    usual = {
        key: min(group, key=lambda s: (-group[s], s != key, s)) for key, group in groups.items()
    }
    return {spelling: usual[fold(spelling)] for spelling in counts}


def label_warnings(
    attribute: str, counts: Mapping[str, int], usual: Mapping[str, str]
) -> list[str]:
    """What a user should know about one attribute's labels."""
    found = []
    spellings = defaultdict(list)
    for spelling, label in usual.items():
        spellings[label].append(spelling)
    for label, group in spellings.items():
        if len(group) > 1:
            found.append(
                f"{_some(sorted(group))} are read as one label, {label!r}. "
                "`fold_labels: false` keeps them apart."
            )
    for first, second in _lookalikes(counts):
        found.append(
            f"{first!r} ({counts[first]:,}) and {second!r} ({counts[second]:,}) look alike, but "
            "stay two labels. If they are one, join them with label_names."
        )
    found = found[:20]
    dates = {label: typed[0] for label in counts if (typed := dated_ranges(label))}
    if dates and any(map(is_range, counts)):
        label, (low, high) = next(iter(dates.items()))
        found.append(
            f"among ranges, a spreadsheet seems to have turned some into a date: "
            f"{_some(list(dates))}. Give each its name back, as in "
            f"`label_names: {{{label}: {low:g}-{high:g}}}`."
        )
    for count, how_many in ((0, "no example"), (1, "only 1 example")):
        if rare := [label for label in counts if counts[label] == count]:
            found.append(f"{_some(rare)} {'has' if len(rare) == 1 else 'have'} {how_many}.")
    used = {label: count for label, count in counts.items() if count}
    if not used:
        found.append("no row has a label.")
    elif len(used) == 1:
        found += [f"the only label is {name!r} ({count:,})." for name, count in used.items()]
    elif (share := max(used.values()) / sum(used.values())) >= 0.8:
        found.append(
            f"{max(used, key=used.__getitem__)!r} is {share:.0%} of the labels. Scores are macro "
            "averages; a uniform `prior` keeps it from winning doubtful rows."
        )
    return [f"Attribute {attribute!r}: {message}" for message in found]


def _some(labels: list[str]) -> str:
    more = f" and {len(labels) - 10} more" if len(labels) > 10 else ""
    return ", ".join(map(repr, labels[:10])) + more


def _lookalikes(labels: Iterable[str]) -> list[tuple[str, str]]:
    """Pairs one slip of the keyboard apart. Series such as `class 1`, `class 2` are not."""
    near: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for label in labels:
        key = fold(label)
        if 3 <= len(key) <= 40:
            numbers = DIGITS.findall(key)
            near[key, *numbers].add(label)
            for at in range(len(key) * (len(key) > 3)):
                near[key[:at] + key[at + 1 :], *numbers].add(label)
    pairs = {
        (first, second)
        for (shared, *_), group in near.items()
        if len(group) <= 3
        for first, second in combinations(sorted(group), 2)
        if len(shared) >= 5 or shared in (fold(first), fold(second))  # not `cart` and `card`
    }
    return sorted(pairs)
