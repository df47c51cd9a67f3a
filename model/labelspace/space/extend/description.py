"""What a reader should know about a placed layer: its typical rows and its weak spots."""

from itertools import combinations

import numpy as np

from labelspace.arrays import Indices
from labelspace.kinds.gaussians import Gaussians, within_covariance
from labelspace.labels.records import Layer
from labelspace.labels.sides import Sampled
from labelspace.labels.targets import Targets
from labelspace.regression.linear import inverse_cholesky
from labelspace.space.extend.examples import Rows

_FEW_EXAMPLES = 5
_EXAMPLES = 3
_APART = 0.7  # standard deviations; two Gaussians this close are told apart 64% of the time
_MOST_NAMED = 8


def with_examples(
    layer: Layer, targets: Targets, samples: Sampled, candidates: Indices, rows: Rows
) -> Layer:
    """Give each label a few of its `candidates`, among those that the space is surer of."""
    gaussians, examples = Gaussians(layer), []
    for position in range(len(layer.labels)):
        own = candidates[(targets.codes[candidates] == position).any(axis=1)][:300]
        sure = np.argsort(-gaussians.probabilities(samples.take(own))[:, position], kind="stable")
        distinct = {rows.names[row]: row for row in own[sure[: max(_EXAMPLES, len(own) // 2)]]}
        chosen = list(distinct.values())[:: max(1, len(distinct) // _EXAMPLES)][:_EXAMPLES]
        examples.append([rows.example(row, samples.points) for row in chosen])
    return layer.with_labels(examples=examples)


def scarce_labels(layer: Layer) -> list[str]:
    """A warning that names each label with too few examples, and its count."""
    few = [f"{each.name!r} ({each.count})" for each in layer.labels if each.count < _FEW_EXAMPLES]
    if not few:
        return []
    return [
        f"Few examples of {layer.attribute} {_listed(few, 30)}. "
        "Their places are guesses: add examples, or fold them into other labels."
    ]


def confused_labels(layer: Layer, *, estimated: bool) -> list[str]:
    """A warning that names the labels which lie too close to be told apart."""
    if layer.scores and layer.scores.log_loss >= 0.98 * layer.scores.base_log_loss:
        return [
            f"The space cannot tell these {layer.attribute} labels apart: on held-out rows it does "
            "no better than their frequencies. Add this dataset to the project and fit again."
        ]
    gaussians = Gaussians(layer)
    standard = gaussians.means @ inverse_cholesky(within_covariance([gaussians])).T
    # Means from few rows lie apart by chance alone; that much is taken off.
    chance = estimated * standard.shape[1] / np.maximum(gaussians.counts, 1)
    gaps = {
        (a, b): np.square(standard[a] - standard[b]).sum() - chance[a] - chance[b]
        for a, b in combinations(range(min(len(standard), 500)), 2)
    }
    close = sorted((pair for pair, gap in gaps.items() if gap < _APART**2), key=gaps.__getitem__)
    if not close:
        return []
    pairs = [f"{gaussians.names[a]!r} from {gaussians.names[b]!r}" for a, b in close]
    return [
        f"The space can hardly tell {layer.attribute} {_listed(pairs, _MOST_NAMED)}. "
        "If the difference matters, add this dataset to the project and fit again."
    ]


def _listed(items: list[str], most: int) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if items[most:] else "")
