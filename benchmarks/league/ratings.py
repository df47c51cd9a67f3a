"""The ordered cases, dealt so that one side keeps its true number and the other has bands."""

import warnings

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import RidgeCV

import labelspace
from benchmarks.league import cases, ranges

CASES = ranges.CASES
ANSWERS = 50


def measure(name: str, seed: int) -> dict[str, float]:
    """`error` is over that of the better of two regressors, which have the rated side alone."""
    case = cases.build(name, seed)
    rated, banded = case.sides["a"], case.sides["b"]
    datasets = [
        {"name": "a", "data": rated[[*case.features, "truth"]], "ratings": {"y": {"v": "truth"}}},
        {"name": "b", "data": banded[[*case.features, "b"]], "labels": {"y": "b"}},
    ]
    datasets = [each | {"sample": cases.sample(case)} for each in datasets]
    with warnings.catch_warnings(action="ignore"):
        project = {"modality": case.modality, "datasets": datasets}
        space = labelspace.fit(project, seed=seed, progress=False)
        rows = space.merge(to="b", abstain_below=0, force=True).to_pandas()
    own, truth = rows[rows.dataset == "b"], banded.truth.to_numpy()
    first, second = cases.script("rivals").inputs(case)[:2]
    rivals = [RidgeCV(np.logspace(-3, 3, 13))]
    rivals += [ExtraTreesRegressor(100, min_samples_leaf=3, random_state=0)] * (
        case.modality != "text"
    )
    errors = [
        np.abs(each.fit(first, rated.truth).predict(second) - truth).mean() for each in rivals
    ]
    with warnings.catch_warnings(action="ignore"):
        sheet = space.review("v", ANSWERS, seed=seed).to_pandas()
        space.apply_review("v", sheet.assign(answer=truth[sheet.row - 1]))
        later = space.merge(to="b", abstain_below=0, force=True).to_pandas()
    others = np.abs(later.y_v[later.dataset == "b"] - truth).drop(own.index[sheet.row - 1])
    bands = [np.mean(e.y_label[e.dataset == "a"] == rated.b.to_numpy()) for e in (rows, later)]
    return {
        "error": np.abs(own.y_v - truth).mean() / min(errors),
        "coverage": np.mean((own.y_v_low <= truth) & (truth <= own.y_v_high)),
        "rated side's bands": bands[0],
        f"error after {ANSWERS} answers": others.mean() / min(errors),
        "bands after them": bands[1],
    }
