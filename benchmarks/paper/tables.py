"""The paper benchmark's results as Markdown. Every cell lists each seed, in order."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.paper import plan
from benchmarks.paper.runs import Run
from benchmarks.places import listed, markdown

Results = dict[Run, dict[str, Any]]
PAPER_SHARES = (19.8, 16.6, 18.9, 19.8, 21.8)  # its Table 2


def _worst(
    result: dict[str, Any], measure: Callable[[dict[str, Any]], float], pick: Any = min
) -> float:
    """Over a run's attributes."""
    return pick(measure(result[attribute]) for attribute in result["axes"])


def _only_layer(found: dict[str, Any]) -> dict[str, Any]:
    (layer,) = found["layers"].values()
    return layer


def _share_gap(found: dict[str, Any]) -> float:
    layer = found["layers"]["hp"]
    return np.abs(np.subtract(layer["shares"], layer["true shares"])).max()


def ordering(results: Results) -> str:
    rows = []
    for variant in dict.fromkeys(run.variant for run in plan.ORDERED):
        cells = []
        for name in ("ap", "hp", "heads"):
            own = [results[r] for r in plan.ORDERED if (r.variant, r.scenario) == (variant, name)]
            cells.append(listed((_worst(e, lambda a: _only_layer(a)["means r"]) for e in own), 3))
            cells.append(listed((_worst(e, lambda a: a["r"]) for e in own), 3))
        rows.append([variant, *cells])
    header = [f"{name}: {what}" for name in ("AP", "HP", "heads") for what in ("means", "images")]
    return markdown(["method", *header], rows)


def table_2(results: Results) -> str:
    runs = [run for run in plan.ORDERED if (run.scenario, run.seed, run.start) == ("hp", 0, None)]
    layers = {run.method: _only_layer(results[run]["x"]) for run in runs}
    rows = [("truth", layers["default"]["true shares"]), ("as printed in the paper", PAPER_SHARES)]
    rows += [(method, layer["shares"]) for method, layer in layers.items()]
    cells = [[name, *(f"{share:.1f}" for share in shares)] for name, shares in rows]
    return markdown(["% of the x axis", *layers["default"]["names"]], cells)


def joint(results: Results) -> str:
    rows = []
    for run in (*plan.JOINT, *(run for run in plan.PICTURED if run.scenario == "ap+hp")):
        found = results[run]
        rows.append(
            [
                f"{run.method}, seed {run.seed}",
                listed((found[a]["r"] for a in "xy"), 4),
                listed((found[a]["layers"]["hp"]["inside"] for a in "xy"), 3),
                f"{_worst(found, _share_gap, max):.1f}",
                listed((found[a]["unseen shape"] for a in "xy"), 4),
                listed((found[a]["covered"] for a in "xy"), 2),
            ]
        )
    header = [
        "fit",
        "r (x, y)",
        "r inside a label",
        "largest share error",
        "r on hearts",
        "covered",
    ]
    return markdown(header, rows)


def outliers(results: Results) -> str:
    found = [results[run]["outliers"] for run in plan.JOINT]
    rows = [[name, listed((100 * each[name] for each in found), 1)] for name in found[0]]
    return markdown(["images", "% flagged"], rows)


def offered(results: Results) -> str:
    rows = []
    for name, axes in dict.fromkeys((run.scenario, run.axes) for run in plan.OFFERED):
        own = [results[run] for run in plan.OFFERED if (run.scenario, run.axes) == (name, axes)]
        used = ", ".join(str(max(each["axes"].values())) for each in own)
        spare = (_worst(each, lambda a: max(a["unused"], default=0), max) for each in own)
        rows.append(
            [
                name,
                axes,
                used,
                listed((_worst(e, lambda a: a["r"]) for e in own), 4),
                listed(spare, 2),
            ]
        )
    return markdown(["dataset", "offered", "used", "r", "largest mean KL of an unused axis"], rows)


def untuned(results: Results) -> str:
    runs = [
        *(r for r in plan.ORDERED if (r.scenario, r.method) == ("heads", "default")),
        *plan.UNTUNED,
    ]
    rows = []
    for name in dict.fromkeys(run.scenario for run in runs):
        own = [results[run] for run in runs if run.scenario == name]
        for attribute in own[0]["axes"]:
            r, covered = ([each[attribute][key] for each in own] for key in ("r", "covered"))
            axes = ", ".join(str(each["axes"][attribute]) for each in own)
            rows.append([name, attribute, axes, listed(r, 4), listed(covered, 2)])
    return markdown(["data", "attribute", "axes", "r", "covered"], rows)


def everything(results: Results) -> str:
    sections = {
        "Order": ordering,
        "Table 2": table_2,
        "AP and HP together": joint,
        "Axes": offered,
        "Other data": untuned,
        "Outliers": outliers,
    }
    seconds = listed((results[run]["seconds"] for run in plan.JOINT), 0)
    text = "\n".join(f"### {title}\n\n{table(results)}" for title, table in sections.items())
    return f"{text}\nSeconds for a joint fit: {seconds}\n"
