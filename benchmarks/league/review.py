"""What answers from the league's truth do for the rows that were not asked about."""

import copy
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.league import cases
from labelspace.space.review.choosing import choose

CASES = ("wine-shift", "abalone-lean-named", "trec", "clinc-partial-named")
ANSWERS = (25, 100, 400)


def measure(name: str, seed: int) -> dict[str, Any]:
    """Names are hidden. Both directions get the answers, and both arms are scored on one set."""
    case = cases.build(name, seed, names="hidden")
    space, found = cases.fit(case, seed), {}
    before = pd.concat(cases.translated(space, case, *way) for way in cases.WAYS)
    found["0"] = dict.fromkeys(("chosen", "random"), _scores(before)) | {"held": []}
    for count in (each for each in ANSWERS if each <= len(case.sides["a"]) / 2):
        scored, held = {"chosen": [], "random": []}, []
        for source, target in cases.WAYS:
            arms, offered = {}, set(case.sides[target][target])
            for arm, options in (("chosen", {}), ("random", {"random_share": 1.0})):
                sheet = choose(
                    space._space, space._members, target, count, seed=seed, **options
                ).to_pandas()
                truth = case.sides[source][target].to_numpy()[sheet.row - 1]
                # A rare label can be true of a row, and yet on no row of the target.
                answers = [each if each in offered else "(none)" for each in truth]
                reviewed = copy.copy(space)
                review = reviewed.apply_review(target, sheet.assign(answer=answers))
                arms[arm] = cases.translated(reviewed, case, source, target), review.measured[0]
            asked = np.any([rows.y_decided_by == "review" for rows, _ in arms.values()], axis=0)
            for arm, (rows, _) in arms.items():
                scored[arm].append(rows[~asked])
            rows, measured = arms["chosen"]
            true = rows.right[rows.y_decided_by != "review"].mean()
            held.append(bool(measured.low <= true <= measured.high))
        found[str(count)] = {a: _scores(pd.concat(rows)) for a, rows in scored.items()} | {
            "held": held
        }
    return found


def _scores(rows: pd.DataFrame) -> list[float]:
    return [rows.right.mean(), cases.miscalibration(rows)]
