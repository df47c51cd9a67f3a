"""Sprites with the factors of dSprites (Matthey et al. 2017), under the paper's taxonomies."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from labelspace.errors import InputError
from labelspace.folders import new_folder
from labelspace.progress import Progress, silent
from labelspace.synthetic.tables import splits_for, write_images, write_project

SIDE = 64
SHAPES = ("square", "ellipse", "heart")  # in dSprites' order
STEPS = (6, 40, 32, 32)  # scale, orientation, x, y

# The first position of each label but the first, on the paper's scale of 0 to 63.
AP_STARTS = (24, 40)
HP_STARTS = (11, 26, 38, 53)
AP_NAMES = {"x": ("left", "center", "right"), "y": ("top", "middle", "bottom")}
HP_NAMES = {
    "x": ("far-left", "left", "center", "right", "far-right"),
    "y": ("far-top", "top", "middle", "bottom", "far-bottom"),
}


def draw_sprite(shape: str, scale: float, angle: float, x: float, y: float) -> NDArray[np.uint8]:
    """A white sprite on black, (64, 64). `x` and `y` run from 0 to 1; `angle` is anticlockwise."""
    right = (np.arange(SIDE, dtype=np.float32) - np.float32(15.5 + 32 * x))[None, :]
    up = (np.float32(15.5 + 32 * y) - np.arange(SIDE, dtype=np.float32))[:, None]
    cos, sin = np.float32(np.cos(angle) / scale), np.float32(np.sin(angle) / scale)
    u, v = cos * right + sin * up, cos * up - sin * right
    if shape == "square":
        inside = np.maximum(np.abs(u), np.abs(v)) <= 10
    elif shape == "ellipse":
        inside = (u / 13) ** 2 + (v / 7) ** 2 <= 1
    else:  # the sextic heart curve, 20 by 17 pixels, with its centre of area at the origin
        u, v = u / 8.8, v / 7.6 + 0.29
        ring = u * u + v * v - 1
        inside = ring * ring * ring <= u * u * v * v * v
    return np.asarray(inside, dtype=np.uint8) * np.uint8(255)


def label_index(position: NDArray[np.float64], starts: tuple[int, ...]) -> NDArray[np.intp]:
    """Which range each position (0 to 63) falls in, once rounded to a whole number."""
    return np.searchsorted(np.subtract(starts, 0.5), position)


def generate_sprites(
    folder: Path,
    *,
    count: int = 8000,
    seed: int = 0,
    source: Path | None = None,
    progress: Progress | None = None,
) -> Path:
    """Write ellipses (AP), squares (HP) and hearts (Co), and return the project file of AP and HP.

    `source` is the official dSprites npz, whose images are then used in place of ours.
    """
    most = int(np.prod(STEPS))
    if not 1 <= count <= most:
        raise InputError(f"Cannot draw {count} sprites of a shape. Ask for 1 to {most:,}.")
    rng = np.random.default_rng(seed)
    with new_folder(Path(folder)) as scratch:
        for shape in ("ellipse", "square", "heart"):
            if source is None:
                cells = np.unravel_index(rng.choice(most, count, replace=False), STEPS)
                scale, angle, x, y = (c / (n - 1) for c, n in zip(cells, STEPS, strict=True))
                factors = np.stack([0.5 + scale / 2, 2 * np.pi * angle, x, y], axis=1)
                images: Iterator[NDArray[np.uint8]] = (draw_sprite(shape, *f) for f in factors)
            else:
                factors, images = _official(Path(source), shape, count, rng)
            x, y = 63 * factors[:, 2], 63 * factors[:, 3]
            columns = {
                "split": splits_for(len(x), rng).tolist(),
                **_labels(shape, x, y),
                "true_x": x.round(3).tolist(),
                "true_y": y.round(3).tolist(),
            }
            write_images(scratch / f"{shape}s", images, columns, progress or silent)
        taxonomies = {"ellipses": "ap", "squares": "hp"}
        write_project(scratch / "project.yaml", "sprites", taxonomies, "{x: column, y: row}")
        write_project(scratch / "compound.yaml", "compound", {"hearts": "co"}, "{position: cell}")
    return Path(folder) / "project.yaml"


def _labels(shape: str, x: NDArray[np.float64], y: NDArray[np.float64]) -> dict[str, list[str]]:
    if shape == "heart":
        cells = zip(label_index(y, AP_STARTS), label_index(x, AP_STARTS), strict=True)
        return {"cell": [f"{row + 1}{column + 1}-co" for row, column in cells]}
    starts, names, suffix = (
        (AP_STARTS, AP_NAMES, "ap") if shape == "ellipse" else (HP_STARTS, HP_NAMES, "hp")
    )
    return {
        "column": [f"{names['x'][index]}-{suffix}" for index in label_index(x, starts)],
        "row": [f"{names['y'][index]}-{suffix}" for index in label_index(y, starts)],
    }


def _official(
    path: Path, shape: str, count: int, rng: np.random.Generator
) -> tuple[NDArray[np.float64], Iterator[NDArray[np.uint8]]]:
    """Factors and images of one shape from the npz, which is streamed and never unpickled."""
    try:
        with np.load(path, allow_pickle=False) as arrays:
            values = arrays["latents_values"]  # colour, shape, scale, orientation, x, y
            if "imgs" not in arrays:
                raise KeyError("imgs")
    except (OSError, KeyError, ValueError, TypeError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path} is not the dSprites npz ({error}). It needs `imgs` and `latents_values`."
        ) from error
    candidates = np.flatnonzero(values[:, 1] == SHAPES.index(shape) + 1)
    rows = np.sort(rng.choice(candidates, min(count, len(candidates)), replace=False))

    def images() -> Iterator[NDArray[np.uint8]]:
        with zipfile.ZipFile(path) as archive, archive.open("imgs.npy") as file:
            np.lib.format.read_magic(file)
            np.lib.format.read_array_header_1_0(file)
            start = file.tell()
            for row in rows:
                file.seek(start + int(row) * SIDE * SIDE)
                pixels = np.frombuffer(file.read(SIDE * SIDE), np.uint8).reshape(SIDE, SIDE)
                yield pixels * np.uint8(255)

    return values[rows, 2:], images()
