"""Fits the weights by which a label is found to have no counterpart, on generated merges.

python -m benchmarks.league.absence prints them. No table of the league has a part in it.
"""

import numpy as np
from sklearn.linear_model import LogisticRegression

from labelspace.space.labels.gaussians import Gaussians
from labelspace.space.labels.targets import Targets
from labelspace.space.reference import Placed
from labelspace.space.translate.estimation.sides import Side
from labelspace.space.translate.estimation.tables import fit_tables
from labelspace.training.kernel.classes import fit_classes
from labelspace.training.kernel.many_axes import fit_many_axes
from labelspace.training.kernel.rows import Labelled

MERGES = 300


def _schemes(classes: int, rng: np.random.Generator) -> np.ndarray:
    """(2, classes): each side's label, or -1. Some classes are one side's own, and some lumped."""
    schemes, private, lumped = (
        np.tile(np.arange(classes), (2, 1)),
        rng.choice([0, 0.15, 0.3, 0.6]),
        rng.random() / 2,
    )
    for at in range(3, classes):
        side, lot = rng.integers(2), rng.random()
        if lot < private:
            schemes[side, at] = -1
        elif lot < private + lumped and (schemes[:, at - 1] >= 0).all():
            schemes[side, at] = schemes[side, at - 1]
    return schemes


def _merge(rng: np.random.Generator) -> tuple[np.ndarray, list[np.ndarray], np.ndarray]:
    """Families of clusters, from well apart to mostly overlapping, in one domain or in two."""
    width, families, each = rng.choice([8, 40, 120]), rng.integers(2, 6), rng.integers(3, 9)
    classes, apart = families * each, np.exp(rng.uniform(np.log(0.6), np.log(6)))

    def directions(*shape: int) -> np.ndarray:
        return rng.normal(size=(*shape, width)) / np.sqrt(width)

    centres = 0.7 * directions(families).repeat(each, axis=0)
    centres = apart * (centres + directions(classes) * rng.lognormal(0, 0.3, (classes, 1)))
    modes, schemes = directions(classes, 4) * rng.uniform(0, 0.5) * apart, _schemes(classes, rng)
    frequencies = rng.dirichlet(np.full(classes, rng.choice([1, 4, 50])))
    domain, leaning, rows = (
        rng.choice([0, 0, 0, 0.5, 1, 2]),
        rng.choice([0, 0.7]),
        rng.choice([150, 300, 600]),
    )
    samples, truths = [], []
    for scheme in schemes:
        shares = frequencies * (scheme >= 0) * rng.lognormal(0, leaning, classes)
        fine = rng.choice(classes, int(rows * rng.uniform(0.7, 1.8)), p=shares / shares.sum())
        style = domain * (directions(1) + 0.3 * directions(classes))
        noise = rng.normal(0, 0.6, (len(fine), width))
        samples.append(
            (centres + style)[fine] + modes[fine, rng.integers(4, size=len(fine))] + noise
        )
        truths.append(fine)
    return np.concatenate(samples), truths, schemes


def signs(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each label's signs, and the share of its rows that the other side has no label for."""
    values, truths, schemes = _merge(rng := np.random.default_rng(seed))
    own, layers, lacking = np.repeat([0, 1], list(map(len, truths))), [], []
    for at, fine in enumerate(truths):
        names, codes = np.unique(schemes[at, fine], return_inverse=True)
        every = np.full((len(values), 1), -1)
        every[own == at, 0] = codes
        layers.append(Targets("ab"[at], "y", list(map(str, names)), every))
        none = ~np.isin(schemes[1 - at, fine], schemes[1 - at, truths[1 - at]])
        lacking.append(np.bincount(codes, none) / np.bincount(codes))
    index = np.arange(len(values))
    rows = Labelled(index, values, layers, index.astype(np.uint64), index, index >= 0)
    classes = fit_classes(values, layers, index, rng, embedded=True, tick=lambda: None)
    axes, scaled = fit_many_axes(rows, classes, None, rng, raw=False), classes.kernel.scaled(values)
    placed = Placed(rows.prints, axes.points, axes.sd)
    a, b = (Side(each, placed, scaled).take(np.flatnonzero(each.labelled)) for each in layers)
    blank = np.zeros([len(each.names) for each in layers])
    first, second = map(Gaussians, axes.layers)
    tables = fit_tables((a, b), (first, second), blank, blank > 0, blank == 0)
    return np.concatenate(tables.signs), np.concatenate(lacking)


def main() -> None:
    found, lacking = map(np.concatenate, zip(*map(signs, range(MERGES)), strict=True))
    model = LogisticRegression(C=10, fit_intercept=False, max_iter=1000).fit(found, lacking > 0.5)
    print(model.coef_[0].round(2).tolist(), f"right on {model.score(found, lacking > 0.5):.1%}")


if __name__ == "__main__":
    main()
