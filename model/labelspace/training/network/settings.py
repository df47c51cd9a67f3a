"""The settings of a fit. They follow from the data, and no user sets them."""

from dataclasses import dataclass, replace

from labelspace.space.manifest import Method
from labelspace.training.network.modules import Front


@dataclass(frozen=True)
class Recipe:
    method: Method
    steps: int
    batch: int = 128
    hidden: tuple[int, ...] = (192, 128)
    content: int = 6  # numbers in the content code
    dropout: float = 0.0
    weight_decay: float = 0.0
    # Whether reconstruction shapes the axes. If not, the decoder only follows them.
    shaped: bool = True
    # The nats that always drawing the mean sample would cost.
    reconstruction: float = 520.0
    label: float = 30.0  # -log p(label | style)
    density: float = 3.0  # -log N(style | label)
    independence: float = 100.0  # squared correlations between style and content
    noise: float = 0.02  # on the style that the decoder sees
    start_sd: float = 0.35
    gaussian_rate: float = 2e-2  # the means have far to go, and must keep up with the encoder
    balance: float = 0.0  # a row weighs its label's frequency to the power of minus this
    # The content code starts this much dearer, so that the decoder learns to read the style first.
    anneal: float = 60.0


def choose_recipe(method: Method, rows: int, front: Front, *, sharp: bool, ordered: bool) -> Recipe:
    """`sharp` says that raw samples all but settle their labels.

    Then only reconstruction can order the samples inside a label. Where labels overlap, their
    probabilities already change smoothly, and the task is not to learn the rows by heart.
    """
    if sharp:
        # A few numbers are rebuilt so easily that, at full weight, their axes would fold.
        weight = min(Recipe.reconstruction, 4.0 * front.width)
        recipe = Recipe(method, steps=min(max(2 * rows, 150), 2000), reconstruction=weight)
        if method == "default":
            return replace(recipe, steps=min(recipe.steps, 1000))  # its means start in order
        # The paper's means are spaced by reconstruction alone. Heavier label terms let them drift,
        # and so does a fast rate, which means that start `ordered` have no need of.
        rate = 2e-3 if ordered else recipe.gaussian_rate
        return replace(recipe, label=1.0, density=1.0, gaussian_rate=rate)
    overlapping = Recipe(
        method,
        steps=min(max(rows // 40, 300), 4000),  # about six passes
        batch=256,
        hidden=(256,),
        dropout=1.5 * front.dropout,
        weight_decay=0.1,
        shaped=False,
        density=0.0,
        balance=0.5,
        anneal=0.0,
        start_sd=1.0,
    )
    return overlapping if method == "default" else replace(overlapping, shaped=True)
