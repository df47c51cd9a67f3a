"""Heads under every yaw and light angle, labelled as the paper labels its BFM_2019 dataset."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from labelspace.errors import InputError
from labelspace.folders import new_folder
from labelspace.progress import Progress, silent
from labelspace.synthetic.morphable import MorphableModel, load_morphable
from labelspace.synthetic.tables import splits_for, write_images, write_project

SIDE = 64
YAW_NAMES = ("far-left", "left", "front", "right", "far-right")
LIGHT_NAMES = ("from-left", "from-front", "from-right")
_AMBIENT = 0.15
# Points added on each large triangle, so that no pixel is left uncovered.
_BARYCENTRIC = np.array([[1 / 3, 1 / 3, 1 / 3], [0.5, 0.5, 0], [0, 0.5, 0.5]], dtype=np.float32)

Floats = NDArray[np.float32]


def range_index(angle: NDArray[np.float64], ranges: int) -> NDArray[np.intp]:
    """Which of `ranges` equal ranges from -90 to 90 degrees each angle falls in."""
    return np.minimum(((angle + 90) / 180 * ranges + 1e-9).astype(np.intp), ranges - 1)


def render_heads(
    model: MorphableModel, weights: Floats, angles: NDArray[np.float64]
) -> Iterator[NDArray[np.uint8]]:
    """One identity at each yaw, and at each yaw under each light; (64, 64) apiece."""
    low, high = model.mean.min(axis=0), model.mean.max(axis=0)
    head = model.mean + np.tensordot(weights, model.modes, axes=1)
    vertices = (head - (low + high) / 2) * (0.9 * SIDE / (high - low).max())
    points, normals = _surface(vertices, model.triangles)
    radians = np.radians(angles)
    lights = np.stack([np.sin(radians), np.zeros_like(radians), np.cos(radians)])  # (3, lights)
    for yaw in radians:
        cos, sin = np.cos(yaw), np.sin(yaw)
        turn = np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]], dtype=np.float32)
        seen, covered = _nearest_normals(points @ turn, normals @ turn)
        shades = covered[:, None] * (_AMBIENT + (1 - _AMBIENT) * np.maximum(seen @ lights, 0))
        yield from (255 * shades.T).round().astype(np.uint8).reshape(-1, SIDE, SIDE)


def _surface(vertices: Floats, triangles: NDArray[np.int64]) -> tuple[Floats, Floats]:
    """Points spread over the mesh, and the smooth normal at each."""
    corners = vertices[triangles]  # (triangles, 3, 3)
    faces = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    smooth = np.zeros_like(vertices)
    np.add.at(smooth, triangles.ravel(), np.repeat(faces, 3, axis=0))
    smooth /= np.linalg.norm(smooth, axis=1, keepdims=True) + 1e-12
    large = triangles[np.linalg.norm(faces, axis=1) > 0.1]  # twice the area, in pixels
    used = np.unique(triangles)
    points, normals = (
        np.concatenate([values[used], (_BARYCENTRIC @ values[large]).reshape(-1, 3)])
        for values in (vertices, smooth)
    )
    return points, normals


def _nearest_normals(points: Floats, normals: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """A depth buffer over points: each pixel's mean front normal, and whether it is covered."""
    column = np.clip((points[:, 0] + SIDE / 2).astype(np.intp), 0, SIDE - 1)
    row = np.clip((SIDE / 2 - points[:, 1]).astype(np.intp), 0, SIDE - 1)
    pixel = row * SIDE + column
    depth = np.full(SIDE * SIDE, -np.inf, dtype=np.float32)
    np.maximum.at(depth, pixel, points[:, 2])
    front = points[:, 2] > depth[pixel] - 1.5
    sums = np.stack([np.bincount(pixel[front], n, SIDE * SIDE) for n in normals[front].T], axis=1)
    seen = sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-12)
    seen[seen[:, 2] < -0.5] *= -1  # the inside of the mesh, where the neck is open
    return seen.astype(np.float32), np.isfinite(depth)


def generate_heads(
    folder: Path,
    model: Path,
    *,
    identities: int = 100,
    steps: int = 31,
    seed: int = 0,
    progress: Progress | None = None,
) -> Path:
    """Write identities x steps yaws x steps lights, split by identity; return the project file."""
    if identities < 1 or steps < len(YAW_NAMES):
        raise InputError("Too few heads. Ask for at least 1 identity and 5 steps.")
    morphable = load_morphable(Path(model))
    rng = np.random.default_rng(seed)
    weights = rng.standard_normal((identities, len(morphable.modes)), dtype=np.float32)
    angles = np.linspace(-90, 90, steps)
    identity, *places = np.indices((identities, steps, steps)).reshape(3, -1)
    yaw, light = angles[places]
    columns = {
        "split": splits_for(identities, rng)[identity].tolist(),
        "identity": identity.tolist(),
        "yaw": [YAW_NAMES[index] for index in range_index(yaw, len(YAW_NAMES))],
        "light": [LIGHT_NAMES[index] for index in range_index(light, len(LIGHT_NAMES))],
        "true_yaw": yaw.round(3).tolist(),
        "true_light": light.round(3).tolist(),
    }
    images = (image for row in weights for image in render_heads(morphable, row, angles))
    with new_folder(Path(folder)) as scratch:
        write_images(scratch / "heads", images, columns, progress or silent)
        labels = "{yaw: yaw, light: light}"
        write_project(scratch / "project.yaml", "heads", {"heads": "pose"}, labels)
    return Path(folder) / "project.yaml"
