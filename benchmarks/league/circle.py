"""The heart sprites' orientation, from two sets of sectors whose order is not given."""

import warnings

import numpy as np

import labelspace
from labelspace.synthetic.sprites import draw_sprite

ROWS, UNSEEN = 8000, 1000
SECTORS = {"fifths": (5, 0), "eighths": (8, 20)}  # how many, and where the first begins


def _hearts(count: int, rng: np.random.Generator, moving: bool) -> tuple[np.ndarray, np.ndarray]:
    scale, turn, x, y = rng.random((4, count))
    x, y = (x, y) if moving else (0.5 + (x - 0.5) / 8, 0.5 + (y - 0.5) / 8)
    factors = zip(0.5 + scale / 2, 2 * np.pi * turn, x, y, strict=True)
    return np.stack([draw_sprite("heart", *each) for each in factors]), 360 * turn


def measure(name: str, seed: int) -> dict[str, float]:
    """The `centred` ones lie within two pixels of the middle, and the others anywhere."""
    rng, datasets, hidden, moving = np.random.default_rng(seed), [], {}, name != "centred"
    for taxonomy, (count, start) in SECTORS.items():
        images, degrees = _hearts(ROWS, rng, moving)
        hidden[taxonomy] = np.array([f"{taxonomy[0]}{code}" for code in rng.permutation(count)])
        labels = hidden[taxonomy][((degrees - start) % 360 * count / 360).astype(int)]
        data = {"image": images, "label": labels}
        datasets.append(
            {"name": taxonomy, "data": data, "sample": "image", "labels": {"y": "label"}}
        )
    project = {"modality": "image", "attributes": {"y": {"circular": True}}, "datasets": datasets}
    with warnings.catch_warnings(action="ignore"):
        space = labelspace.fit(project, seed=seed, progress=False)
    images, degrees = _hearts(UNSEEN, rng, moving)
    found, errors = _angles(space.project(images).coordinates["y"]), []
    for sense in (1, -1):
        turns = np.exp(1j * (np.radians(degrees) - sense * found))
        errors.append(np.median(np.abs(np.angle(turns / turns.mean(), deg=True))))
    neighbours = []
    for taxonomy, names in hidden.items():
        ring = np.argsort(
            _angles(space.project_labels(taxonomy, "y", list(names)).coordinates["y"])
        )
        neighbours += [step in (1, len(ring) - 1) for step in np.abs(ring - np.roll(ring, 1))]
    return {"median error": min(errors), "true neighbours": np.mean(neighbours)}


def _angles(points: np.ndarray) -> np.ndarray:
    return np.arctan2(points[:, -1], points[:, 0])
