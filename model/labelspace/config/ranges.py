"""The range of numbers that a label's name states: `25 to 44`, `<$10,000`, `50-75K`, `[0, 25)`."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

Range = tuple[float, float]

_LONGEST = 80  # characters
_NUMBER = re.compile(
    r"((?:\d{1,3}(?:[ ']\d{3})+(?!\d)|(?<![\w.])\.(?=\d)|\d)(?:[.,]?\d)*(?:e[-+]?\d\d?)?"
    r"|\binf(?:inity)?\b)"
)
_BRACKETS = re.compile(r"[\[(\]] ?([^\[\]()]+?) ?(?:;|, |,(?=[^,]*$)) ?([^\[\]()]+?) ?[\])\[]")
_CURRENCY = re.compile(r"\b(?:us|[racs])\$|[$\xa2-\xa5\u20a0-\u20c0]|\b(?:usd|eur|gbp|chf|rs)\b\.?")
_LESS = (
    "under|below|less|fewer|younger|lower|smaller|shorter|before|earlier|lt"
    "|unter|weniger|moins|menos|meno|minder"
)
_MORE = (
    "over|above|more|older|greater|higher|larger|longer|plus|after|later|gt"
    "|über|mehr|älter|más|mais|più|oltre|meer"
)
_BELOW = re.compile(rf"[<≤]|\b(?:{_LESS}|up to|at most|max|maximum|within|bis|hasta|jusqu)\b")
_ABOVE = re.compile(rf"[>≥]|^ ?(?:\w+ ?)?\+|\b(?:{_MORE}|(?:and|or) up|at least|from|ab)\b")
_NEGATED = re.compile(r"\b(?:no|not|nicht|pas)\b")
_JOINED = re.compile(r"[-~<≤]|\.\.|\b(?:to|and|but|through|thru|till|until|bis|und|à|a|et|y|tot)\b")
_MULTIPLES = {
    **dict.fromkeys(("k", "thousand", "tsd"), 1e3),
    **dict.fromkeys(("mn", "mio", "million"), 1e6),
    **dict.fromkeys(("bn", "billion"), 1e9),
    **{"lakh": 1e5, "crore": 1e7},
}
_UNITS = {  # what each measures, and its size
    word: (kind, size)
    for kind, sizes in {
        "time": {
            "sec second": 1 / 86_400,
            "min minute": 1 / 1440,
            "h hr hour stunde stunden heure hora": 1 / 24,
            "d day tag tage jour día": 1,
            "wk week woche wochen semaine semana": 7,
            "mo mth month monat monate monaten mois mes meses": 365.25 / 12,
            "y yr year jahr jahre jahren an año": 365.25,
        },
        "length": {"mm": 0.001, "cm": 0.01, "m meter metre": 1, "km": 1000, "mi mile": 1609.344}
        | {"inch inches": 0.0254, "ft foot feet": 0.3048},
        "mass": {"mg": 0.001, "g gram": 1, "kg": 1000, "oz ounce": 28.3495, "lb pound": 453.592},
    }.items()
    for words, size in sizes.items()
    for word in words.split()
}
_RATE = re.compile(r"(?:\b(?:a|an|per|each|every) |/ ?)(\w+)")
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_MONTH = rf"(?P<month>{_MONTHS})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_DATES = [
    re.compile(form)
    for form in (
        rf"(?P<day>\d\d?)[- .]+{_MONTH}(?:[- ]\d{{2,4}})?",
        rf"{_MONTH}[- ](?P<day>\d\d?)",
        r"\d\d(?P<year>\d\d)-(?P<month>\d\d)-(?P<day>\d\d)(?:[ t]00:00:00)?",
        r"(?P<month>\d\d?)/(?P<day>\d\d?)/(?:\d\d)?(?P<year>\d\d)",
    )
]

_Unit = tuple[str, float]


@dataclass(frozen=True)
class _End:
    """A number as it was written. What its marks and its unit mean depends on the other names."""

    digits: str
    sign: int = 1
    word: str = ""  # the one that follows it
    per: str = ""  # the week of `twice a week`


@dataclass(frozen=True)
class Reading:
    """Of some names that were read together."""

    ranges: list[Range | None]
    steps: list[float]  # what 1 more in each one's upper end is worth: 1,000 for `10-19K`
    unit: _Unit | None

    def factor(self, like: "Reading") -> float | None:
        """From this one's unit to that of `like`. None if they measure different things."""
        if not (self.unit and like.unit):
            return 1.0
        return self.unit[1] / like.unit[1] if self.unit[0] == like.unit[0] else None


def stated_range(name: str) -> Range | None:
    """An open end is infinite, and a lone number is a range of no width."""
    return stated_ranges([name])[0]


def stated_ranges(names: Sequence[str]) -> list[Range | None]:
    return read_ranges(names).ranges


def read_ranges(names: Sequence[str]) -> Reading:
    """Each name's range, or None, all on one scale: that of the unit which most of them use.

    Ends are as written, so `18-34` ends at 34. Names whose ranges are to be compared must be read
    together. A range that a spreadsheet turned into a date is read as it was typed, where that
    fits between the others.
    """
    texts = list(map(_plain, names))
    ends = [None if dated_ranges(text) else _ends(text) for text in texts]
    every = [end for pair in ends for end in pair or () if end]
    money = any(map(_CURRENCY.search, texts))
    grouping = _thousands_mark([end.digits for end in every], money=money)
    multiples = dict(_MULTIPLES)
    if money or any(end.word in multiples for end in every):
        multiples |= {"m": 1e6, "b": 1e9}
    units = {end: None if end.word in multiples else _unit(end) for end in every}
    counts = Counter(filter(None, map(units.get, every)))
    usual = max(counts, key=lambda unit: (counts[unit], unit[1]), default=None)

    def value(end: _End, like: _End) -> float:
        """With the multiple or the unit of `like`."""
        unit = units[like]
        if unit and usual and unit[0] != usual[0]:
            return math.nan
        size = unit[1] / usual[1] if unit and usual else multiples.get(like.word, 1.0)
        return float(f"{end.sign * _number(end.digits, grouping) * size:.12g}")

    def bounds(low: _End | None, high: _End | None) -> Range | None:
        start = value(low, low) if low else -math.inf
        stop = value(high, high) if high else math.inf
        if low and high and not low.word and (shared := value(low, high)) <= stop:
            start = shared  # 50-75K, but not 500-1K
        return (start, stop) if start <= stop and math.inf not in (start, -stop) else None

    found = [pair and bounds(*pair) for pair in ends]
    wide = [each for each in found if each and each[0] < each[1]]
    for at, text in enumerate(texts if wide else ()):
        for low, high in dated_ranges(text):
            if not found[at] and all(high <= start or stop <= low for start, stop in wide):
                found[at] = low, high
    steps = [value(_End("1"), pair[1]) if pair and pair[1] else 1.0 for pair in ends]
    return Reading(found, steps, usual)


def is_range(name: str) -> bool:
    """Whether it states a range that is more than one number."""
    found = stated_range(name)
    return bool(found and found[0] < found[1])


def dated_ranges(name: str) -> list[Range]:
    """What may have been typed for a spreadsheet to show this date: `5-9` for `9-May`."""
    found = next(filter(None, (form.fullmatch(_plain(name)) for form in _DATES)), None)
    if not found:
        return []
    month, day = found["month"], float(found["day"])
    number = float(month if month.isdigit() else _MONTHS.split("|").index(month) + 1)
    year = float(found.groupdict().get("year") or 0)
    return [(number, year)] * (day == 1 and year > number) + [(min(number, day), max(number, day))]


def _plain(name: str) -> str:
    text = unicodedata.normalize("NFKC", name[: _LONGEST + 1]).lower().replace("\u2019", "'")
    text = re.sub(r"[\u2010-\u2015\u2212]|(?<=\d)_(?=\d)", "-", text).replace("\u221e", "inf")
    return " ".join(text.replace("_", " ").split())


def _ends(text: str) -> tuple[_End | None, _End | None] | None:
    """None for an end is an open one."""
    if len(text) > _LONGEST:
        return None
    text = _BRACKETS.sub(r"\1 to \2", _CURRENCY.sub("", text), count=1)
    pieces = _NUMBER.split(re.sub(r"[\[\]()]", "", text))
    if len(pieces) not in (3, 5):
        return None
    before, after = pieces[0], pieces[-1]
    if re.search(r"[,;|#]", before + after):
        return None  # a list of several names
    rates = [word for word in _RATE.findall(after) if word in _UNITS]
    per, sign = "".join(rates[:1]), -1 if re.search(r"(?<!\w)-$", before) else 1
    first = _End(pieces[1], sign, _word(pieces[2]), per)
    if len(pieces) == 5:
        negative = bool(_JOINED.search(pieces[2][:-1])) and pieces[2].endswith("-")
        listed = re.search("[;|]" if _ABOVE.search(before) else "[,;|]", pieces[2])
        if listed or not _JOINED.search(pieces[2]):
            return None
        return first, _End(pieces[3], -1 if negative else 1, _word(after), per)
    for words in (before, after):
        below, above = bool(_BELOW.search(words)), bool(_ABOVE.search(words))
        if below != above:
            below ^= words is before and bool(_NEGATED.search(words))  # no more than 5
            return (None, first) if below else (first, None)
    return None if re.search(r"[^\W\d]$", before) else (first, first)  # not a code, such as B12


def _word(text: str) -> str:
    """The multiple or the unit with which it starts."""
    found = re.match(r"[ +]*([^\W\d]+)", text)
    forms = (found[1], found[1].removesuffix("s")) if found else ()
    return next((form for form in forms if form in _UNITS or form in (*_MULTIPLES, "b")), "")


def _unit(end: _End) -> _Unit | None:
    unit, per = _UNITS.get(end.word), _UNITS.get(end.per)
    if not per:
        return unit
    kind, size = unit or ("", 1.0)
    return f"{kind} per {per[0]}", size / per[1]


def _thousands_mark(numbers: list[str], *, money: bool) -> str:
    """`1,500` is fifteen hundred and `1.500` one and a half, unless the others show otherwise."""
    if any(re.fullmatch(r"\d+(,\d\d?|(\.\d{3})+,\d+|(\.\d{3}){2,})|0,\d+", n) for n in numbers):
        return "."
    dotted = [number for number in numbers if "." in number]
    grouped = all(re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", number) for number in dotted)
    large = money or any(re.fullmatch(r"\d{3,}", number) for number in numbers)
    return "." if dotted and grouped and large else ","


def _number(digits: str, grouping: str) -> float:
    whole = re.sub(rf"[ '{grouping}](?=(\d\d[{grouping}])*\d{{3}}(?!\d))", "", digits)
    try:
        return float(whole.replace(",", "."))
    except ValueError:
        return math.nan
