import numpy as np
import pytest

from labelspace.evaluation.findings import separation
from labelspace.kinds.classes.placement import fit_layer
from labelspace.kinds.gaussians import Gaussians
from labelspace.labels.records import Scores
from labelspace.labels.sides import Sampled
from labelspace.labels.targets import Targets
from labelspace.space.manifest import DatasetRecord, DatasetScores, Findings
from labelspace.space.verdict import judge


def record(name="d", rows=500, log_loss=0.5, macro_f1=0.8, plain=0.8):
    scores = Scores(
        rows=rows,
        accuracy=0.8,
        macro_f1=macro_f1,
        log_loss=log_loss,
        base_log_loss=1,
        calibration_error=0,
    )
    both = DatasetScores(attribute="a", space=scores, plain_macro_f1=plain)
    return DatasetRecord(name=name, taxonomy=name, content_hash="", rows={}, scores=[both])


@pytest.mark.parametrize(
    ("changes", "grade", "reason"),
    [
        ({}, "good", "beside 0.80 for logistic regression"),
        ({"log_loss": 0.99}, "do-not-use", "do not predict"),
        ({"log_loss": 0.95}, "weak", "say little"),
        ({"rows": 12}, "weak", "too few"),
        ({"macro_f1": 0.6}, "weak", "plain classifier does better"),
    ],
)
def test_the_worst_dataset_decides_and_its_reason_comes_first(changes, grade, reason):
    verdict = judge([record("fine"), record(**changes)], Findings())
    assert verdict.grade == grade
    assert reason in verdict.reasons[0]
    assert verdict.grades == [grade, "good"]


def two_sources(offset, frequencies):
    """Labels lie at -1 and 1 on the first axis; the second dataset is offset along the second."""
    rng, source = np.random.default_rng(0), np.repeat([0, 1], 2000)
    codes = (rng.random(4000) < np.take(frequencies, source)).astype(int)
    points = np.column_stack([2.0 * codes - 1, offset * source]) + 0.3 * rng.normal(size=(4000, 2))
    layers = []
    for index in (0, 1):
        targets = Targets(
            str(index), "a", ["x", "y"], np.where(source == index, codes, -1)[:, None]
        )
        layer = fit_layer(targets.take(source == index), points[source == index])
        layers.append((targets, Gaussians(layer)))
    return separation(Sampled(points, points), source, layers)


def test_datasets_that_lie_apart_are_weak():
    found = two_sources(4, [0.5, 0.5])
    assert (found.by_label, found.by_source) == pytest.approx((1 / 5.18, 4 / 5.18), abs=0.03)
    assert judge([record("a"), record("b")], Findings(separation=[found])).grade == "weak"


def test_different_label_frequencies_are_no_separation():
    assert two_sources(0, [0.1, 0.9]).by_source < 0.01
