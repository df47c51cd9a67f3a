"""Label cells become labels: separated, named, and with spellings folded into one."""

import ast
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import combinations

from labelspace.data.columns import as_text
from labelspace.errors import InputError

_DIGITS = re.compile(r"[0-9]+")
_NUMBER = re.compile(r"[-+]?[0-9]{1,30}(\.[0-9]+)?")
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\u2060\ufeff"))
_PLAIN = _INVISIBLE | str.maketrans("\u2018\u2019\u201c\u201d\u2212", "''\"\"-")
_WHOLE = re.compile(r"^(-?[0-9]+)\.0+$")


def fold(label: str) -> str:
    """The key under which spellings are one label: case, spacing and Unicode form are ignored."""
    if not label.isascii() or "\0" in label:
        label = unicodedata.normalize("NFKC", label).translate(_PLAIN)
    key = " ".join(label.casefold().split())
    return _WHOLE.sub(r"\1", key) if "." in key else key


def natural_key(text: str) -> str:
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), text.casefold())


def natural_order(labels: Iterable[str]) -> list[str]:
    """Numbers by value, then names, with `2` before `10` inside them too."""

    def key(label: str) -> tuple[float, str, str]:
        return float(label) if _NUMBER.fullmatch(label) else float("inf"), natural_key(label), label

    return sorted(labels, key=key)


class UnknownCodeError(InputError):
    """A label number that the list of names does not reach."""


class SeveralLabelsError(InputError):
    """A cell that seems to hold several labels, joined by `separator`."""

    separator = ""


@dataclass
class LabelParser:
    """Reads the cells of one column. What it noticed gathers in its last three fields."""

    where: str
    separator: str | None = None
    unlabelled: Iterable[str] = ()
    names: list[str] | Mapping[str, str] | None = None
    unnamed: set[str] = field(default_factory=set)
    whole_cells: set[str] = field(default_factory=set)
    minus_one: bool = False

    def __post_init__(self) -> None:
        pairs = (
            enumerate(self.names) if isinstance(self.names, list) else (self.names or {}).items()
        )
        named = {fold(str(code)): name for code, name in pairs}
        self._names = {fold(name): name for name in named.values()} | named
        self._blank = {"", *map(fold, self.unlabelled)}

    def __call__(self, cell: Hashable) -> tuple[str, ...]:
        if isinstance(cell, tuple):
            parts = [as_text(item) for item in cell]
        elif fold(text := as_text(cell)) in self._blank:
            parts = []
        elif (items := _written_list(text)) is not None and self.separator != "":
            parts = items
        elif self.separator:
            parts = [part.strip() for part in text.split(self.separator)]
        else:
            parts = [text]
            if fold(text) not in self._names:
                self.whole_cells.add(text.strip())
        named = (self._name(part) for part in parts if fold(part) not in self._blank)
        return tuple(name for name in named if fold(name) not in self._blank)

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

    def likely_separator(self) -> tuple[str, str] | None:
        """A mark that seems to join several labels, and a cell that shows it."""
        for mark in ";|," if self.separator is None else "":
            split = {cell: [fold(p) for p in cell.split(mark)] for cell in sorted(self.whole_cells)}
            seen = Counter(part for parts in split.values() for part in set(parts))
            for cell, parts in split.items():
                # A comma also occurs inside names ("tench, Tinca tinca"), so it needs evidence.
                evident = mark != "," or ", " not in cell or all(map(str.isdigit, parts))
                alone = any(part in self._names or seen[part] > 1 for part in parts)
                if sum(map(bool, parts)) > 1 and "<" not in cell and (evident or alone):
                    return mark, cell
        return None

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
        return found


def _written_list(text: str) -> list[str] | None:
    """The labels of `["joy", "fear"]`, as pandas and our own CSV files write a list."""
    if not (text.startswith("[") and text.endswith("]") and text.count("[") == 1):
        return None
    try:
        items = ast.literal_eval(text) if len(text) < 10_000 else None
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None
    return [as_text(item) for item in items] if isinstance(items, list) else None


def usual_spellings(counts: Mapping[str, int], *, folding: bool = True) -> dict[str, str]:
    """Each spelling's label: the commonest spelling with the same key, tidied."""
    if not folding:
        return {spelling: spelling.replace("\0", "") for spelling in counts}
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for spelling, count in counts.items():
        tidy = unicodedata.normalize("NFC", spelling).translate(_INVISIBLE).strip()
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
            numbers = _DIGITS.findall(key)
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
