"""Which label is closest in meaning, between stated Gaussians in a space of format 1."""

from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Attribute, Label, Layer, Taxonomy
from labelspace.space.translate.association import counterparts

LEVELS = [-1.0, 0.0, 1.0]


def taxonomy(name, means, axes):
    """Labels that differ along the first axis alone."""
    labels = [
        Label(name=str(mean), mean=[mean] + [0.0] * (axes - 1), sd=[0.8] * axes) for mean in means
    ]
    return Taxonomy(name=name, origin="gaussians", layers=[Layer(attribute="a", labels=labels)])


def best(space, means, axes):
    added = [taxonomy("source", means, axes), taxonomy("target", LEVELS, axes)]
    attribute = Attribute(name="a", axes=axes, sd=[0.1] * axes)
    changes = {"format_version": 1, "attributes": [attribute], "additions": added}
    space = FrozenSpace(space.folder, space.manifest.model_copy(update=changes))
    return [position for position, _ in counterparts(space, "a", "source", "target")]


def test_on_many_axes_a_dataset_that_leans_to_one_side_keeps_its_counterparts(space):
    assert best(space, [level + 1 for level in LEVELS], axes=8) == [0, 1, 2]


def test_on_one_axis_part_of_the_range_is_not_stretched_over_all_of_it(space):
    assert best(space, LEVELS[:2], axes=1) == [0, 1]
