"""Which labels have no counterpart in another taxonomy.

No one sign is enough. A rare label also draws none of the other's rows; in another domain every
row is a little unfamiliar; and two labels that are both alone may still be each other's nearest.
"""

from dataclasses import dataclass

import numpy as np

from labelspace.space.kernels.kernel import likeness, squared_distances
from labelspace.space.kernels.link import fit_link
from labelspace.space.kernels.ridge import exact_ridge
from labelspace.space.labels.gaussians import Gaussians, softmax
from labelspace.space.labels.placement import UNCLEAR
from labelspace.space.labels.targets import Floats
from labelspace.space.lazy_scipy import expit
from labelspace.space.translate.estimation.sides import Side

_ROWS = 1200  # of each side, or 8 a label, that the joint classifier is fitted on
_MOST_ROWS = 2500
_WIDTH, _PENALTY = 4.0, 0.05
# The log odds of having no counterpart are these times `signs`. They are a logistic regression on
# generated merges, which `python -m benchmarks.league.absence` repeats.
WEIGHTS = np.array([-1.17, -0.95, 4.76, 1.02, -4.77, -0.16])
# The variance of a log overlap: over a label's rows, always, and for each nat between the domains.
_BY_ROWS, _ALWAYS, _BY_DOMAIN = 0.6, 0.03, 0.5
_USUAL = 0.75  # the quantile of the overlaps that is taken for a label with a counterpart


@dataclass(frozen=True)
class Signs:
    """Each is one number for each label of one taxonomy."""

    rows: Floats
    expected: Floats  # the other's rows that it would draw, were it as common there
    drawn: Floats  # those that it does draw
    unfamiliar: Floats  # the share of its rows that fit none of the other's labels
    overlap: Floats  # about 1 where a classifier cannot tell its rows from the other's, else less


def unfamiliar_share(side: Side, target: Gaussians) -> Floats:
    lost = target.fits_no_label(side.rows.points, side.embeddings)
    shares = side.targets.shares()
    return np.asarray((lost @ shares + 2 * UNCLEAR) / (shares.sum(axis=0) + 2))


def overlaps(first: Side, second: Side) -> tuple[Floats, Floats]:
    """From the left-out confusions of one classifier over both taxonomies' labels."""
    if first.scaled is None or second.scaled is None:
        return np.ones(len(first.targets.names)), np.ones(len(second.targets.names))
    sides = [s.some(min(max(_ROWS, 8 * len(s.targets.names)), _MOST_ROWS)) for s in (first, second)]
    ours, theirs = (side.targets.shares() for side in sides)
    labels = ours.shape[1]
    shares = np.block(
        [[ours, np.zeros((len(ours), theirs.shape[1]))], [np.zeros((len(theirs), labels)), theirs]]
    )
    prints = np.concatenate([side.rows.prints for side in sides])
    _, distinct, which = np.unique(prints, return_index=True, return_inverse=True)
    votes = np.zeros((len(distinct), shares.shape[1]))
    np.add.at(votes, which, shares)
    votes /= votes.sum(axis=1, keepdims=True)
    points = np.concatenate([np.asarray(side.scaled, float) for side in sides])[distinct]
    prior = (votes.sum(axis=0) + 1) / (votes.sum(axis=0) + 1).sum()
    gram = likeness(squared_distances(points, points), _WIDTH)
    scores = exact_ridge(gram, votes - prior, _PENALTY).left_out
    confusion = shares.T @ softmax(fit_link(scores, votes, prior)(scores))[which]
    confusion /= np.maximum(shares.sum(axis=0), 1e-9)[:, None]
    forth, back = confusion[:labels, labels:], confusion[labels:, :labels]
    sizes = len(ours) / len(theirs)
    return _overlap(forth, back.T, sizes), _overlap(back, forth.T, 1 / sizes)


def _overlap(given: Floats, taken: Floats, sizes: float) -> Floats:
    """Two equal labels give each other all that they do not keep, however unequal their counts.
    A part of a lump does not, but gives the other taxonomy as a whole its due."""
    share = np.minimum(given.sum(axis=1), 1)
    whole = 2 * share * sizes / (1 - share + share * sizes)
    return np.asarray(np.maximum((given + taken).max(axis=1), whole))


def usual_overlap(first: Signs, second: Signs) -> float:
    """That of the labels which seem to have a counterpart: 1 in one domain, less across two."""
    both = [
        (
            np.log(each.overlap + 1e-3),
            np.minimum(each.drawn, each.rows) * (1 - each.unfamiliar) ** 4,
        )
        for each in (first, second)
    ]
    logs, weights = (np.concatenate(each) for each in zip(*both, strict=True))
    usual = np.quantile(logs, _USUAL, weights=np.sqrt(weights) + 1e-9, method="inverted_cdf")
    return float(min(1, np.exp(usual)))


def signs(own: Signs, usual: float, skill: float) -> Floats:
    """(labels, signs). `skill` is the share of the labels' entropy that samples remove."""
    support = np.minimum(np.log((own.drawn + 0.5) / (own.expected + 0.5)), 0)
    error = np.sqrt(_BY_ROWS / (own.rows + 0.1) + _ALWAYS - _BY_DOMAIN * np.log(usual))
    apart = np.clip(np.log(usual / (own.overlap + 1e-3)) / error, 0, 8)
    enough = own.rows / (own.rows + 3)
    ones = np.ones(len(support))
    return np.column_stack(
        [ones, skill * support, own.unfamiliar, apart, skill * enough, skill * apart]
    )


def missing(signs: Floats, against: Floats) -> Floats:
    """The probability of having no counterpart, less the log odds `against` from names or links."""
    return np.asarray(expit(signs @ WEIGHTS - against))
