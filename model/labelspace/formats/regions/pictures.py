"""What the formats of boxes share: a picture's size, and the folders and lists that pair files."""

import io
import warnings
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

from PIL import Image

from labelspace.config.text_files import read_text
from labelspace.formats.base import Folder
from labelspace.formats.columns import innermost_split, is_split, split_name

# Pillow knows more, but some of the rest run outside programs.
IMAGE_FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "AVIF")
_ORIENTATION = 0x0112


def shown_size(picture: Path | bytes) -> tuple[int, int, int]:
    """Width and height as a viewer shows it, and its EXIF orientation. Zeros if it has none."""
    file = io.BytesIO(picture) if isinstance(picture, bytes) else picture
    with (
        suppress(Exception),  # Pillow raises many types, and decoding will name the fault
        warnings.catch_warnings(action="ignore"),
        Image.open(file, formats=IMAGE_FORMATS) as image,
    ):
        turn = Image.Image.getexif(image).get(_ORIENTATION, 1)  # PNG's own would decode it
        return (image.height, image.width, turn) if turn in (5, 6, 7, 8) else (*image.size, 1)
    return 0, 0, 1


def shown_corners(
    box: list[float], drawn_on: tuple[float, float], shown: tuple[int, int, int]
) -> tuple[float, float, float, float]:
    """Left, top, right and bottom, as shares of the picture that a viewer shows.

    Some tools draw on a phone's photograph as it is stored, on its side. Its stated size tells.
    """
    (left, top, width, height), (across, down) = box, drawn_on
    x, y = (left / across, (left + width) / across), (top / down, (top + height) / down)
    if shown[2] > 1 and (across - down) * (shown[0] - shown[1]) < 0:
        x, y = y, x
        x = (1 - x[1], 1 - x[0]) if shown[2] in (6, 7) else x
        y = (1 - y[1], 1 - y[0]) if shown[2] in (7, 8) else y
    return x[0], y[0], x[1], y[1]


class Pairs:
    """Finds the picture that a file of annotations is about: the nearest one of its name."""

    def __init__(self, folder: Folder) -> None:
        self._root = folder.root
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for picture in folder.pictures:
            self._by_stem[_stem(picture)].append(picture)
        self.lists = [
            file
            for file in folder.ending_in(".txt")
            if is_split(_stem(file)) or _stem(file) == "trainval"
            if _stem(file) not in self._by_stem
        ]

    def picture(self, file: str) -> str | None:
        own = set(file.split("/")[:-1])
        found = self._by_stem.get(_stem(file), [])
        return max(found, key=lambda each: len(own & set(each.split("/"))), default=None)

    def split(self, picture: str) -> str | None:
        return self._listed.get(_stem(picture)) or innermost_split(picture.rpartition("/")[0])

    @cached_property
    def _listed(self) -> dict[str, str | None]:
        listed = {}
        # VOC lists a picture for each task, and `trainval` again with train or val.
        for file in sorted(self.lists, key=lambda f: ("Main/" in f, _stem(f) != "trainval")):
            split = "train" if _stem(file) == "trainval" else split_name(_stem(file))
            for line in map(str.strip, read_text(self._root / file).splitlines()):
                name = line.replace("\\", "/").rpartition("/")[2].casefold()
                listed[name if name in self._by_stem else _stem(name)] = split
        return listed


def _stem(file: str) -> str:
    return PurePosixPath(file.replace("\\", "/")).stem.casefold()
