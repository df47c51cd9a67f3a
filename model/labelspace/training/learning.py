"""From prepared rows to trained networks and their frame."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import torch
from numpy.typing import NDArray

from labelspace.progress import Progress
from labelspace.space.manifest import Link, Method, UnusedAxis
from labelspace.space.targets import Indices, Targets
from labelspace.training.batches import Feeder
from labelspace.training.frame import Frame, make_frame
from labelspace.training.loop import train
from labelspace.training.networks import Pixels, Vectors
from labelspace.training.objectives import Objective
from labelspace.training.recipes import choose_recipe
from labelspace.training.scouting import Scout, label_slots

Start = Literal["ordered", "random"]
_SCOUT_STEPS = 250
OVERRIDE: dict[str, Any] = {}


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
) -> Learnt:
    """`embedded` says that the rows come from a backbone, whose distances measure no factor."""
    scout = Scout(feeder, label_slots(feeder.targets, links))
    steps = min(_SCOUT_STEPS, max(60, len(feeder.train)))
    scout.learn(steps, _Ticker(progress, "Ordering the labels", steps))
    plans = scout.plans(offered, prune=method == "default", embedded=embedded)
    if start == "random":
        plans = [replace(p, means=feeder.rng.standard_normal(p.means.shape)) for p in plans]
    sharp = any(plan.sharp for plan in plans)
    recipe = choose_recipe(method, len(feeder.train), sharp=sharp, dropout=feeder.front.dropout)
    recipe = replace(recipe, **OVERRIDE)
    objective = Objective(feeder, plans, recipe)
    train(objective, _Ticker(progress, "Fitting", recipe.steps))
    frame, axes, unused = make_frame(objective)
    return Learnt(
        objective,
        frame,
        dict(zip(offered, axes, strict=True)),
        dict(zip(offered, unused, strict=True)),
    )


class _Ticker:
    def __init__(self, progress: Progress, stage: str, total: int) -> None:
        self._progress, self._stage, self._total, self._done = progress, stage, total, 0

    def __call__(self) -> None:
        self._done += 1
        if self._done % 20 == 0 or self._done == self._total:
            self._progress(self._stage, self._done, self._total)
