"""The training loop."""

import copy
import math
from collections.abc import Callable

import torch

from labelspace.errors import FitError
from labelspace.training.network.initialisation import label_loss
from labelspace.training.network.objectives import Objective

_NETWORK_RATE = 2e-3
_CHECKS = 12
_LEAST_DEV = 50  # with fewer dev rows, stopping early would only chase noise


def train(objective: Objective, tick: Callable[[], None]) -> None:
    recipe, feeder = objective.recipe, objective.feeder
    optimiser = torch.optim.AdamW(
        [
            {"params": objective.network.parameters(), "weight_decay": recipe.weight_decay},
            {"params": objective.gaussians.parameters(), "weight_decay": 0.0},
        ],
        fused=True,
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser,
        [_NETWORK_RATE, recipe.gaussian_rate],
        recipe.steps,
        pct_start=0.15,
        cycle_momentum=False,
    )
    # Only overlapping labels stop early: sharp ones are learnt long before their axes are even.
    watched = not recipe.shaped and len(feeder.dev) >= _LEAST_DEV
    best_loss, best_state = math.inf, None
    objective.train()
    for step, rows in enumerate(feeder.draw(recipe.steps, recipe.batch)):
        optimiser.zero_grad()
        objective(rows, step).backward()
        optimiser.step()
        schedule.step()
        tick()
        if watched and (recipe.steps - 1 - step) % (recipe.steps // _CHECKS) == 0:
            loss = float(label_loss(objective.evidence(feeder.dev), feeder, feeder.dev))
            if loss < best_loss:
                best_loss, best_state = loss, copy.deepcopy(objective.state_dict())
            objective.train()
    if best_state:
        objective.load_state_dict(best_state)
    objective.eval()
    if not all(parameter.isfinite().all() for parameter in objective.parameters()):
        raise FitError(
            "The fit diverged. Look for extreme values among the samples, or try another seed."
        )
