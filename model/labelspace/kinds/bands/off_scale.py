"""Labels that are no band of a scale: refusals, "don't know", and codes such as -9 and 99."""

import math
import re
from itertools import pairwise

import numpy as np

from labelspace.arrays import Floats
from labelspace.config.ranges import Range
from labelspace.kinds.bands.cuts import Graded, fit_cuts
from labelspace.kinds.bands.ordering import correlation, normal_scores, seriate
from labelspace.labels.names import grade, is_non_answer, named_ranges, stated_order
from labelspace.labels.targets import Targets

_MOST_LABELS, _MOST_ROWS = 40, 4000
_VAGUE = 0.1  # of the variance of having a label: samples explain less of a refusal
_CLEARLY = 5.0, 0.1  # nats, and nats for each of its rows, that a label must gain by leaving


def off_scale(targets: Targets, predicted: Floats, *, use_names: bool) -> list[str]:
    """Were the rest a scale. `predicted` holds each row's left-out probabilities of them all."""
    names, declared = targets.names, targets.declared
    if declared.order or len(names) > _MOST_LABELS:
        return []
    shares = targets.shares()
    vague = {
        name
        for at, name in enumerate(names)
        if correlation(shares[:, at], predicted[:, at]) < _VAGUE**0.5
    }
    ranges = named_ranges(names) if use_names else [None] * len(names)
    if declared.ranges:
        ranges = [declared.bounds(name) if name in declared.ranges else None for name in names]
    stated = {name: own for name, own in zip(names, ranges, strict=True) if own}
    found = _by_name(names, stated, vague) if use_names else set()
    rest = {name: own for name, own in stated.items() if name not in found}
    if 2 * len(rest) > len(names) - len(found) and _leave_no_room(sorted(rest.values())):
        found |= {*names} - {*rest}
    # A name that states its place keeps it, unless it is a lone number, which may be a code.
    placed = {name for name in stated if not _is_code(name)}
    placed |= {name for name in names if use_names and grade(name) is not None}
    kept = {*declared.ranges, *declared.parents}
    found -= kept
    while len(names) - len(found) > 3:
        own = targets.without([*found])
        rows = np.flatnonzero(own.labelled)[:: -(-own.labelled.sum() // _MOST_ROWS)]
        seen = predicted[rows][:, [name not in found for name in names]]
        if not (stray := _fits_nowhere(own.take(rows), seen, vague - placed - kept)):
            break
        found.add(stray)
    return [name for name in names if name in found] if len(names) - len(found) > 1 else []


def _by_name(names: list[str], stated: dict[str, Range], vague: set[str]) -> set[str]:
    """`unknown` may be a true class, where the rest state no order and samples show it."""
    found = set(filter(is_non_answer, names))
    numbers = {n: low for n, (low, high) in stated.items() if low == high and n not in found}
    answers = sorted(value for name, value in numbers.items() if not _is_code(name))
    if len(answers) > 1 and min(numbers.values()) != -max(numbers.values()):
        step, reach = min(b - a for a, b in pairwise(answers)), [answers[0], answers[-1]]
        for name in sorted(numbers, key=lambda each: abs(numbers[each])):
            if reach[0] - step <= numbers[name] <= reach[1] + step:
                reach = [min(reach[0], numbers[name]), max(reach[1], numbers[name])]
            elif not 0 < numbers[name] < 10:  # a 9 may be the top of a scale: the rows must tell
                found.add(name)
    return found if stated_order([n for n in names if n not in found]) else found & vague


def _is_code(name: str) -> bool:
    return bool(re.fullmatch(r"(-\d+|9*[6-9]|66+|77+|88+)(\.0)?", name.strip()))


def _leave_no_room(ranges: list[Range]) -> bool:
    """Whether they run from nothing to an open end, so that no other label is at either end."""
    return ranges[0][0] <= 0 and ranges[-1][1] == math.inf


def _fits_nowhere(targets: Targets, predicted: Floats, suspects: set[str]) -> str | None:
    """The suspect whose rows are the most scattered along the order, if they are likelier as a
    share of all rows than as a band."""
    if not (tried := [at for at, name in enumerate(targets.names) if name in suspects]):
        return None
    shares = targets.shares()
    rows = shares.sum(axis=0) + 1e-9
    order = seriate(shares, predicted)
    along = predicted @ normal_scores(targets, order) / predicted.sum(axis=1)
    scatter = along**2 @ shares / rows - (along @ shares / rows) ** 2
    at = max(tried, key=lambda each: (scatter[each] - scatter @ rows / len(along)) * rows[each])
    rest, share = targets.without([targets.names[at]]), rows[at] / len(along)

    def nats(own: Targets, ranked: list[int]) -> float:
        graded = Graded.of(own, np.array(ranked))
        return fit_cuts([graded], along, np.zeros(len(along))).losses[0] * int(own.labelled.sum())

    apart = nats(rest, [each - (each > at) for each in order if each != at])
    apart -= len(along) * (share * np.log(share) + (1 - share) * np.log1p(-share))
    gain = nats(targets, order.tolist()) - apart
    return targets.names[at] if gain > max(_CLEARLY[0], _CLEARLY[1] * rows[at]) else None
