"""Boxes in pictures: each one's crop, with a little around it, embedded by a pretrained model."""

import base64
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from labelspace.errors import InputError
from labelspace.formats.regions.documents import Document, numbers
from labelspace.formats.regions.pictures import shown_corners, shown_size
from labelspace.limits import current_limits
from labelspace.modalities.base import (
    CacheUse,
    Embedded,
    Embedder,
    Front,
    Given,
    Prepared,
    from_base64,
)
from labelspace.modalities.decoding.files import read_file
from labelspace.modalities.decoding.images import IMAGE_SUFFIXES, open_image
from labelspace.modalities.fingerprints import Region, Whole
from labelspace.modalities.image import Images
from labelspace.modalities.inputs import Backbone, Inputs
from labelspace.modalities.readers import Samples
from labelspace.modalities.regions.base import RegionModality, embed_by_document
from labelspace.modalities.sources import Dataset, Part

_MARGIN = 0.1  # of a box's width and height, on each side
_LEAST_INSIDE = 0.5  # of its area: a box may run past the edge where its object does
_AT_ONCE = 16
_FRAGMENT = "#xywh=percent:"  # W3C's Media Fragments
_PREVIEW_SIDE, _OUTLINE = 384, "#ff2d95"


@dataclass(eq=False)
class Picture(Whole):
    shown: tuple[int, int, int] = (0, 0, 1)  # see `shown_size`


class Boxes(RegionModality):
    name, noun, plural = "boxes", "box", "boxes"
    document_modality = content_key = "image"
    place = ("x", "y", "width", "height")
    formats = "a COCO file, or a YOLO or Pascal VOC folder"
    json_schema: ClassVar[dict[str, Any]] = {
        "description": "Pictures in base64, each with its boxes in pixels. A result for each box.",
        "examples": [[{"image": "iVBOR...", "regions": [[10, 20, 64, 48]]}]],
    }
    suffixes = IMAGE_SUFFIXES
    exporter = Images.exporter
    default_backbone = Images.trial_backbone
    default_options: ClassVar[dict[str, Any]] = {"side": 112}  # few boxes are larger

    def whole(self, content: Any) -> Picture:
        limits = current_limits()
        if isinstance(content, str | Path):
            content = read_file(Path(content), limits)
        content = content if isinstance(content, bytes) else Images().as_file(content)[0]
        if not (shown := shown_size(content))[0]:
            shown = *open_image(content, limits).size, 1  # which says what is wrong with it
        return Picture(content, shown=shown)

    def read_document(self, document: Document, part: Part, found: Samples) -> Whole:
        path, content = part.files.read(document.name, current_limits())
        found.files.append((document.name, path))
        try:
            picture = self.whole(content)
        except InputError as error:
            raise InputError(f"{document.name}: {error}") from None
        document.size = document.size if min(document.size) > 0 else picture.shown[:2]
        picture.document = document
        return picture

    def region(self, whole: Whole, place: list[float], number: int = 0) -> Region:
        assert isinstance(whole, Picture)
        size = whole.document.size if whole.document else whole.shown[:2]
        if min(place[2:]) <= 0:
            raise InputError("the box has no area")
        corners = shown_corners(place, size, whole.shown)
        left, top, right, bottom = inside = tuple(min(max(edge, 0.0), 1.0) for edge in corners)
        area = (corners[2] - corners[0]) * (corners[3] - corners[1])
        if not (right - left) * (bottom - top) > _LEAST_INSIDE * area:
            box = ", ".join(f"{each:g}" for each in place)
            raise InputError(f"the box [{box}] is outside its picture, {size[0]:g} by {size[1]:g}")
        return Region(whole, inside, number)

    def sole_region(self, sample: Any) -> Region:
        return Region(self.whole(sample), (0.0, 0.0, 1.0, 1.0))

    def region_name(self, region: Region) -> str:
        left, top, right, bottom = (100 * edge for edge in region.edges)
        place = ",".join(f"{each:.1f}" for each in (left, top, right - left, bottom - top))
        return f"{region.whole.document and region.whole.document.name}{_FRAGMENT}{place}"

    def find(self, part: Part, name: str) -> Any:
        file, _, place = name.rpartition(_FRAGMENT)
        left, top, width, height = (each / 100 for each in numbers(place.split(","), 4) or [0] * 4)
        try:
            whole = self.whole(part.files.read(file, current_limits())[1])
        except InputError:
            return None
        return Region(whole, (left, top, left + width, top + height))

    def survey(self, datasets: Mapping[str, Dataset], backbone: Backbone | None) -> Inputs:
        return Inputs(modality=self.name, backbone=backbone, preprocessing={"margin": _MARGIN})

    def front(self, inputs: Inputs, embedder: Embedder) -> Front:
        assert inputs.backbone and inputs.backbone.side
        side, width = inputs.backbone.side, inputs.backbone.width
        margin = inputs.preprocessing["margin"]

        def embed(pictures: list[list[Region]]) -> Iterator[Embedded]:
            crops = (crop for boxes in pictures for crop in _crops(boxes, side, margin))
            while some := list(islice(crops, _AT_ONCE)):
                blank = np.zeros((side, side, 3), np.uint8)
                found = embedder(pixels=np.stack([blank if c is None else c for c in some]))[0]
                found[[crop is None for crop in some]] = np.nan
                yield found

        def prepare(samples: Given, cache: CacheUse) -> Prepared:
            values = embed_by_document(samples, embed, embedder, cache, width)
            damaged = np.flatnonzero(np.isnan(values[:, 0])).tolist()
            values[damaged], reasons = 0, self.problems([samples[at] for at in damaged])
            return Prepared(values, {damaged[at]: reason for at, reason in reasons.items()})

        return prepare

    def problems(self, samples: Given) -> dict[int, str]:
        pictures = list(dict.fromkeys(each.whole for each in samples))
        damaged = {
            pictures[at]: f"{own.name}: {reason}" if (own := pictures[at].document) else reason
            for at, reason in Images().problems([each.content for each in pictures]).items()
        }
        return {at: damaged[box.whole] for at, box in enumerate(samples) if box.whole in damaged}

    def example(self, inputs: Inputs) -> Any:
        return np.zeros((8, 8), np.uint8)

    def from_json(self, samples: list[Any]) -> list[Any]:
        """A text is never taken for a path here."""
        return super().from_json(
            [
                each | {"image": from_base64(str(each.get("image", "")), index)}
                for index, each in enumerate(samples)
            ]
        )

    def document_json(self, regions: Sequence[Region]) -> dict[str, Any]:
        content = regions[0].whole.content
        corners = np.array([each.edges for each in regions]) * np.tile(shown_size(content)[:2], 2)
        corners[:, 2:] -= corners[:, :2]
        return {"image": base64.b64encode(content).decode(), "regions": corners.tolist()}

    def describe(self, inputs: Inputs) -> list[str]:
        assert inputs.backbone
        return [f"Boxes are read by {inputs.backbone.name}, at {inputs.backbone.side} pixels."]

    def preview(self, sample: Any) -> tuple[bytes, str]:
        """The picture with the box drawn in it. For a small box, only the part around it."""
        box = sample if isinstance(sample, Region) else self.sole_region(sample)
        image = open_image(box.whole.content, current_limits()).convert("RGB")
        corners = np.reshape(box.edges, (2, 2)) * image.size
        reach = np.minimum(image.size, max(_PREVIEW_SIDE, 6 * np.ptp(corners, axis=0).max()))
        start = np.clip(corners.mean(axis=0) - reach / 2, 0, image.size - reach).round()
        image = image.crop((*start, *(start + reach).round()))
        image.thumbnail((_PREVIEW_SIDE, _PREVIEW_SIDE))
        outline = ((corners - start) * image.width / reach[0]).ravel().tolist()
        ImageDraw.Draw(image).rectangle(outline, outline=_OUTLINE, width=3)
        image.save(file := io.BytesIO(), "PNG")
        return file.getvalue(), "image/png"


def _crops(boxes: list[Region], side: int, margin: float) -> Iterator[NDArray[np.uint8] | None]:
    """Each stretched to a square, so that none takes in its neighbours. None if it is damaged."""
    try:
        image = open_image(boxes[0].whole.content, current_limits()).convert("RGB")
    except InputError:
        yield from [None] * len(boxes)
        return
    for box in boxes:
        corners = np.reshape(box.edges, (2, 2))
        wider = (corners + margin * np.ptp(corners, axis=0) * [[-1], [1]]).clip(0, 1) * image.size
        place: Any = tuple(wider.ravel())
        yield np.asarray(image.resize((side, side), Image.Resampling.BICUBIC, place))
