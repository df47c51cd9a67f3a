"""Coordinates back to images: drawn, or else the nearest of those that were fitted on."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from safetensors import safe_open

from labelspace.arrays import Floats
from labelspace.errors import InputError, SampleError, suggest
from labelspace.modalities import modality_named
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import GALLERY_FILE

Place = float | Sequence[float] | str
_REACH = 1.6  # of a traversal, in standard deviations: nearly all of a uniform factor
_MOST_STEPS = 64


def decode(
    space: FrozenSpace, at: Mapping[str, Place], *, like: Any = None, taxonomy: str | None = None
) -> Image.Image:
    """A typical image, or the image `like`, moved to the coordinates or labels in `at`."""
    style, content = _start(space, like)
    for attribute, place in at.items():
        style[attribute] = _coordinates(space, attribute, place, taxonomy)
    return _draw(space, [style], content)


def traverse(
    space: FrozenSpace, attribute: str, axis: int = 0, *, steps: int = 9, like: Any = None
) -> Image.Image:
    """A strip of images along one axis, with all else held still."""
    axes = space.attribute(attribute).axes
    if not 0 <= axis < axes:
        raise InputError(f"{attribute!r} has no axis {axis}. Choose from 0 to {axes - 1}.")
    if not 2 <= steps <= _MOST_STEPS:
        raise InputError(f"A traversal cannot have {steps} steps. Ask for 2 to {_MOST_STEPS}.")
    style, content = _start(space, like)
    values = np.linspace(-_REACH, _REACH, steps)
    moved = (np.where(np.arange(axes) == axis, value, style[attribute]) for value in values)
    return _draw(space, [style | {attribute: point} for point in moved], content)


def shows_pictures(space: FrozenSpace) -> bool:
    draws = modality_named(space.modality).gives_pixels(space.manifest.inputs)
    return draws or space.manifest.gallery > 0


def _start(space: FrozenSpace, like: Any) -> tuple[dict[str, Floats], Sequence[float]]:
    if not shows_pictures(space):
        raise InputError(
            f"Space {space.name!r} reconstructs embeddings or vectors, not pictures, so it cannot "
            "decode. Its report shows typical samples along each axis."
        )
    if like is None:
        return {name: np.zeros(axes) for name, axes in space.axes.items()}, space.manifest.content
    encoded = space.encode([like])
    if encoded.problems:
        raise SampleError(0, encoded.problems[0])
    style = {name: points[0] for name, points in encoded.coordinates.items()}
    return style, encoded.content[0].tolist()


def _coordinates(space: FrozenSpace, attribute: str, place: Place, taxonomy: str | None) -> Floats:
    axes = space.attribute(attribute).axes
    if isinstance(place, str):
        return _label_mean(space, attribute, place, taxonomy)
    point = np.atleast_1d(np.asarray(place, dtype=np.float64))
    if point.shape != (axes,) or not (np.abs(point) < 1e6).all():
        raise InputError(
            f"{attribute!r} has {axes} axes, so it cannot be at {place!r}. Give {axes} finite "
            "number(s), usually between -2 and 2, or a label."
        )
    return point


def _label_mean(space: FrozenSpace, attribute: str, label: str, taxonomy: str | None) -> Floats:
    if taxonomy is None:
        layers = space.layers(attribute)
        owners = [name for name, layer in layers.items() if layer.find(label) is not None]
        if not owners:
            known = [name for layer in layers.values() for name in layer.names]
            raise InputError(f"There is no {attribute} label {label!r}. {suggest(label, known)}")
        if len(owners) > 1:
            raise InputError(f"{' and '.join(owners)} each have a {label!r}. Name the taxonomy.")
        taxonomy = owners[0]
    gaussians = space.gaussians(taxonomy, attribute)
    return np.asarray(gaussians.means[gaussians.position(label, taxonomy)])


def _draw(
    space: FrozenSpace, styles: list[dict[str, Floats]], content: Sequence[float]
) -> Image.Image:
    coordinates = np.array([np.concatenate(list(each.values())) for each in styles], np.float32)
    if space.manifest.gallery:
        return _nearest(space, coordinates)
    contents = np.array([content] * len(styles), dtype=np.float32)
    (pixels,) = space.decoder(coordinates=coordinates, content=contents)  # (n, H, W, C), 0 to 1
    strip = (255 * np.concatenate(list(pixels), axis=1)).round().clip(0, 255).astype(np.uint8)
    return Image.fromarray(strip[..., 0] if strip.shape[2] == 1 else strip)


def _nearest(space: FrozenSpace, coordinates: NDArray[np.float32]) -> Image.Image:
    with safe_open(space.folder / GALLERY_FILE, "numpy") as gallery:
        gaps = np.square(coordinates[:, None] - gallery.get_tensor("coordinates")).sum(axis=2)
        pixels = gallery.get_slice("pixels")
        found = [pixels[at : at + 1][0] for at in gaps.argmin(axis=1).tolist()]
    return Image.fromarray(np.concatenate(found, axis=1))
