"""A rating as a manifest stores it."""

from pydantic import Field

from labelspace.labels.records import Band, Matrix, Record


class Predictor(Record):
    """From a sample to its rating's *score*: the rating on a scale where its errors are normal."""

    knots: Matrix  # (2, knots): some scores, and the ratings that they stand for
    scaling: Matrix  # a kernel's centre, spread and weight; empty if only coordinates are read
    landmarks: Matrix  # scaled samples
    weights: list[float]  # of the coordinates, the scaled sample and its kernel, and a constant
    sd: float


class Conversion(Record):
    """From one dataset's scale to the rating's own."""

    times: float = 1.0
    plus: float = 0.0


class Population(Record):
    """How far one taxonomy's rows lie above what their samples say, in scores."""

    offset: float = 0.0
    sd: float = 0.0

    @property
    def differs(self) -> bool:
        return self.sd > 0.08


class Pairs(Record):
    """Rows that have both a rating and a label of `taxonomy`."""

    attribute: str
    rating: str
    taxonomy: str
    labels: list[str]
    values: list[float]
    # The scores that their samples gave, if they are unrated rows of the taxonomy, picked by lot.
    expected: list[float] = Field(default=[])


class Rating(Record):
    """Where no sample is at hand, it is `weights @ coordinates + offset`, in its own units."""

    name: str
    weights: list[float]
    offset: float
    rows: int
    r: float  # leave-one-out
    rmse: float  # leave-one-out
    ceiling: float | None = None  # the highest r that its raters' disagreement allows
    span: Band = Band(low=None, high=None)  # of the ratings that were seen, or as declared
    declared: bool = False
    step: float = 0.0  # between two ratings, if they come in steps
    conversions: dict[str, Conversion] = Field(default={})  # by taxonomy
    populations: dict[str, Population] = Field(default={})  # by taxonomy
    predictor: Predictor | None = None
