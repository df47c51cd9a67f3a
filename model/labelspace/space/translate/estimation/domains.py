"""What another domain does to a taxonomy's classifier, whatever the rows' labels.

To a classifier of sitcom lines, every Reddit comment looks a little disgusted. Such a lean must
not pass for a counterpart. Labels that are more common in one dataset give a lean too, though.
"""

import numpy as np

from labelspace.space.labels.gaussians import Gaussians
from labelspace.space.labels.targets import Floats
from labelspace.space.translate.estimation.sides import Side

# The prior variance of a domain's lean, for each nat of lost overlap, as a share of the variance
# within labels; and that of other label frequencies, as a share of the variance between them.
_BY_DOMAIN, _BY_FREQUENCIES = 1.0, 0.3


def unleaning(source: Side, target: Side, layer: Gaussians, usual_overlap: float) -> Floats:
    """(labels of `layer`,): factors on the probabilities of `source`'s samples.

    The gap between the two sides' mean log odds is divided between its two causes, each by its
    prior variance. Where samples tell labels well apart, frequencies take nearly all of it.
    """
    theirs, ours = (np.log(side.seen_by(layer) + 1e-12) for side in (source, target))
    theirs, ours = (each - each.mean(axis=1, keepdims=True) for each in (theirs, ours))
    shares = target.targets.shares()
    weights = shares @ (layer.prior / (shares.sum(axis=0) + 1e-9))
    means = shares.T @ ours / (shares.sum(axis=0) + 1e-9)[:, None]
    middle = np.average(ours, axis=0, weights=weights)
    between = (means - middle).T * layer.prior @ (means - middle)
    domain = -np.log(usual_overlap) * _BY_DOMAIN * np.atleast_2d(np.cov((ours - shares @ means).T))
    total = domain + _BY_FREQUENCIES * between + 1e-6 * np.eye(len(middle))
    return np.asarray(np.exp(-domain @ np.linalg.solve(total, theirs.mean(axis=0) - middle)))
