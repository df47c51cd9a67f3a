"""What labels' names say: stated ranges, an order, and which names are alike."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelspace.arrays import Floats
from labelspace.config.ranges import Range, read_ranges, stated_ranges

Embed = Callable[[list[str]], NDArray[np.float32]]

_NOTHING = re.compile(r"none|never|zero|nothing|no \w+")  # beside ranges, such as `No income`
_NON_ANSWER = re.compile(
    r"(?:\d+ )?(?:(?:i )?(?:(?:would )?(?:prefer|rather) not|decline[ds]?|refus(?:e|ed|al)"
    r"|(?:do not|don t|dont|can t|cannot) (?:know|say|choose|recall|remember))\b.*"
    r"|no (?:answer|response|opinion|data)|not (?:applicable|stated|answered|asked|reported)"
    r"|inapplicable|unknown|missing|skipped|dk|n a|dk na|keine angabe|weiss nicht|ne sait pas"
    r"|no sabe.*)"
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


def is_non_answer(name: str) -> bool:
    return bool(_NON_ANSWER.fullmatch(" ".join(words(name))))


def named_ranges(names: Sequence[str]) -> list[Range | None]:
    """Beside ranges, a name such as `None` is 0, and `Less than 5` begins above it."""
    found = stated_ranges(names)
    nothing = [
        at
        for at, name in enumerate(names)
        if _NOTHING.fullmatch(" ".join(words(name))) and not is_non_answer(name)
    ]
    if len(nothing) != 1 or not any(each and each[0] < each[1] for each in found):
        return found
    found = [each and (1e-9 if each[0] == -math.inf else each[0], each[1]) for each in found]
    return [(0.0, 0.0) if at in nothing else each for at, each in enumerate(found)]


def scale(names: Sequence[str], like: Sequence[str] = ()) -> list[Range] | None:
    """Each label's range, if all state one, none overlap, and they are not all lone numbers.

    They are in the unit of the names `like`. `25 to 44` before `45 to 64` runs up to 45, and a
    last lone number takes in itself.
    """
    reading, found = read_ranges(names), [each for each in named_ranges(names) if each]
    factor, ordered = reading.factor(read_ranges(like)), sorted(found)
    if len(found) < len(names) or not factor or all(low == high for low, high in found):
        return None
    if not all(a != b and a[1] <= b[0] for a, b in pairwise(ordered)):
        return None
    following, joined = {own: after[0] for own, after in pairwise(ordered)}, []
    for (low, high), step in zip(found, reading.steps, strict=True):
        after = following.get((low, high))
        if after is not None and after - high <= max(1.001 * step, 0.02 * abs(high)):
            high = after
        low, high = (float(f"{factor * each:.12g}") for each in (low, high))
        joined.append((low, high if low < high else math.nextafter(high, math.inf)))
    return joined


def grade(name: str) -> float | None:
    """Where a word such as `poor` or `very high` stands, with 0 for the middle."""
    *degrees, word = words(name) or [""]
    if degrees[:1] == ["neither"]:
        return 0.0
    if word not in _GRADES or any(each not in _DEGREES for each in degrees):
        return None
    return _GRADES[word] * math.prod(_DEGREES[each] for each in degrees)


def stated_order(names: Sequence[str]) -> list[int] | None:
    """Positions in `names` from the lowest to the highest, by their numbers or their grades."""
    for found in (named_ranges(names), map(grade, names)):
        keys: list[Any] = [key for key in found if key is not None]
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
