"""Which fits the benchmark makes."""

from benchmarks.paper.runs import Run

SEEDS = (0, 1)
JOINT_SEEDS = (0, 1, 2, 3, 4)
VARIANTS = (("baseline", None), ("paper", "random"), ("paper", None), ("default", None))
HARD = (
    *("skewed", "small factor", "size", "colour"),
    *("wrong labels", "1,000 images", "an attribute each"),
)

JOINT = [Run("ap+hp", seed) for seed in JOINT_SEEDS]
UNTUNED = [Run(name, seed) for name in HARD for seed in SEEDS]
OFFERED = [Run(name, seed, axes=axes) for name in ("hp", "co") for seed in SEEDS for axes in (2, 4)]
ORDERED = [
    # The default method takes one axis whatever it is offered, so its HP fit serves twice.
    Run(name, seed, method, start, 2 if (name, method) == ("hp", "default") else None)
    for name in ("hp", "heads", "ap")
    for seed in SEEDS
    for method, start in VARIANTS
]
PICTURED = [
    Run(name, 0, method, axes=axes)
    for name, axes in (("ap+hp", None), ("co", 2), ("hp", 2))
    for method in ("baseline", "paper")
]
RUNS = list(dict.fromkeys([*JOINT, *UNTUNED, *OFFERED, *ORDERED, *PICTURED]))
