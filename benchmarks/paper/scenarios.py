"""Generated datasets whose true factors are known. The fit sees images and shuffled labels only."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from benchmarks.places import data_folder
from labelspace.synthetic.heads import LIGHT_NAMES, YAW_NAMES, range_index, render_heads
from labelspace.synthetic.morphable import load_morphable
from labelspace.synthetic.sprites import (
    AP_NAMES,
    AP_STARTS,
    HP_NAMES,
    HP_STARTS,
    draw_sprite,
    label_index,
)

IMAGES = 8000
UNSEEN = 2000


@dataclass(frozen=True)
class Labelling:
    codes: np.ndarray  # each image's label, counted along the true factor
    names: tuple[str, ...]
    edges: tuple[float, ...] = ()  # of the labels' ranges, from the lowest end to the highest


@dataclass(frozen=True)
class Images:
    taxonomy: str
    pixels: np.ndarray
    splits: np.ndarray
    labels: dict[str, Labelling]  # none for images that are only scored
    truth: dict[str, np.ndarray]  # (images,), or (images, factors)


def _splits(count: int) -> np.ndarray:
    return np.repeat(["train", "dev", "test"], [count - count // 10, count // 10, UNSEEN])


def _ranges(values: np.ndarray, starts: tuple[int, ...], names: tuple[str, ...]) -> Labelling:
    return Labelling(label_index(values, starts), names, (-0.5, *np.subtract(starts, 0.5), 63.5))


def _even(values: np.ndarray, ranges: int) -> Labelling:
    """`values` run from 0 to 1."""
    codes = np.minimum((values * ranges).astype(int), ranges - 1)
    return Labelling(codes, tuple(map(str, range(ranges))), tuple(np.linspace(0, 1, ranges + 1)))


def sprites(
    taxonomy: str,
    rng: np.random.Generator,
    *,
    count: int = IMAGES,
    skewed: bool = False,
    wrong: float = 0.0,
    attributes: str = "xy",
) -> Images:
    """dSprites_AP, _HP or _Co; or `unseen`, which are hearts with no labels."""
    shape = {"ap": "ellipse", "hp": "square"}.get(taxonomy, "heart")
    splits = _splits(0 if taxonomy == "unseen" else count)
    scale, angle, x, y = (rng.integers(0, n, len(splits)) / (n - 1) for n in (6, 40, 32, 32))
    x = rng.beta(2, 4.5, len(x)) if skewed else x
    factors = zip(0.5 + scale / 2, 2 * np.pi * angle, x, y, strict=True)
    pixels = np.stack([draw_sprite(shape, *each) for each in factors])
    truth, labels = {"x": 63 * x, "y": 63 * y}, {}
    if taxonomy == "co":
        codes = 3 * label_index(truth["y"], AP_STARTS) + label_index(truth["x"], AP_STARTS)
        names = tuple(f"{row}{column}" for row in "123" for column in "123")
        position = np.column_stack(list(truth.values()))
        return Images(
            "co", pixels, splits, {"position": Labelling(codes, names)}, {"position": position}
        )
    for attribute in attributes if taxonomy != "unseen" else "":
        starts, known = (AP_STARTS, AP_NAMES) if taxonomy == "ap" else (HP_STARTS, HP_NAMES)
        right = _ranges(truth[attribute], starts, known[attribute])
        changed = (rng.random(len(x)) < wrong) & (splits != "test")
        codes = (right.codes + changed * rng.integers(1, len(right.names), len(x))) % len(
            right.names
        )
        labels[attribute] = Labelling(codes, right.names, right.edges)
    return Images(taxonomy, pixels, splits, labels, truth)


def both(rng: np.random.Generator, **changes: object) -> list[Images]:
    return [sprites(taxonomy, rng, **changes) for taxonomy in ("ap", "hp")]


def small_factor(rng: np.random.Generator) -> list[Images]:
    """The labels follow a 4-pixel square down the left edge, beside a large wandering sprite."""
    found = []
    for ranges in (3, 5):
        splits = _splits(IMAGES)
        place, scale, angle, x, y = rng.random((5, len(splits)))
        factors = zip(0.9 + 0.4 * scale, 2 * np.pi * angle, 0.2 + 0.8 * x, y, strict=True)
        pixels = np.stack([draw_sprite("square", *each) for each in factors])
        inside = np.abs(np.arange(64) - (6 + 52 * place[:, None])) <= 2
        pixels[:, :, 2:6] |= (255 * inside[:, :, None]).astype(np.uint8)
        found.append(
            Images(f"of{ranges}", pixels, splits, {"dot": _even(place, ranges)}, {"dot": place})
        )
    return found


def size_factor(rng: np.random.Generator) -> list[Images]:
    """The labels follow a sprite's size, which moves far fewer pixels than its position."""
    found = []
    for ranges in (3, 5):
        splits = _splits(IMAGES)
        size, angle, x, y = rng.random((4, len(splits)))
        factors = zip(0.5 + size / 2, 2 * np.pi * angle, x, y, strict=True)
        pixels = np.stack([draw_sprite("heart", *each) for each in factors])
        found.append(
            Images(f"of{ranges}", pixels, splits, {"size": _even(size, ranges)}, {"size": size})
        )
    return found


def coloured(rng: np.random.Generator) -> list[Images]:
    """64 by 44, with a random colour on a random ground. Only x is labelled."""
    found = []
    for taxonomy, shape, starts, names in (
        ("ap", "ellipse", AP_STARTS, AP_NAMES),
        ("hp", "square", HP_STARTS, HP_NAMES),
    ):
        splits = _splits(IMAGES)
        scale, angle, x, y = rng.random((4, len(splits)))
        factors = zip(0.5 + scale / 2, 2 * np.pi * angle, x, 0.25 + y / 2, strict=True)
        masks = np.stack([draw_sprite(shape, *each)[10:54] for each in factors])[..., None] > 0
        colours = (rng.integers(*r, (len(x), 1, 1, 3), np.uint8) for r in ((120, 256), (0, 100)))
        labels = {"x": _ranges(63 * x, starts, names["x"])}
        found.append(Images(taxonomy, np.where(masks, *colours), splits, labels, {"x": 63 * x}))
    return found


def heads(rng: np.random.Generator) -> list[Images]:
    """100 identities, of which 10 are dev and 10 test."""
    model = load_morphable(data_folder() / "heads" / "ict_facekit.npz")
    angles = np.linspace(-90, 90, 31)
    weights = rng.standard_normal((100, len(model.modes)), dtype=np.float32)
    pixels = np.stack([image for row in weights for image in render_heads(model, row, angles)])
    identity, yaw, light = (
        g.ravel() for g in np.meshgrid(range(100), angles, angles, indexing="ij")
    )
    labels = {
        name: Labelling(
            range_index(values, len(names)), names, tuple(np.linspace(-90, 90, len(names) + 1))
        )
        for name, values, names in (("yaw", yaw, YAW_NAMES), ("light", light, LIGHT_NAMES))
    }
    splits = np.repeat(["train", "dev", "test"], [80, 10, 10])[identity]
    return [Images("pose", pixels, splits, labels, {"yaw": yaw, "light": light})]


SCENARIOS: dict[str, Callable[[np.random.Generator], list[Images]]] = {
    "ap": lambda rng: [sprites("ap", rng)],
    "hp": lambda rng: [sprites("hp", rng)],
    "co": lambda rng: [sprites("co", rng)],
    "heads": heads,
    "ap+hp": lambda rng: [*both(rng), sprites("unseen", rng)],
    "skewed": partial(both, skewed=True),
    "small factor": small_factor,
    "size": size_factor,
    "colour": coloured,
    "wrong labels": partial(both, wrong=0.1),
    "1,000 images": partial(both, count=1000),
    "an attribute each": lambda rng: [
        sprites("ap", rng, attributes="x"),
        sprites("hp", rng, attributes="y"),
    ],
}


@lru_cache(maxsize=1)
def scenario(name: str, seed: int) -> list[Images]:
    """Every seed draws its own images."""
    return SCENARIOS[name](np.random.default_rng([2021, seed]))
