"""Which label is closest in meaning, between taxonomies that have no rows."""

import pytest

LEVELS = [-1.0, 0.0, 1.0]


@pytest.mark.parametrize("means", [LEVELS, LEVELS[:2], LEVELS[1:]])
def test_part_of_the_range_is_not_stretched_over_all_of_it(space, means):
    for name, own in (("source", means), ("target", LEVELS)):
        space.register(name, gaussians={"level": {str(m): {"mean": m, "sd": 0.3} for m in own}})
    entries = space.crosswalk("source", "target").attributes["level"]
    assert [entries[str(mean)].best for mean in means] == list(map(str, means))
