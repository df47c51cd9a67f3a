"""Relations and the union, beside the truth and a classifier that was told the finest labels."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from benchmarks.league import cases

CASES = ("trec", "clinc-lumps", "clinc-partial", "clinc-partial-named", "crossing")
_RELATIONS = ("same", "broader", "narrower", "overlaps")


def _crossing(seed: int) -> Any:
    """Both sides pair off CLINC's intents, each starting one intent later than the other."""
    case, rng = cases.build("clinc-lumps", seed, lumped=0), np.random.default_rng(seed)
    place = {name: at for at, name in enumerate(rng.permutation(sorted(set(case.sides["a"].a))))}
    for rows in case.sides.values():
        at = rows.a.map(place)
        rows["a"], rows["b"] = "a" + (at // 2).astype(str), "b" + ((at + 1) // 2).astype(str)
    return case


def measure(name: str, seed: int) -> dict[str, float]:
    case = _crossing(seed) if name == "crossing" else cases.build(name, seed, names="hidden")
    space, every = cases.fit(case, seed), pd.concat(case.sides.values(), ignore_index=True)
    known = {side: set(rows[side]) for side, rows in case.sides.items()}
    pairs = set(zip(every.a, every.b, strict=True))
    pairs = {(a, b) for a, b in pairs if a in known["a"] and b in known["b"]}
    right = []
    for source, target in cases.WAYS:
        own = pairs if source == "a" else {pair[::-1] for pair in pairs}
        for label, entry in space.crosswalk(source, target).attributes["y"].items():
            others = [second for first, second in own if first == label]
            shared = {each: sum(second == each for _, second in own) > 1 for each in others}
            true = {each: _RELATIONS[(len(others) > 1) + 2 * shared[each]] for each in others}
            right.append(entry.relations == true)
    rows, union = space.merge(union=True, abstain_below=0).to_pandas(), space.taxonomy("union")
    members = zip(*(union.members("y")[side] for side in "ab"), strict=True)
    names = (label.name for label in union.layer("y").labels)
    cells = {name: f"{a or ''}|{b or ''}" for name, (a, b) in zip(names, members, strict=True)}
    finest = (every.a.where(every.a.isin(known["a"]), "") + "|") + every.b.where(
        every.b.isin(known["b"]), ""
    )
    numbers = np.concatenate(cases.script("rivals").inputs(case)[:2])
    taught = np.random.default_rng(seed).random(len(every)) < 0.5
    model = LogisticRegression(C=10, max_iter=500).fit(numbers[taught], finest[taught])
    return {
        "relations": np.mean(right),
        "union": np.mean((rows.y_label.map(cells) == finest)[~taught]),
        "classifier": model.score(numbers[~taught], finest[~taught]),
    }
