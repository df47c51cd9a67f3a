"""What a review asks for: a taxonomy's labels, or one rating."""

from dataclasses import dataclass

from labelspace.config.spelling import fold
from labelspace.errors import InputError, suggest
from labelspace.ratings.records import Rating
from labelspace.space.loaded import FrozenSpace
from labelspace.space.translate.answers import rating_targets


@dataclass(frozen=True)
class Target:
    name: str
    attributes: list[str]
    rating: Rating | None = None


def find_target(space: FrozenSpace, to: str) -> Target:
    """A rating goes by its name, with or without its attribute, or by a dataset that has no other
    rating and no labels."""
    ratings = rating_targets(space)
    if to in space.taxonomies or not ratings:
        return Target(to, space.taxonomy(to).attributes)
    meant = [
        key
        for key, (attribute, name) in ratings.items()
        if to in space.unlabelled or fold(to) in map(fold, (key, name, f"{attribute}_{name}"))
    ]
    if to not in ratings and len(meant) != 1:
        raise InputError(
            f"{to!r} is no taxonomy of {space.name!r}, and no one rating. "
            + suggest(to, meant or [*space.taxonomies, *ratings])
        )
    attribute, name = ratings[to := to if to in ratings else meant[0]]
    return Target(to, [attribute], space.scales(attribute)[name].rating)
