"""The one way an image is decoded, for fitting and for serving."""

import io
import struct
import warnings
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError
from pydantic import BaseModel, ConfigDict, Field

from labelspace.errors import InputError
from labelspace.formats.regions.pictures import IMAGE_FORMATS
from labelspace.formats.unsupported import TO_PNG
from labelspace.limits import Limits, current_limits
from labelspace.modalities.decoding.files import each_decoded, read_file

Pixels = NDArray[np.uint8]

IMAGE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".webp", ".tif", ".tiff", ".bmp", ".gif"),
    *(".ppm", ".pgm", ".pbm", ".avif", ".heic"),
)
_DEPTHS = (8, 10, 12, 14, 16)  # the bits that cameras and scanners fill of a 16-bit file
_PNG_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_PNG_END = b"\0\0\0\0IEND\xaeB`\x82"
_PNG_HEADER = struct.Struct(">II5s4xI4s")
_DEEP_COLOUR = b"\x10\x02"  # 16 bits of red, green and blue
_PLAIN_PNG_MODES = {b"\x08\0\0\0\0": "L", b"\x08\x02\0\0\0": "RGB"}


class ImagePreprocessing(BaseModel):
    """What a space does to every image. `background` is the grey behind transparent parts.

    `depth` is how many bits of a 16-bit image are in use: at 12, white is 4095. An image with
    higher values is scaled by the least depth that holds them.
    """

    model_config = ConfigDict(frozen=True)

    height: int = Field(gt=0)
    width: int = Field(gt=0)
    channels: Literal[1, 3]
    background: int = Field(default=255, ge=0, le=255)
    resize: Literal["stretch", "crop"] = "stretch"
    depth: int = Field(default=16, ge=8, le=16)


def choose_preprocessing(samples: Sequence[Any], longest_side: int = 64) -> ImagePreprocessing:
    """The usual shape of `samples`, never enlarged, and grey if they all are."""
    decode = partial(open_image, limits=current_limits(), shrink_to=4 * longest_side)
    sizes, shapes, edges, colour, depth = [], [], [], False, _DEPTHS[0]
    problems: dict[int, str] = {}
    for _, image in each_decoded(samples[:: max(1, len(samples) // 300)], decode, problems):
        sizes.append(image.size)
        depth = max(depth, image.info.get("depth", 0))
        image.thumbnail((64, 64))
        rgba = np.asarray(image.convert("RGBA"), np.int16)
        visible = rgba[rgba[..., 3] > 127][:, :3]
        colour |= bool(np.ptp(visible, axis=1).max(initial=0) > 2)  # JPEG tints greys slightly
        if rgba[..., 3].min() == 255:
            edges.append(np.median(rgba[[0, -1], :, :3]))
        elif len(visible):
            shapes.append(visible.mean())
    if not sizes:
        problem = problems[max(problems)] if problems else "there are none"
        raise InputError(f"No image could be read: {problem}.")
    width, height = np.median(sizes, axis=0)
    scale = min(1.0, longest_side / max(width, height))
    # Transparent images get a ground that contrasts with them; else it is the opaque images' own.
    opaque = np.median(edges) if edges else 255
    background = (255 if np.mean(shapes) < 128 else 0) if shapes else opaque
    return ImagePreprocessing(
        height=max(1, round(height * scale)),
        width=max(1, round(width * scale)),
        channels=3 if colour else 1,
        background=int(background),
        depth=depth,
    )


def prepare_images(
    samples: Sequence[Any] | NDArray[Any], preprocessing: ImagePreprocessing
) -> tuple[Pixels, dict[int, str]]:
    """uint8 (n, height, width, channels), zeros where a sample is unreadable, and why by index.

    A sample is an image file's bytes or path, a Pillow image, or an array of pixels.
    """
    size = preprocessing.width, preprocessing.height
    shape = len(samples), preprocessing.height, preprocessing.width, preprocessing.channels
    if isinstance(samples, np.ndarray) and samples.dtype == np.uint8 and len(samples):
        ready = samples[..., None] if samples.ndim == 3 else samples
        if ready.shape == shape:
            binary = ready.max(axis=(1, 2, 3), keepdims=True) == 1
            return ready * np.where(binary, 255, 1).astype(np.uint8), {}
    decode = partial(
        open_image, limits=current_limits(), shrink_to=2 * max(size), depth=preprocessing.depth
    )
    mode, stride = "L" if preprocessing.channels == 1 else "RGB", shape[1] * shape[2] * shape[3]
    buffer, problems = bytearray(len(samples) * stride), dict[int, str]()
    for index, image in each_decoded(samples, decode, problems):
        if image.mode == "RGBA":
            image = _composite(image, preprocessing.background)
        if image.mode != mode:
            image = image.convert(mode)
        if image.size != size and preprocessing.resize == "crop":
            image = ImageOps.fit(image, size, Image.Resampling.BICUBIC)
        elif image.size != size:
            image = image.resize(size, Image.Resampling.BILINEAR, reducing_gap=3)
        buffer[index * stride : (index + 1) * stride] = image.tobytes()
    return np.frombuffer(buffer, np.uint8).reshape(shape), problems


def open_image(
    sample: Any, limits: Limits, *, shrink_to: int | None = None, depth: int = _DEPTHS[0]
) -> Image.Image:
    """The picture that a viewer shows, in mode L, RGB or RGBA.

    A large JPEG may come back smaller, but no side below `shrink_to`. A 16-bit image is
    scaled by at least `depth`, and has the depth that was used in `info["depth"]`.
    """
    try:
        if isinstance(sample, str | Path):
            sample = read_file(Path(sample), limits)
        if isinstance(sample, bytes | bytearray | memoryview):
            data = bytes(sample)
            if plain := _plain_png(data, limits):
                return plain
            image = _open_file(data, limits, shrink_to)
            if depth < 16 and data.startswith(_PNG_START) and data[24:26] == _DEEP_COLOUR:
                image = _deep_colour(image, data, depth)
            return _as_shown(image, depth)
        if isinstance(sample, Image.Image):
            _check_size(*sample.size, limits)
            return _as_shown(sample.copy(), depth)
        return _from_array(np.asarray(sample), limits, depth)
    except InputError:
        raise
    except UnidentifiedImageError:
        what = "the file is not an image, or one of a kind that is not read, such as HEIC"
        raise InputError(f"{what}. {TO_PNG}") from None
    except Image.DecompressionBombError:
        raise limits.exceeded("pixels", "the image has too many pixels") from None
    except Exception as error:  # Pillow's decoders raise many types for damaged data
        raise InputError(f"the image is damaged or cut short ({error}). Save it again") from None


def _check_size(width: int, height: int, limits: Limits) -> None:
    if width * height > limits.pixels:
        what = f"the image has {width * height:,} pixels ({width} by {height})"
        raise limits.exceeded("pixels", what)


def _plain_png(data: bytes, limits: Limits) -> Image.Image | None:
    """An 8-bit PNG with pixels and nothing else, decoded without Pillow's slow chunk parser."""
    if len(data) < 57 or not data.startswith(_PNG_START):
        return None
    width, height, layout, length, chunk = _PNG_HEADER.unpack_from(data, 16)
    _check_size(width, height, limits)
    mode, end = _PLAIN_PNG_MODES.get(layout), 41 + length
    if not (mode and chunk == b"IDAT" and data[end + 4 :] == _PNG_END and width and height):
        return None
    if zlib.crc32(data[37:end]) != int.from_bytes(data[end : end + 4]):
        raise ValueError("wrong checksum")
    return Image.frombytes(mode, (width, height), data[41:end], "zip", mode)


def _open_file(data: bytes, limits: Limits, shrink_to: int | None) -> Image.Image:
    if not data:
        raise InputError("the image file is empty")
    with warnings.catch_warnings(action="ignore"):  # our own limit replaces Pillow's warning
        image = Image.open(io.BytesIO(data), formats=IMAGE_FORMATS)
        _check_size(*image.size, limits)
        if shrink_to:
            image.draft(None, (shrink_to, shrink_to))
        image.load()
    return image


def _deep_colour(image: Image.Image, data: bytes, depth: int) -> Image.Image:
    """Pillow keeps each value's high byte. Told the other byte order, it gives the low one."""
    low = Image.open(io.BytesIO(data), formats=["PNG"])
    low.tile = [tile._replace(args="RGB;16L") for tile in low.tile]
    scaled = _scaled(np.asarray(image).astype(np.uint16) << 8 | np.asarray(low), depth)
    scaled.info |= {key: item for key, item in image.info.items() if key == "exif"}
    return scaled


def _as_shown(image: Image.Image, depth: int) -> Image.Image:
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        ImageOps.exif_transpose(image, in_place=True)  # viewers ignore damaged EXIF too
    if image.mode == "F" or image.mode.startswith("I"):
        return _scaled(np.asarray(image), depth)
    if image.has_transparency_data:
        return image.convert("RGBA")
    if image.mode in ("L", "RGB"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")


def _from_array(array: NDArray[Any], limits: Limits, depth: int) -> Image.Image:
    if array.ndim == 3 and array.shape[2] > 4 and array.shape[0] in (1, 3, 4):
        array = array.transpose(1, 2, 0)  # channels first, as torch has them
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    shaped = array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)
    if not (shaped and array.size and array.dtype.kind in "fiub"):
        raise InputError(
            f"an array of shape {array.shape} and type {array.dtype} is not an image. "
            "Give numbers shaped (height, width) or (height, width, 3)"
        )
    _check_size(array.shape[1], array.shape[0], limits)
    image = _scaled(array, depth)
    return image.convert("RGBA") if image.mode == "LA" else image


def _scaled(array: NDArray[Any], depth: int) -> Image.Image:
    """Scale, never clip: from the first usual range that holds every value."""
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise InputError("the image holds missing or infinite values")
    low, high = float(array.min()), float(array.max())
    if array.dtype.kind == "u" and array.itemsize == 2 and high > 1:
        low, high = 0, 65535
    else:
        slack = 0.01 * (array.dtype.kind == "f")  # resampling overshoots a little
        usual = ((0, 1), (-1, 1), (0, 255), (0, 65535))
        holding = ((a, b) for a, b in usual if a - slack * b <= low and high <= b + slack * b)
        low, high = next(holding, (low, max(high, low + 1)))
    info: dict[Any, Any] = {}
    if (low, high) == (0, 65535):
        used = int(array.max()).bit_length()
        info["depth"] = depth if used <= depth else next((d for d in _DEPTHS if d >= used), 16)
        high = 2 ** info["depth"] - 1
    scaled = (array.astype(np.float32) - low) * (255 / (high - low))
    image = Image.fromarray(np.asarray(scaled.round().clip(0, 255), np.uint8))
    image.info |= info
    return image


def _composite(image: Image.Image, background: int) -> Image.Image:
    """Flatten onto the background, or onto its opposite if the shape would vanish."""
    for grey in (background, 255 if background < 128 else 0):
        flat = Image.new("RGB", image.size, (grey, grey, grey))
        flat.paste(image, mask=image)
        if flat.getcolors(1) is None or image.getchannel("A").getcolors(1):
            break
    return flat
