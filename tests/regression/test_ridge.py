import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from labelspace.arrays import groups, principal
from labelspace.regression.folds import stratified_folds
from labelspace.regression.kernel import cauchy_kernel
from labelspace.regression.ridge import Landmarks, exact_ridge, landmark_ridge, ridge_path
from tests.seeded import seeded, seeds


@seeded
@given(seeds, st.floats(0.01, 10))
def test_a_left_out_prediction_is_that_of_a_fit_without_the_row(seed, penalty):
    rng = np.random.default_rng(seed)
    points, outputs = rng.normal(size=(25, 3)), rng.normal(size=(25, 2))
    gram = cauchy_kernel(points, points, 4.0)
    expected = gram[0, 1:] @ np.linalg.solve(gram[1:, 1:] + penalty * np.eye(24), outputs[1:])
    for ridge in (
        exact_ridge(gram.copy(), outputs, penalty),
        *ridge_path(gram, outputs, np.array([penalty])),
        landmark_ridge(points, Landmarks(points, 4.0), outputs, penalty, np.ones(25)),
    ):
        np.testing.assert_allclose(ridge.left_out[0], expected, atol=2e-3)


@seeded
@given(seeds, st.floats(0.01, 10))
def test_a_row_of_weight_three_counts_as_three_rows(seed, penalty):
    rng = np.random.default_rng(seed)
    points, outputs, weights = *rng.normal(size=(2, 20, 3)), rng.integers(1, 4, 20)
    gram, rows = cauchy_kernel(points, points, 4.0), np.repeat(range(20), weights)
    rest = rows[rows > 0]
    solved = np.linalg.solve(gram[np.ix_(rest, rest)] + penalty * np.eye(len(rest)), outputs[rest])
    for ridge in (
        exact_ridge(gram.copy(), outputs, penalty / weights),
        landmark_ridge(points, Landmarks(points, 4.0), outputs, penalty, weights),
    ):
        np.testing.assert_allclose(ridge.left_out[0], gram[0, rest] @ solved, atol=2e-3)


@seeded
@given(seeds, st.floats(0.01, 10))
def test_a_fold_is_predicted_as_by_a_fit_without_it(seed, penalty):
    rng = np.random.default_rng(seed)
    points, outputs, folds = rng.normal(size=(24, 3)), rng.normal(size=(24, 2)), np.arange(24) // 6
    gram = cauchy_kernel(points, points, 4.0)
    expected = gram[:6, 6:] @ np.linalg.solve(gram[6:, 6:] + penalty * np.eye(18), outputs[6:])
    (ridge,) = ridge_path(gram, outputs, np.array([penalty]), folds)
    np.testing.assert_allclose(ridge.left_out[:6], expected, atol=1e-6)


@seeded
@given(seeds, st.floats(0.01, 10))
def test_a_documents_regions_are_predicted_as_by_a_fit_without_them(seed, penalty):
    rng = np.random.default_rng(seed)
    points, outputs, weights = *rng.normal(size=(2, 24, 3)), rng.uniform(0.5, 2, 24)
    gram, document = cauchy_kernel(points, points, 4.0), rng.integers(12, size=24)
    expected = np.empty_like(outputs)
    for own in (document == each for each in set(document)):
        rest = gram[np.ix_(~own, ~own)] + np.diag(penalty / weights[~own])
        expected[own] = gram[np.ix_(own, ~own)] @ np.linalg.solve(rest, outputs[~own])
    for ridge in (
        exact_ridge(gram.copy(), outputs, penalty / weights, groups(document)),
        landmark_ridge(points, Landmarks(points, 4.0), outputs, penalty, weights, groups(document)),
    ):
        np.testing.assert_allclose(ridge.left_out, expected, atol=2e-3)


@seeded
@given(seeds, st.integers(2, 10))
def test_folds_spread_every_label_and_keep_copies_together(seed, count):
    rng = np.random.default_rng(seed)
    labels, sample = rng.integers(7, size=200), rng.integers(200, size=300)
    folds = stratified_folds(labels[sample], sample, count, rng)
    distinct = {*zip(sample, folds, strict=True)}
    assert len(distinct) == len(set(sample))
    table = np.zeros((7, count), int)
    for each, fold in distinct:
        table[labels[each], fold] += 1
    assert np.ptp(table, axis=1).max() <= 1


@seeded
@given(seeds, st.floats(0.01, 10), st.sampled_from([2, 50]))
def test_fewer_rows_than_landmarks_give_the_fit_that_the_normal_equations_do(seed, penalty, width):
    rng = np.random.default_rng(seed)
    points, outputs = rng.normal(size=(60, width)) / width**0.5, rng.normal(size=(20, 2))
    landmarks, weights = Landmarks(points[20:], 4.0), rng.uniform(0.5, 2, 20)
    features = landmarks.features(points[:20])

    def solved(rows):
        weighted = features[rows].T * weights[rows]
        normal = weighted @ features[rows] + penalty * landmarks.own
        return features @ np.linalg.solve(normal, weighted @ outputs[rows])

    ridge = landmark_ridge(points[:20], landmarks, outputs, penalty, weights)
    np.testing.assert_allclose(features @ ridge.coefficients, solved(slice(None)), atol=1e-3)
    np.testing.assert_allclose(ridge.left_out[0], solved(slice(1, None))[0], atol=1e-3)


@seeded
@given(seeds, st.integers(3, 12))
def test_principal_directions_are_the_singular_vectors_whichever_side_is_shorter(seed, rows):
    points = np.random.default_rng(seed).normal(size=(rows, 7))
    cosines = np.linalg.svd(points)[2][:3] @ principal(points, 3)
    np.testing.assert_allclose(np.abs(cosines), np.eye(3), atol=1e-6)
