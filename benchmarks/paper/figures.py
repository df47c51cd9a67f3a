"""Figures 3 to 8 of the paper, redrawn for all three methods from seed 0."""

from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse
from scipy.stats import norm

from benchmarks.paper import plan
from benchmarks.paper.runs import Run
from benchmarks.paper.tables import Results
from labelspace.space.decoding import traverse
from labelspace.space.loaded import FrozenSpace

METHODS = ("baseline", "paper", "default")
_COLOURS = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
)  # Okabe and Ito's, safe for colour blindness


def _alone(name: str, method: str) -> Run:
    wanted = (name, method, 0, None)
    return next(r for r in plan.ORDERED if (r.scenario, r.method, r.seed, r.start) == wanted)


def _grid(rows: int, height: float) -> tuple[Figure, Any]:
    figure = Figure(figsize=(10, height), layout="constrained")
    panels = figure.subplots(rows, len(METHODS), squeeze=False)
    for panel, method in zip(panels[0], METHODS, strict=True):
        panel.set_title(method)
    return figure, panels


def _curves(panel: Any, layer: dict[str, Any], axis: int = 0, **style: Any) -> None:
    """A label's colour follows its true place, so a wrong order shows at once."""
    line = np.linspace(-2.6, 2.6, 400)
    colours = matplotlib.colormaps["viridis"](np.linspace(0, 0.9, len(layer["names"])))
    for name, mean, sd, colour in zip(
        layer["names"], layer["means"], layer["sds"], colours, strict=True
    ):
        panel.plot(line, norm.pdf(line, mean[axis], sd[axis]), color=colour, label=name, **style)
    panel.set_yticks([])


def _legend(panel: Any) -> None:
    panel.legend(fontsize=7, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def correlations(results: Results) -> Figure:
    figure = Figure(figsize=(10, 3), layout="constrained")
    variants = list(dict.fromkeys(run.variant for run in plan.ORDERED))
    for panel, name in zip(figure.subplots(1, 2, sharey=True), ("hp", "heads"), strict=True):
        for at, (variant, colour) in enumerate(zip(variants, _COLOURS, strict=True)):
            own = [results[r] for r in plan.ORDERED if (r.scenario, r.variant) == (name, variant)]
            values = np.array(
                [
                    [next(iter(each[a]["layers"].values()))["means r"] for a in each["axes"]]
                    for each in own
                ]
            )
            places = np.arange(2) + 0.2 * (at - 1.5)
            panel.bar(places, values.mean(axis=0), 0.18, color=colour, label=variant)
            panel.plot(places, values.T, "k.", markersize=4)
        panel.set(xticks=[0, 1], xticklabels=list(own[0]["axes"]), title=name)
    figure.supylabel("r, means and range centres", fontsize=10)
    _legend(panel)
    return figure


def traversals(out: Path) -> Figure:
    figure, panels = _grid(2, 1.5)
    for column, method in zip(panels.T, METHODS, strict=True):
        space = FrozenSpace.load(_alone("hp", method).folder(out))
        for panel, attribute in zip(column, "xy", strict=True):
            panel.imshow(traverse(space, attribute, steps=7), cmap="gray", vmin=0, vmax=255)
            panel.vlines(64 * np.arange(1, 7), 0, 63, color="grey", linewidth=0.5)
            panel.set(xticks=[], yticks=[], ylabel=attribute)
    return figure


def together(results: Results) -> Figure:
    figure, panels = _grid(2, 5)
    for (top, bottom), method in zip(panels.T, METHODS, strict=True):
        layers = results[Run("ap+hp", 0, method)]["x"]["layers"]
        for (name, layer), style, colour in zip(
            layers.items(), ("--", "-"), _COLOURS, strict=False
        ):
            _curves(
                top, layer | {"names": [f"{n}-{name}" for n in layer["names"]]}, linestyle=style
            )
            found, truth = np.transpose(layer["sample"])
            bottom.plot(truth, found, ".", color=colour, markersize=3, label=name)
        bottom.set(xlabel="true x", ylabel="coordinate")
    _legend(top)
    _legend(bottom)
    return figure


def two_axes(results: Results) -> Figure:
    figure, panels = _grid(2, 5)
    for (top, bottom), method in zip(panels.T, METHODS, strict=True):
        layer = results[Run("co", 0, method, axes=2)]["position"]["layers"]["co"]
        for name, mean, sd in zip(layer["names"], layer["means"], layer["sds"], strict=True):
            top.add_patch(Ellipse(mean, *np.multiply(2, sd), color=_COLOURS[0], alpha=0.25))
            top.annotate(name, mean, ha="center", va="center")
        top.set(xlim=(-2.4, 2.4), ylim=(2.4, -2.4), xlabel="Co, first axis", ylabel="second axis")
        found = results[Run("hp", 0, method, axes=2)]["x"]
        if len(found["layers"]["hp"]["means"][0]) > 1:
            _curves(bottom, found["layers"]["hp"], axis=1)
        else:
            said = f"unused, and dropped\nmean pairwise KL {found['unused'][0]:.2f}"
            bottom.text(0.5, 0.5, said, ha="center", va="center")
            bottom.set(xticks=[], yticks=[])
        bottom.set_xlabel("HP, second axis of x")
    return figure


def gaussians(results: Results, rows: list[tuple[str, str]]) -> Figure:
    figure, panels = _grid(len(rows), 1.7 * len(rows))
    for row, (name, attribute) in zip(panels, rows, strict=True):
        for panel, method in zip(row, METHODS, strict=True):
            (layer,) = results[_alone(name, method)][attribute]["layers"].values()
            _curves(panel, layer)
        row[0].set_ylabel(f"{name}, {attribute}")
        _legend(row[-1])
    return figure


def draw_all(results: Results, out: Path, folder: Path) -> None:
    figures = [
        correlations(results),
        traversals(out),
        together(results),
        two_axes(results),
        gaussians(results, [(name, attribute) for name in ("ap", "hp") for attribute in "xy"]),
        gaussians(results, [("heads", "yaw"), ("heads", "light")]),
    ]
    folder.mkdir(parents=True, exist_ok=True)
    for number, figure in enumerate(figures, 3):
        figure.savefig(folder / f"figure-{number}.png", dpi=90)
