"""From the encoder's raw style to the coordinates that users see, and back."""

import numpy as np
import torch
from scipy.linalg import block_diag
from torch import Tensor, nn

from labelspace.arrays import Floats
from labelspace.kinds.axes.counting import AxisJudge
from labelspace.kinds.axes.orientation import orient
from labelspace.labels.records import UnusedAxis
from labelspace.training.network.initialisation import Plan
from labelspace.training.network.objectives import Objective

_SURVEYED = 20_000
_KNOTS = 17
_WALKERS = 128  # samples that are moved along an axis to measure it
_MOST_EVENED = 4  # with more axes, labels are clusters and a step along one axis means little
_MOST_STRETCH = 4.0


class Frame(nn.Module):
    """An affine map, then a rising piecewise-linear map of each axis from `knots` to `values`."""

    def __init__(self, centre: Floats, matrix: Floats, inverse: Floats) -> None:
        super().__init__()
        self.centre, self.matrix, self.inverse = (
            nn.Buffer(torch.tensor(each.copy(), dtype=torch.float32))
            for each in (centre, matrix, inverse)
        )
        self.knots, self.values = (
            nn.Buffer(torch.linspace(-2, 2, _KNOTS).repeat(matrix.shape[1], 1)) for _ in range(2)
        )
        self.bent = False

    def forward(self, style: Tensor) -> Tensor:
        straight = (style - self.centre) @ self.matrix
        return _through(straight, self.knots, self.values) if self.bent else straight

    def reverse(self, axis: int) -> None:
        self.matrix[:, axis] *= -1
        self.inverse[axis] *= -1
        for each in (self.knots, self.values):
            each[axis] = -each[axis].flip(0)

    def is_straight(self, axes: slice) -> bool:
        return torch.equal(self.knots[axes], self.values[axes])

    def turn(self, axes: slice, matrix: Floats) -> None:
        """`matrix` is orthogonal. Unless the axes are straight, it only reorders and reverses."""
        turn = self.matrix.new_tensor(matrix)
        if not self.is_straight(axes):
            order = turn.abs().argmax(dim=0)
            for each in (self.knots, self.values):
                moved = each[axes][order]
                each[axes] = moved.where(turn.sum(dim=0)[:, None] > 0, -moved.flip(1))
        self.matrix[:, axes] = self.matrix[:, axes] @ turn
        self.inverse[axes] = turn.T @ self.inverse[axes]

    def style(self, coordinates: Tensor) -> Tensor:
        straight = _through(coordinates, self.values, self.knots) if self.bent else coordinates
        return straight @ self.inverse + self.centre


def _through(points: Tensor, knots: Tensor, values: Tensor) -> Tensor:
    """points (batch, axes); knots and values (axes, knots). The outer pieces run on."""
    slopes = (values[:, 1:] - values[:, :-1]) / (knots[:, 1:] - knots[:, :-1])
    bends = (points[:, :, None] - knots[:, 1:-1]).relu() * (slopes[:, 1:] - slopes[:, :-1])
    return values[:, 0] + slopes[:, 0] * (points - knots[:, 0]) + bends.sum(dim=2)


def make_frame(objective: Objective) -> tuple[Frame, list[int], list[list[UnusedAxis]]]:
    """The frame, and each attribute's number of axes and unused axes."""
    feeder = objective.feeder
    train = feeder.some_train(_SURVEYED)
    rows = np.concatenate([train, feeder.dev])
    fitted, held = np.split(np.arange(len(rows)), [len(train)])
    style, content = objective.encode(rows)
    direction = feeder.front.probe().to(feeder.device) / feeder.front.scale
    probe = torch.cat([part @ direction for part in feeder.pieces(train)]).cpu().numpy()
    raw = style.double().cpu().numpy()
    centre = raw[fitted].mean(axis=0)
    parts = np.split(raw - centre, np.cumsum(objective.widths)[:-1], axis=1)
    matrices, inverses, unused = [], [], []
    for plan, points in zip(objective.plans, parts, strict=True):
        targets = [feeder.targets[layer].take(rows) for layer in plan.layers]
        dropped = _spare_axes(objective, plan)
        if not objective.ours:  # the paper's axes stay as they were trained
            matrix = np.diag(1 / (points[fitted].std(axis=0) + 1e-9))
        else:
            on_train = [each.take(fitted) for each in targets]
            matrix = orient(points[fitted], on_train, probe, sharp=plan.sharp)
        inverse = np.linalg.inv(matrix)
        if objective.ours and not (plan.sharp or plan.circular):
            judge = AxisJudge(points @ matrix, targets, fitted, held)
            kept = judge.leading(judge.offered)
            matrix, inverse, dropped = matrix[:, kept], inverse[kept], judge.unused(kept)
        matrices.append(matrix)
        inverses.append(inverse)
        unused.append(dropped)
    frame = Frame(centre, block_diag(*matrices), block_diag(*inverses)).to(feeder.device)
    axes = [matrix.shape[1] for matrix in matrices]
    if objective.ours and objective.recipe.shaped:
        wanted = [
            plan.sharp and not plan.circular and k <= _MOST_EVENED
            for plan, k in zip(objective.plans, axes, strict=True)
        ]
        with torch.no_grad():
            _even_out(
                frame, objective, style[fitted], content[fitted], np.repeat(wanted, axes).tolist()
            )
    return frame, axes, unused


def _spare_axes(objective: Objective, plan: Plan) -> list[UnusedAxis]:
    """What the axes that were left out before training would add to the trained ones."""
    if not plan.spare.size:
        return []
    feeder, at = (
        objective.feeder,
        [each.attribute for each in objective.plans].index(plan.attribute),
    )
    trained = torch.split(objective.encode(plan.surveyed)[0], objective.widths, 1)[at].cpu().numpy()
    points = np.column_stack([trained / (trained.std(axis=0) + 1e-9), plan.spare])
    targets = [feeder.targets[layer].take(plan.surveyed) for layer in plan.layers]
    fitted, held = np.split(np.arange(len(points)), [len(points) - len(feeder.dev)])
    return AxisJudge(points, targets, fitted, held).unused(list(range(trained.shape[1])))


def _even_out(
    frame: Frame, objective: Objective, style: Tensor, content: Tensor, wanted: list[bool]
) -> None:
    """Space each wanted axis so that equal steps change the decoded sample by equal amounts.

    Labels fix an axis only up to a rising map. Unlike ranks, this leaves a skewed factor skewed.
    """
    front, straight = objective.feeder.front, frame(style)
    walkers = torch.from_numpy(objective.feeder.rng.permutation(len(style))[:_WALKERS])
    for axis in np.flatnonzero(wanted).tolist():
        low, high = straight[:, axis].quantile(style.new_tensor([0.005, 0.995])).tolist()
        if high - low < 1e-3:
            continue
        knots, decoded = torch.linspace(low, high, _KNOTS).to(style), []
        for knot in knots:
            moved = straight[walkers].clone()
            moved[:, axis] = knot
            output = objective.network.decode(frame.style(moved), content[walkers])
            decoded.append(front.standardise(front.mean_output(output)))
        steps = torch.stack(decoded).diff(dim=0) * objective.weights.sqrt()
        lengths = steps.norm(dim=2).mean(dim=1) + 1e-9
        lengths = (lengths / lengths.median()).clamp(1 / _MOST_STRETCH, _MOST_STRETCH)
        values = torch.cat([lengths.new_zeros(1), lengths.cumsum(dim=0)])
        spread = _through(straight[:, [axis]], knots[None], values[None])
        frame.knots[axis], frame.values[axis] = knots, (values - spread.mean()) / spread.std()
    frame.bent = any(wanted)
