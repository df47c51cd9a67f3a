"""Whether a pretrained encoder or the built-in one suits a project's images, by left-out rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from labelspace.arrays import Numbers
from labelspace.data.dataset import Dataset
from labelspace.errors import InputError
from labelspace.modalities import Modality
from labelspace.modalities.base import Given
from labelspace.modalities.inputs import BACKBONE_FILE, Backbone
from labelspace.progress import Progress
from labelspace.regression.kernel import Kernel
from labelspace.regression.link import fit_link
from labelspace.regression.ridge import ridge_path
from labelspace.space.runtime.preparation import Preparer
from labelspace.training.backbones.install import install_backbone
from labelspace.training.some_rows import Spread, spread_rows

_ROWS = 300  # of each dataset
_FEWEST_ROWS = 20
_SIDE = 24  # to about which pixels are averaged
_PENALTIES = np.geomspace(0.003, 10, 5)
# Shares of a blind guess's loss. The network does better on pixels than this quick look does, and
# only it can draw, so a backbone must be clearly ahead.
_LITTLE_LEFT, _CLEARLY = 0.25, 0.1


@dataclass(frozen=True)
class Outcome:
    backbone: Backbone | None = None
    losses: dict[str, float] = field(default_factory=dict)  # as shares of a blind guess's
    warnings: list[str] = field(default_factory=list)


def try_backbone(
    modality: Modality, datasets: Mapping[str, Dataset], folder: Path, progress: Progress
) -> Outcome:
    """The backbone's graph is left in `folder` only if it is the better."""
    if not (candidate := modality.backbone_to_try(datasets)):
        return Outcome()
    name, options = candidate
    progress("Comparing encoders", 0, None)
    plain = _left_out_loss(Preparer(modality.survey(datasets, None), folder), datasets)
    if plain is None or plain < _LITTLE_LEFT:
        return Outcome()
    try:
        backbone = install_backbone(name, modality.name, folder, **options)
    except InputError as error:
        warning = (
            f"The built-in encoder was used, which suits photographs poorly. {error} "
            "`backbone: none` keeps the built-in encoder without trying."
        )
        return Outcome(warnings=[warning])
    embedded = _left_out_loss(Preparer(modality.survey(datasets, backbone), folder), datasets)
    losses = {"pixels_loss": round(plain, 4), "backbone_loss": round(embedded or 0, 4)}
    if embedded is not None and embedded < plain - _CLEARLY:
        return Outcome(backbone, losses)
    (folder / BACKBONE_FILE).unlink()
    return Outcome(None, losses)


def _left_out_loss(prepare: Preparer, datasets: Mapping[str, Dataset]) -> float | None:
    """The mean over datasets and attributes. None where too few rows are labelled to tell."""

    def numbers(samples: Given) -> tuple[Numbers, dict[int, str]]:
        prepared = prepare(samples, "write")
        values = prepared.values
        return _pooled(values) if values.ndim > 2 else values, prepared.problems

    losses = [
        loss
        for dataset in datasets.values()
        for rows in [spread_rows(dataset, _ROWS, numbers)]
        for attribute in dataset.attributes
        if (loss := _loss(rows, attribute)) is not None
    ]
    return float(np.mean(losses)) if losses else None


def _loss(rows: Spread, attribute: str) -> float | None:
    labels = rows.labels[attribute]
    used = [at for at, own in enumerate(labels) if own]
    names = sorted({name for own in labels for name in own})
    if len(used) < _FEWEST_ROWS or len(names) < 2:
        return None
    shares = np.array([[labels[at].count(name) / len(labels[at]) for name in names] for at in used])
    prior, kernel = shares.mean(axis=0), Kernel.of(rows.values[used], shared_units=True)
    points = kernel.scaled(rows.values[used])
    path = ridge_path(kernel(points, points), shares - prior, _PENALTIES)
    best = min(fit_link(ridge.left_out, shares, prior, 6).loss for ridge in path)
    return float(best / -(prior * np.log(prior)).sum())


def _pooled(pixels: Numbers) -> Numbers:
    count, height, width, channels = pixels.shape
    tall, wide = max(1, height // _SIDE), max(1, width // _SIDE)
    whole = pixels[:, : height - height % tall, : width - width % wide]
    blocks = whole.reshape(count, height // tall, tall, width // wide, wide, channels)
    return np.asarray(blocks.mean(axis=(2, 4), dtype=np.float32).reshape(count, -1))
