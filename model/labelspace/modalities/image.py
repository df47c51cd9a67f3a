"""Images: pixels for the built-in network, or embedded by a pretrained model."""

import io
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, ClassVar

import numpy as np
from PIL import Image

from labelspace.arrays import in_parts
from labelspace.formats.columns import IMAGE_NAMES
from labelspace.formats.table import Table
from labelspace.limits import current_limits
from labelspace.modalities.base import Embedded, Embedder, Front, Given, Prepared, some_samples
from labelspace.modalities.column_guessing import holds_file_bytes
from labelspace.modalities.decoding.files import each_decoded
from labelspace.modalities.decoding.images import (
    IMAGE_SUFFIXES,
    Pixels,
    choose_preprocessing,
    open_image,
    prepare_images,
)
from labelspace.modalities.detection import holds_sounds, lists_files
from labelspace.modalities.files import FileFront, FileModality
from labelspace.modalities.inputs import Backbone, Inputs
from labelspace.modalities.sources import Dataset

_AT_ONCE = 8  # through a backbone
_DECODED = 256  # at once for a backbone, whose images are large
_SMALL = 256 * 256  # pixels
_PREVIEW_SIDE = 256
_SIDES, _PATCH = (112, 224), 14  # at which the trial backbone may run, and what they divide by
_ICON = 32  # a shorter side holds too little for a backbone
_FLAT = 0.8  # the share of a drawing's pixels that equal the one above


class Images(FileModality):
    name = noun = "image"
    json_schema: ClassVar[dict[str, Any]] = {"description": "Image files in base64"}
    suffixes = IMAGE_SUFFIXES
    column_names = IMAGE_NAMES
    exporter = "labelspace.training.backbones.image", "export_image"
    trial_backbone = "facebook/dinov2-small"

    def holds(self, table: Table, column: str) -> bool:
        inside = column in table.head.pixels or holds_file_bytes(table.schema.field(column).type)
        inside = inside and not holds_sounds(table, column)
        return inside or lists_files(table, column, self.suffixes)

    def problems(self, samples: Given) -> dict[int, str]:
        if getattr(samples, "dtype", None) == np.uint8:
            return {}
        problems: dict[int, str] = {}
        decode = partial(open_image, limits=current_limits(), shrink_to=64)
        for _ in each_decoded(samples, decode, problems):
            pass
        return problems

    def survey(self, datasets: Mapping[str, Dataset], backbone: Backbone | None) -> Inputs:
        some = [sample for each in datasets.items() for sample in some_samples(*each)]
        image = choose_preprocessing(some)
        if backbone:
            side = {"height": backbone.side, "width": backbone.side}
            image = image.model_copy(update=side | {"channels": 3, "resize": "crop"})
        return Inputs(modality=self.name, image=image, backbone=backbone)

    def front(self, inputs: Inputs, embedder: Embedder) -> Front:
        if inputs.backbone:
            return _ImageFront(inputs, embedder)
        image = inputs.image
        assert image
        return lambda samples, _: Prepared(*prepare_images(samples, image))

    def backbone_to_try(self, datasets: Mapping[str, Dataset]) -> tuple[str, dict[str, Any]] | None:
        """None for icons and for flat drawings, which are then fitted with no download."""
        some = [sample for each in datasets.items() for sample in some_samples(*each)]
        usual = choose_preprocessing(some, longest_side=2 * _SIDES[1])
        pixels, problems = prepare_images(some, choose_preprocessing(some))
        pixels = np.delete(pixels, list(problems), axis=0)
        shorter = min(usual.height, usual.width)
        if shorter < _ICON or (pixels[:, 1:] == pixels[:, :-1]).all(axis=3).mean() > _FLAT:
            return None
        # Its cost grows with the square of the side, and enlarging adds nothing.
        return self.trial_backbone, {"side": int(np.clip(shorter // _PATCH * _PATCH, *_SIDES))}

    def gives_pixels(self, inputs: Inputs) -> bool:
        return inputs.backbone is None

    def example(self, inputs: Inputs) -> Any:
        return np.zeros((8, 8), np.uint8)

    def as_batch(self, samples: Any, inputs: Inputs) -> Given:
        batch = super().as_batch(samples, inputs)
        if not isinstance(batch, np.ndarray):
            return batch
        alone = batch.ndim == 2 or (batch.ndim == 3 and batch.shape[2] <= 4)
        return batch[None] if alone else batch

    def is_quick(self, samples: Given) -> bool:
        """A few kilobytes can hold megapixels, and only a PNG tells its size at a glance."""
        return all(
            image.startswith(b"\x89PNG")
            and int.from_bytes(image[16:20]) * int.from_bytes(image[20:24]) <= _SMALL
            for image in samples
        )

    def as_file(self, sample: Any) -> tuple[bytes, str]:
        """A file's bytes as they are, or any other image as a PNG."""
        if not isinstance(sample, bytes):
            open_image(sample, current_limits()).save(file := io.BytesIO(), "PNG")
            return file.getvalue(), "png"
        try:
            with Image.open(io.BytesIO(sample)) as image:
                return sample, (image.format or "png").lower().replace("mpo", "jpeg")
        except (OSError, Image.DecompressionBombError):  # it is the user's file all the same
            return sample, "png"

    def describe(self, inputs: Inputs) -> list[str]:
        if not inputs.backbone:
            return []
        return [f"Images are read by {inputs.backbone.name}, at {inputs.backbone.side} pixels."]

    def preview(self, sample: Any) -> tuple[bytes, str]:
        image, file = open_image(sample, current_limits(), shrink_to=_PREVIEW_SIDE), io.BytesIO()
        image.thumbnail((_PREVIEW_SIDE, _PREVIEW_SIDE))
        image.save(file, "PNG")
        return file.getvalue(), "image/png"


class _ImageFront(FileFront):
    def decode(self, samples: Given, problems: dict[int, str]) -> Iterator[dict[int, Pixels]]:
        assert self.image
        for start in range(0, len(samples), _DECODED):
            pixels, found = prepare_images(samples[start : start + _DECODED], self.image)
            problems |= {start + index: reason for index, reason in found.items()}
            yield dict(enumerate(pixels, start))

    def embed(self, decoded: list[Pixels]) -> Embedded:
        batches = (np.stack(decoded[part]) for part in in_parts(len(decoded), _AT_ONCE))
        return np.concatenate([self.embedder(pixels=batch)[0] for batch in batches])
