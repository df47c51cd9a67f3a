"""Linear models with a normal prior on their weights."""

import numpy as np
import scipy

from labelspace.arrays import Floats, Indices, Numbers


def inverse_cholesky(matrix: Floats, *, overwrite: bool = False) -> Floats:
    """The inverse of the lower factor. That of a covariance whitens."""
    factor = scipy.linalg.cholesky(matrix, lower=True, overwrite_a=overwrite)
    return np.asarray(scipy.linalg.lapack.dtrtri(factor, 1, overwrite_c=True)[0])


def posterior(
    gram: Floats, moments: Floats, precisions: Floats, group: Indices
) -> tuple[Floats, Floats, Floats]:
    """Of a Bayesian linear regression in which each `group` of features has its own precision.

    Gives the weights; a root of their covariance, which is `root @ root.T`; and for MacKay's rule,
    how many of each group's weights the rows pin down.
    """
    root = inverse_cholesky(gram + np.diag(precisions[group])).T
    settled = np.bincount(group, 1 - precisions[group] * np.square(root).sum(axis=1))
    return root @ (root.T @ moments), root, np.asarray(settled, float)


def logistic_regression(
    features: Numbers,
    shares: Floats,
    *,
    precisions: tuple[float, float],
    curvature: Floats,
    rounds: int,
    biases: Floats | float = 0.0,
    offset: Floats | float = 0.0,
) -> Floats:
    """(features + 1, labels), the biases last. scikit-learn's takes no shares of labels, and
    longer to import than a small fit takes.

    `precisions` are the priors' of a weight and of a bias. The search starts at `biases`, and
    scales its steps by each label's rough `curvature`. `offset` is added to every row's log odds.
    """
    precision = np.repeat(precisions, [features.shape[1], 1])[:, None]
    features = np.column_stack([features, np.ones(len(features), features.dtype)])
    unit = 1 / np.sqrt(np.outer(np.square(features).sum(axis=0), curvature) + precision)

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(unit.shape) * unit
        logs = scipy.special.log_softmax(features @ weights.astype(features.dtype) + offset, axis=1)
        slope = features.T @ (np.exp(logs) - shares).astype(features.dtype) + precision * weights
        return (precision * weights**2).sum() / 2 - (shares * logs).sum(), (slope * unit).ravel()

    start, options = np.zeros(unit.shape), {"maxiter": rounds, "ftol": 1e-4}
    start[-1] = biases / unit[-1]
    best = scipy.optimize.minimize(
        loss, start.ravel(), jac=True, method="L-BFGS-B", options=options
    )
    return np.asarray(best.x.reshape(unit.shape) * unit)
