"""A picture of what the encoder will see: some images of each label, after preprocessing."""

import random
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from labelspace.config.reader_options import ReaderOptions
from labelspace.data.dataset import open_dataset
from labelspace.data.inspect.inspection import Inspection
from labelspace.errors import InputError
from labelspace.extras import require
from labelspace.folders import whole_file
from labelspace.modalities import MODALITIES
from labelspace.modalities.decoding.images import choose_preprocessing, prepare_images
from labelspace.modalities.image import Images

_ACROSS, _MOST_ROWS = 12, 40
_CELL, _GAP, _MARGIN, _HEADING = 64, 4, 170, 26  # pixels
_GROUND = (214, 222, 232)  # tinted, so that white and black images both show their edges


def write_contact_sheet(data: Any, inspection: Inspection, path: Path) -> None:
    """A row of images for each label, drawn evenly from the whole dataset."""
    if not isinstance(MODALITIES.get(inspection.modality or ""), Images):
        raise InputError("A contact sheet shows images, and these samples are none. Leave it out.")
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg", ".webp"):
        raise InputError(f"Cannot write {path.name}. End its name in .png.")
    dataset = open_dataset(data, ReaderOptions(**inspection.options), modality=Images.name)
    titles = [f"{name}: {label}" for name, labels in inspection.labels.items() for label in labels]
    titles = [*titles[: _MOST_ROWS - 1], "no label"]
    rng, seen = random.Random(0), Counter[str]()
    chosen: dict[str, list[Any]] = defaultdict(list)
    for batch in dataset.batches():
        for at, sample in enumerate(batch.samples):
            own = [f"{name}: {label}" for name, rows in batch.labels.items() for label in rows[at]]
            for title in filter(titles.__contains__, dict.fromkeys(own or ["no label"])):
                seen[title] += 1
                slot = seen[title] - 1 if seen[title] <= _ACROSS else rng.randrange(seen[title])
                if slot < _ACROSS:  # a copy, or a view would keep its whole batch
                    kept = sample.copy() if isinstance(sample, np.ndarray) else sample
                    chosen[title][slot : slot + 1] = [kept]
    rows = {title: chosen[title] for title in titles if chosen[title]}
    sheet = _draw(rows, seen)
    try:
        with whole_file(path) as partial:
            sheet.save(partial)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Name another file.") from None


def _draw(rows: dict[str, list[Any]], counts: Counter[str]) -> Image.Image:
    settings = choose_preprocessing([sample for samples in rows.values() for sample in samples])
    step = _CELL + _GAP
    sheet = Image.new("RGB", (_MARGIN + _ACROSS * step, _HEADING + len(rows) * step), _GROUND)
    pen, font = ImageDraw.Draw(sheet), _font()
    colour = "grey" if settings.channels == 1 else "colour"
    heading = f"As the encoder sees them: {settings.width} by {settings.height} pixels, {colour}"
    pen.text((6, 5), heading, "black", font)
    scale = _CELL / max(settings.width, settings.height)
    size = max(1, round(settings.width * scale)), max(1, round(settings.height * scale))
    for row, (title, samples) in enumerate(rows.items()):
        top, caption = _HEADING + row * step, " ".join(title.split())[:60]
        while pen.textlength(caption, font) > _MARGIN - 12:
            caption = caption[:-2] + "\u2026"
        pen.text((6, top + 14), f"{caption}\n{counts[title]:,} in all", "black", font)
        pixels, problems = prepare_images(samples, settings)
        readable = (image for at, image in enumerate(pixels) if at not in problems)
        for column, image in enumerate(readable):
            tile = Image.fromarray(image[..., 0] if settings.channels == 1 else image)
            sheet.paste(tile.resize(size, Image.Resampling.NEAREST), (_MARGIN + column * step, top))
    return sheet


def _font() -> ImageFont.FreeTypeFont:
    """Pillow's own font has hardly more than ASCII; matplotlib ships one with many scripts."""
    require("fit", "A contact sheet", "matplotlib")
    from matplotlib import get_data_path

    return ImageFont.truetype(Path(get_data_path()) / "fonts" / "ttf" / "DejaVuSans.ttf", 13)
