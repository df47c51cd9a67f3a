"""An affine map from coordinates to a rating's own units, from a few rated samples."""

import re
from collections.abc import Sequence

import numpy as np

from labelspace.arrays import Floats
from labelspace.data.dataset import Dataset
from labelspace.errors import InputError
from labelspace.extras import require
from labelspace.formats.columns import find_column
from labelspace.space.extend.examples import project_examples
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Calibration, Rating

_LEAST_ROWS = 3
_WEAK = 0.3  # a leave-one-out correlation below it gets a warning
_PENALTIES = np.logspace(-4, 4, 33)
_TAKEN = re.compile(r"\d+(_sd)?|source|label|probability|probabilities|decided_by|original")


def calibrate(
    space: FrozenSpace, dataset: Dataset, attribute: str, ratings: Sequence[str]
) -> Calibration:
    """`ratings` are numeric columns of `dataset`. Rows that lack one are skipped for it."""
    space.attribute(attribute)
    columns = [ratings] if isinstance(ratings, str) else list(dict.fromkeys(ratings))
    if not columns:
        raise InputError("No ratings were named. Name at least one numeric column.")
    columns = [find_column(column, dataset.schema, "The rated data") for column in columns]
    for column in filter(_TAKEN.fullmatch, columns):
        raise InputError(
            f"A rating cannot be named {column!r}: outputs already have {attribute}_{column}. "
            "Rename the column."
        )
    projected = project_examples(space, "ratings", dataset, columns)
    fitted, warnings = [], list(projected.warnings)
    for column, values in projected.numbers.items():
        rated = projected.usable & np.isfinite(values)
        if rated.sum() < _LEAST_ROWS or not np.ptp(values[rated]):
            raise InputError(
                f"Column {column!r} holds {rated.sum()} numbers, {len(set(values[rated]))} of them "
                f"distinct. Calibrating needs at least {_LEAST_ROWS} that are not all the same."
            )
        if skipped := int((projected.usable & ~rated).sum()):
            warnings.append(f"{skipped:,} rows have no number in {column!r}, and were skipped.")
        rating = fit_rating(column, projected.samples[attribute].points[rated], values[rated])
        if rating.r < _WEAK:
            warnings.append(
                f"{attribute!r} says little about {column!r} (r = {rating.r:.2f} on rows left "
                "out), so its estimates will stay near the mean."
            )
        fitted.append(rating)
    return Calibration(attribute=attribute, ratings=fitted, warnings=warnings)


def fit_rating(name: str, points: Floats, values: Floats) -> Rating:
    """Ridge regression, with the penalty that predicts left-out rows best."""
    require("extend", "A calibration", "sklearn")
    from sklearn.linear_model import RidgeCV  # slow to import, and serving never needs it

    ridge = RidgeCV(_PENALTIES, store_cv_results=True, scoring="neg_mean_squared_error")
    ridge.fit(points, values)
    left_out = ridge.cv_results_[:, np.argmin(np.abs(_PENALTIES - ridge.alpha_))]
    return Rating(
        name=name,
        weights=ridge.coef_.tolist(),
        offset=float(ridge.intercept_),
        rows=len(values),
        r=float(np.corrcoef(left_out, values)[0, 1]) if np.ptp(left_out) else 0.0,
        rmse=float(np.sqrt(np.mean((left_out - values) ** 2))),
    )
