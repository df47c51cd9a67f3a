"""What labels' names say: stated ranges, an order, and which names are alike."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from labelspace.arrays import Floats

Range = tuple[float, float]
Embed = Callable[[list[str]], NDArray[np.float32]]

_N = r"[$€£¥]? ?(-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?k?|-?\.\d+|[-+]?inf)(?: ?[%°$€£]?[^\W\d]*?)"
_LESS = "under|below|less|fewer|younger|lower|smaller|before|earlier"
_MORE = "over|above|more|older|greater|higher|larger|up|plus|after|later"
_BETWEEN, _BELOW, _ABOVE, _EXACTLY = (
    re.compile(rf"(?:[^\W\d]+:? )*?(?:{form})(?: [^\W\d]+)*")
    for form in (
        rf"{_N} ?(?:-|to|and|through|\.\.) ?(?:<|under |less than )?{_N}|{_N} {_N}"
        rf"|[\[(]{_N}[,;] ?{_N}[\])]",
        rf"(?:<=?|≤|(?:{_LESS})(?: than)?|up to|at most) ?{_N}|{_N} (?:or|and) (?:{_LESS})",
        rf"(?:>=?|≥|(?:{_MORE})(?: than)?|at least) ?{_N}|{_N}(?: ?\+| (?:or |and )?(?:{_MORE}))",
        _N,
    )
)
_GRADES = {
    word: grade
    for grade, words in {
        -2.0: "terrible awful lowest smallest worst never none",
        -1.0: "negative neg bad poor low small short young cold slow weak light mild cheap easy "
        "disagree dissatisfied unhappy rarely",
        0.0: "neutral neu mixed okay ok fair average medium mid middle moderate normal sometimes",
        1.0: "positive pos good high large big tall long old hot fast strong heavy severe "
        "expensive hard agree satisfied happy often",
        2.0: "excellent great highest largest best always",
    }.items()
    for word in words.split()
}
_DEGREES = {"very": 2.0, "strongly": 2.0, "extremely": 3.0, "slightly": 0.5, "somewhat": 0.5}


def words(name: str) -> list[str]:
    """`cardDeclined`, `card_declined` and `Card declined` have the same."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def is_worded(name: str) -> bool:
    """A code such as `3`, `B` or `f07a` means nothing outside its own taxonomy."""
    return any(word.isalpha() and (len(word) > 1 or not word.isascii()) for word in words(name))


def stated_range(name: str) -> Range | None:
    """`25 to 44`, `<25`, `65+` or `[25, 45)`; a lone number is a range of no width."""
    text = " ".join(re.sub("[\u2010-\u2015\u2212]", "-", name).replace("_", " ").lower().split())
    for pattern in (_BETWEEN, _BELOW, _ABOVE, _EXACTLY) if len(text) <= 60 else ():
        if found := pattern.fullmatch(text):
            numbers = [_number(each) for each in found.groups() if each]
            low = -math.inf if pattern is _BELOW else numbers[0]
            high = math.inf if pattern is _ABOVE else numbers[-1]
            return (low, high) if low <= high else None
    return None


def _number(text: str) -> float:
    return float(text.replace(",", "").removesuffix("k")) * (1000 if text.endswith("k") else 1)


def stated_ranges(names: Sequence[str]) -> list[Range] | None:
    """Each label's range, if all state one, none overlap, and they are not all lone numbers."""
    found = [each for each in map(stated_range, names) if each]
    if len(found) < len(names) or all(low == high for low, high in found):
        return None
    ordered = sorted(found)
    apart = all(a != b and a[1] <= b[0] for a, b in pairwise(ordered))
    return found if apart else None


def grade(name: str) -> float | None:
    """Where a word such as `poor` or `very high` stands, with 0 for the middle."""
    *degrees, word = words(name) or [""]
    if word not in _GRADES or any(each not in _DEGREES for each in degrees):
        return None
    return _GRADES[word] * math.prod(_DEGREES[each] for each in degrees)


def stated_order(names: Sequence[str]) -> list[int] | None:
    """Positions in `names` from the lowest to the highest, by their numbers or their grades."""
    for read in (stated_range, grade):
        keys = [key for key in map(read, names) if key is not None]
        if len(set(keys)) == len(names):
            return sorted(range(len(names)), key=keys.__getitem__)
    return None


def same_names(first: Sequence[str], second: Sequence[str]) -> NDArray[np.bool_]:
    """(first, second): worded names that differ at most in case and punctuation."""
    ours, theirs = (
        np.array(["".join(words(name)) if is_worded(name) else blank for name in names])
        for names, blank in ((first, "<"), (second, ">"))
    )
    return np.asarray(ours[:, None] == theirs)


def name_likeness(first: Sequence[str], second: Sequence[str], embed: Embed | None) -> Floats:
    """(first, second): a cosine, by a text backbone or else by shared words. It is 0 for a
    typical pair, and for a name that is only a code."""
    names = [*first, *second]
    worded = np.array([is_worded(name) for name in names])
    if not (worded[: len(first)].any() and worded[len(first) :].any()):
        return np.zeros((len(first), len(second)))
    if embed:
        vectors = embed([" ".join(words(name)) or "?" for name in names]).astype(float)
    else:
        columns = {word: at for at, word in enumerate({w: 0 for n in names for w in words(n)})}
        vectors = np.zeros((len(names), len(columns)))
        for row, name in enumerate(names):
            vectors[row, [columns[word] for word in words(name)]] = 1
        vectors /= vectors.sum(axis=0)  # a word that many names have says little
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12
    cosines = vectors[: len(first)] @ vectors[len(first) :].T
    both = np.outer(worded[: len(first)], worded[len(first) :])
    return np.asarray((cosines - np.median(cosines[both])) * both)
