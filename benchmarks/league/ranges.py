"""Estimates in the user's units, on the ordered cases with their ranges declared."""

from itertools import pairwise

import numpy as np
import pandas as pd

from benchmarks.league import cases

CASES = (
    "abalone",
    "wine-shift",
    "diamonds",
    "adult-named",
    "abalone-lean-named",
    "sst",
    "sst-named",
)


def measure(name: str, seed: int) -> dict[str, float]:
    case, declared, midpoints = cases.build(name, seed), {}, []
    every = pd.concat(case.sides.values(), ignore_index=True)
    for side, rows in case.sides.items():
        cuts = cases.specs()[name][side]
        bands, band = list(pairwise([None, *cuts, None])), np.digitize(rows.truth, cuts)
        declared[side] = dict(zip(rows[side], (bands[at] for at in band), strict=True))
        # An open band is taken to be as wide as its neighbour.
        edges = np.array([2 * cuts[0] - cuts[1], *cuts, 2 * cuts[-1] - cuts[-2]])
        edges = edges.clip(every.truth.min(), every.truth.max())
        midpoints += ((edges[band] + edges[band + 1]) / 2).tolist()
    space = cases.fit(case, seed, taxonomies={s: {"y": {"ranges": r}} for s, r in declared.items()})
    impossible = 0
    for source, target in cases.WAYS:
        given = cases.translated(space, case, source, target).y_label
        for own, other in zip(case.sides[source][source], given, strict=True):
            lows, highs = np.array([declared[source][own], declared[target][other]], float).T
            impossible += bool(np.fmax(*lows) >= np.fmin(*highs))
    rows = space.merge().to_pandas()
    return {
        "impossible": impossible,
        "error": np.abs(rows.y_estimate - every.truth).mean()
        / np.abs(midpoints - every.truth).mean(),
        "coverage": np.mean((rows.y_low <= every.truth) & (every.truth <= rows.y_high)),
    }
