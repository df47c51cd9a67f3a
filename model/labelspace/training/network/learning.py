"""From prepared rows to trained networks and their frame."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from labelspace.arrays import Indices
from labelspace.labels.records import Link, UnusedAxis
from labelspace.labels.targets import Targets
from labelspace.progress import Progress
from labelspace.space.manifest import Method
from labelspace.training.network.batches import Feeder
from labelspace.training.network.coordinates import Frame, make_frame
from labelspace.training.network.initialisation import Scout, label_slots
from labelspace.training.network.loop import train
from labelspace.training.network.modules import Pixels, Vectors
from labelspace.training.network.objectives import Objective
from labelspace.training.network.settings import choose_recipe
from labelspace.training.trained import Start

_SCOUT_STEPS = 250
# Opposite sides of a circle often look alike, until the scout mistakes only neighbours.
_RING_STEPS = 1500
_BEHIND = 0.04  # of accuracy


@dataclass(frozen=True)
class Learnt:
    objective: Objective
    frame: Frame
    axes: dict[str, int]
    unused: dict[str, list[UnusedAxis]]


def make_feeder(
    values: NDArray[Any], targets: list[Targets], train_rows: Indices, dev: Indices, seed: int
) -> Feeder:
    some = torch.from_numpy(values[train_rows[:: -(-len(train_rows) // 4000)]])
    front = Pixels(some) if some.dim() == 4 else Vectors(some)
    front.to("cuda" if torch.cuda.is_available() else "cpu")
    return Feeder(values, front, targets, train_rows, dev, seed)


def learn(
    feeder: Feeder,
    offered: Mapping[str, int | None],
    links: Mapping[str, list[Link]],
    *,
    embedded: bool,
    method: Method,
    start: Start,
    progress: Progress,
    periods: Mapping[str, float | None] | None = None,
) -> Learnt:
    """`embedded` says that the rows come from a backbone."""
    scout = Scout(feeder, label_slots(feeder.targets, links))
    most = _RING_STEPS if periods and any(periods.values()) else _SCOUT_STEPS
    steps = min(most, max(60, len(feeder.train)))
    scout.learn(steps, _Ticker(progress, "Ordering the labels", steps))

    def attempt(stage: str, *, raw: bool) -> Objective:
        plans = scout.plans(
            offered, periods or dict.fromkeys(offered), prune=method == "default", raw=raw
        )
        if start == "random":
            plans = [replace(p, means=feeder.rng.standard_normal(p.means.shape)) for p in plans]
        sharp = any(plan.sharp for plan in plans)
        recipe = choose_recipe(
            method, len(feeder.train), feeder.front, sharp=sharp, ordered=start == "ordered"
        )
        objective = Objective(feeder, plans, recipe)
        train(objective, _Ticker(progress, stage, recipe.steps))
        return objective

    objective = attempt("Fitting", raw=not embedded)
    if method == "default" and objective.recipe.shaped and len(feeder.dev):
        # Falling behind the scout means too few axes, or that reconstruction took them over.
        wrong = _wrong(objective.evidence(feeder.dev), feeder)
        margin = _BEHIND + np.sqrt(wrong / len(feeder.dev))
        if wrong > _wrong(scout.evidence(feeder.dev), feeder) + margin:
            second = attempt("Fitting again, on the labels alone", raw=False)
            if _wrong(second.evidence(feeder.dev), feeder) < wrong - margin:
                objective = second
    frame, axes, unused = make_frame(objective)
    return Learnt(
        objective,
        frame,
        dict(zip(offered, axes, strict=True)),
        dict(zip(offered, unused, strict=True)),
    )


def _wrong(evidence: list[Tensor], feeder: Feeder) -> float:
    """The share of dev labels that are missed."""
    right = [
        own.shares.gather(1, (logits[own.rows] + prior).argmax(dim=1, keepdim=True)) > 0
        for logits, own, prior in zip(
            evidence, feeder.labels(feeder.dev), feeder.log_priors, strict=True
        )
    ]
    return 1 - float(torch.cat(right).float().mean())


class _Ticker:
    def __init__(self, progress: Progress, stage: str, total: int) -> None:
        self._progress, self._stage, self._total, self._done = progress, stage, total, 0

    def __call__(self) -> None:
        self._done += 1
        if self._done % 20 == 0 or self._done == self._total:
            self._progress(self._stage, self._done, self._total)
