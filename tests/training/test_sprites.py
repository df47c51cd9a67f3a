"""A small version of the paper benchmark's joint fit."""

import numpy as np
import pytest

import labelspace
from benchmarks.paper import runs, scenarios
from labelspace.synthetic.sprites import draw_sprite

RUN = runs.Run("ap+hp", seed=7)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    def small(rng):
        return [*scenarios.both(rng, count=2000), scenarios.sprites("unseen", rng)]

    folder = tmp_path_factory.mktemp("sprites")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(scenarios.SCENARIOS, "ap+hp", small)
        RUN.result(folder)
    return folder


@pytest.mark.parametrize("attribute", ["x", "y"])
def test_position_is_recovered_from_shuffled_labels(out, attribute):
    found = RUN.result(out)[attribute]
    layer = found["layers"]["hp"]
    assert min(found["r"], found["unseen shape"]) >= 0.995
    assert layer["inside"] >= 0.95
    assert np.abs(np.subtract(layer["shares"], layer["true shares"])).max() <= 4
    assert 0.8 <= found["covered"] <= 0.97
    assert found["sign"] == 1


def test_noise_and_photographs_are_outliers_and_sprites_are_not(out):
    flagged = RUN.result(out)["outliers"]
    assert min(flagged["noise"], flagged["photographs"]) >= 0.95
    assert flagged["sprites"] <= 0.02


def centre(image):
    pixels = np.asarray(image, dtype=float)
    return [np.average(np.arange(64), weights=pixels.sum(axis=axis)) for axis in (0, 1)]


def test_decoding_moves_a_sprite_along_one_attribute(out):
    space = labelspace.load(RUN.folder(out))
    sprite = draw_sprite("square", 0.8, 0, x=0.1, y=0.25)
    far_right = RUN.hidden(5)[4]
    moved = space.decode({"x": str(far_right)}, like=sprite, taxonomy="hp")
    assert centre(moved) == pytest.approx([15.5 + 32 * 0.93, 15.5 + 32 * 0.25], abs=2.5)
    frames = np.split(np.asarray(space.traverse("y", steps=5)), 5, axis=1)
    assert (np.diff([centre(frame)[1] for frame in frames]) > 4).all()


def test_table_2s_rule_on_even_gaussians():
    shares = runs.axis_shares(np.array([2.0, 0.0, 4.0]), np.full(3, 0.5))
    np.testing.assert_allclose(shares, [40, 30, 30], atol=0.02)
