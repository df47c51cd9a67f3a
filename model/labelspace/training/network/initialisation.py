"""An ordinary classifier goes first, and shows how the labels lie beside one another.

Gradient descent cannot swap two means on a line, so they must start in order.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import torch
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from torch import Tensor, nn

from labelspace.arrays import Floats, Indices, softmax
from labelspace.kinds.axes.counting import AxisJudge, border_pairs
from labelspace.kinds.circle.ring import ring_places
from labelspace.labels.records import Link
from labelspace.labels.targets import Targets
from labelspace.training.network.batches import Feeder
from labelspace.training.network.modules import trunk

MOST_AUTO_AXES = 32
_HIDDEN = (192, 128)
_LEARNING_RATE = 2e-3
_SURVEYED = 6000  # training rows that the table of labels is made from
_SOFTENED = 1.5  # the spread of a row's logits once softened: enough for neighbours to show
_LIFTED = 0.5  # of the mean label's weight
_SHARP = 0.45  # of the labels' entropy; past it, a sample all but settles its label


@dataclass(frozen=True)
class Plan:
    """Where one attribute starts."""

    attribute: str
    layers: list[int]  # its places among the fit's targets
    slots: list[Indices]  # for each layer, each label's row of `means`
    means: Floats  # (slots, axes)
    sharp: bool
    surveyed: Indices  # rows of the fit: some train rows, then the dev rows
    spare: Floats  # (surveyed, axes that were offered and not taken)
    circular: bool = False


def label_slots(targets: list[Targets], links: Mapping[str, list[Link]]) -> list[Indices]:
    """A number for every label of every layer. Labels declared the same share one."""
    keys = [(each.taxonomy, each.attribute, name) for each in targets for name in each.names]
    place = {key: index for index, key in enumerate(keys)}
    pairs = [
        (
            place[taxonomy, link.attribute, link.label],
            place[link.taxonomy, link.attribute, link.same_as],
        )
        for taxonomy, declared in links.items()
        for link in declared
    ]
    ends = np.array(pairs, dtype=int).reshape(-1, 2).T
    graph = coo_array((np.ones(len(pairs)), tuple(ends)), shape=(len(keys), len(keys)))
    slots = connected_components(graph, directed=False)[1].astype(np.intp)
    return np.split(slots, np.cumsum([len(each.names) for each in targets])[:-1])


class Scout(nn.Module):
    """A small network under one softmax head for each layer."""

    def __init__(self, feeder: Feeder, slots: list[Indices]) -> None:
        super().__init__()
        self.feeder, self.slots = feeder, slots
        dropout = feeder.front.dropout
        self.network = nn.Sequential(
            trunk(feeder.front.width, _HIDDEN, dropout=dropout),
            nn.Linear(_HIDDEN[-1], max(int(each.max()) for each in slots) + 1),
        ).to(feeder.device)
        self._columns = [torch.from_numpy(each).to(feeder.device) for each in slots]

    def forward(self, features: Tensor) -> list[Tensor]:
        """Each layer's log odds, before its prior."""
        logits = self.network(self.feeder.front.standardise(features))
        return [logits[:, columns] for columns in self._columns]

    def learn(self, steps: int, tick: Callable[[], None]) -> None:
        optimiser = torch.optim.AdamW(self.parameters(), weight_decay=0.05, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, _LEARNING_RATE, total_steps=steps, pct_start=0.15, cycle_momentum=False
        )
        for rows in self.feeder.draw(steps):
            optimiser.zero_grad()
            label_loss(self(self.feeder.features(rows)), self.feeder, rows).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            schedule.step()
            tick()
        self.eval()

    def evidence(self, rows: Indices) -> list[Tensor]:
        with torch.no_grad():
            parts = zip(*map(self, self.feeder.pieces(rows)), strict=True)
            return [torch.cat(part) for part in parts]

    def plans(
        self,
        offered: Mapping[str, int | None],
        periods: Mapping[str, float | None],
        *,
        prune: bool,
        raw: bool,
    ) -> list[Plan]:
        """`offered` is each attribute's stated axes. With `prune`, that is an upper bound.

        Only `raw` samples can be sharp: distances between embeddings measure no factor.
        """
        train = self.feeder.some_train(_SURVEYED)
        rows = np.concatenate([train, self.feeder.dev])
        evidence = [each.double().cpu().numpy() for each in self.evidence(rows)]
        fitted, held = np.split(np.arange(len(rows)), [len(train)])
        plans = []
        for attribute, stated in offered.items():
            layers = [
                i for i, each in enumerate(self.feeder.targets) if each.attribute == attribute
            ]
            targets = [self.feeder.targets[i].take(rows) for i in layers]
            used = np.unique(np.concatenate([self.slots[i] for i in layers]))
            slots = [np.searchsorted(used, self.slots[i]) for i in layers]
            shares = np.zeros((len(train), len(used)))
            for each, own in zip(targets, slots, strict=True):
                np.add.at(shares.T, own, each.take(fitted).shares().T)
            softened = np.concatenate([_softened(evidence[i]) for i in layers], axis=1)
            points = correspondence(shares, softened, max(stated or 0, MOST_AUTO_AXES))
            judge = AxisJudge(points, targets, fitted, held)
            sharp = raw and judge.explained() > _SHARP
            if period := periods[attribute]:
                predicted = [
                    softmax(evidence[i][fitted] + np.log(t.counts() + 1))
                    for i, t in zip(layers, targets, strict=True)
                ]
                means = np.zeros((len(used), 2))
                on_train = [each.take(fitted) for each in targets]
                means[np.concatenate(slots)] = ring_places(on_train, np.hstack(predicted), period)
                plans.append(
                    Plan(attribute, layers, slots, means, sharp, rows, points[:, :0], True)
                )
                continue
            kept, spare = list(range(min(stated or MOST_AUTO_AXES, judge.offered))), []
            if sharp and (prune or not stated):
                borders = [
                    border_pairs(evidence[layer][each.labelled] + np.log(each.counts() + 1))
                    for layer, each in zip(layers, targets, strict=True)
                ]
                kept = judge.essential(stated or MOST_AUTO_AXES, borders)
                others = [column for column in range(judge.offered) if column not in kept]
                spare = others[: stated - len(kept) if stated else 1]
            elif not (prune or stated):
                kept = judge.leading(MOST_AUTO_AXES)
            means = shares.T @ points[fitted][:, kept] / np.maximum(shares.sum(axis=0), 1)[:, None]
            if stated and not prune:
                means = np.pad(means, [(0, 0), (0, stated - len(kept))])
            plans.append(Plan(attribute, layers, slots, means, sharp, rows, points[:, spare]))
        return plans


def label_loss(evidence: list[Tensor], feeder: Feeder, rows: Indices) -> Tensor:
    """The cross-entropy of every layer's log odds, on the rows that it labels."""
    losses = [
        -(own.shares * (logits[own.rows] + prior).log_softmax(dim=1)).sum()
        for logits, own, prior in zip(evidence, feeder.labels(rows), feeder.log_priors, strict=True)
    ]
    return torch.stack(losses).sum() / len(rows)


def _softened(evidence: Floats) -> Floats:
    return softmax(evidence / max(1.0, evidence.std(axis=1).mean() / _SOFTENED))


def correspondence(shares: Floats, predicted: Floats, most: int) -> Floats:
    """Every row of `predicted`, on the leading axes of a correspondence analysis.

    The table sets each label, by its `shares` of the first rows, against its mean prediction.
    """
    # Rare labels are given more weight, or those at the end of a skewed factor would fold back.
    mass = shares.sum(axis=0)
    table = (shares * np.maximum(1, _LIFTED * mass.mean() / (mass + 1))).T @ predicted[
        : len(shares)
    ] + 1e-12
    table /= table.sum()
    expected = np.outer(table.sum(axis=1), table.sum(axis=0))
    _, strengths, columns = np.linalg.svd(
        (table - expected) / np.sqrt(expected), full_matrices=False
    )
    rank = max(1, int((strengths > 1e-5 * strengths[0]).sum()))
    points = predicted @ (columns[: min(most, rank)] / np.sqrt(table.sum(axis=0))).T
    return np.asarray((points - points.mean(axis=0)) / (points.std(axis=0) + 1e-12))
