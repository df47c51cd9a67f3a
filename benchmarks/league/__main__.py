"""python -m benchmarks.league"""

import argparse
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.league import (
    boxes,
    cases,
    circle,
    confidence,
    field,
    names,
    ranges,
    ratings,
    relations,
    review,
    spans,
    standings,
)
from benchmarks.places import ROOT, listed, markdown, remembered

PARTS = (
    "field",
    "standings",
    "confidence",
    "times",
    "relations",
    "ranges",
    "ratings",
    "review",
    "names",
    "circle",
    "boxes",
    "spans",
)
Results = dict[str, list[Any]]


def main() -> None:
    parser = argparse.ArgumentParser(description="Score merges whose right answers are known.")
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; all, if none is given")
    parser.add_argument(
        "--out", type=Path, default=ROOT / "out/league", help="delete it to start afresh"
    )
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--cases", nargs="+", default=[""], help="those whose names start so")
    options = parser.parse_args()
    out = options.out.absolute()

    def run(part: str, measure: Callable[[str, int], Any], among: Iterable[str]) -> Results:
        return {
            name: [
                remembered(out / f"{part}-{name}-seed{seed}.json", partial(measure, name, seed))
                for seed in options.seeds
            ]
            for name in among
            if name.startswith(tuple(options.cases))
        }

    def times() -> str:
        return standings.times(
            {
                name: remembered(out / f"times-{name}.json", partial(standings.seconds, name, out))
                for name in cases.specs()
                if name.startswith(tuple(options.cases))
                and not name.startswith(("table-", "photo-", "sound-"))  # which the release refuses
            }
        )

    sections = {
        "field": lambda: field.table(run("field", field.play, field.specs())),
        "confidence": lambda: confidence.table(
            run("confidence", confidence.measure, confidence.names())
        ),
        "standings": lambda: standings.table(run("standings", standings.play, cases.specs())),
        "times": times,
        "relations": lambda: _plain(run("relations", relations.measure, relations.CASES)),
        "ranges": lambda: _plain(run("ranges", ranges.measure, ranges.CASES)),
        "ratings": lambda: _plain(run("ratings", ratings.measure, ratings.CASES)),
        "review": lambda: _reviews(run("review", review.measure, review.CASES)),
        "names": lambda: _plain(run("names", lambda _, seed: names.measure(seed), ["clinc"])),
        "circle": lambda: _plain(run("circle", circle.measure, ["centred", "anywhere"])),
        "boxes": lambda: _plain(run("boxes", boxes.measure, boxes.CASES)),
        "spans": lambda: "\n".join(
            _plain(found) for name in spans.CASES if (found := run("spans", spans.measure, [name]))
        ),
    }
    text = "\n".join(f"### {part}\n\n{sections[part]()}" for part in options.parts or PARTS)
    (out / "results.md").write_text(text, encoding="utf-8")
    print(text)


def _plain(results: Results) -> str:
    keys = list(next(iter(results.values()))[0])
    rows = [
        [name, *(listed(run[key] for run in runs) for key in keys)]
        for name, runs in results.items()
    ]
    return markdown(["case", *keys], rows)


def _reviews(results: Results) -> str:
    rows = []
    for name, runs in results.items():
        for count in runs[0]:
            chosen, random = (
                np.array([run[count][arm] for run in runs]) for arm in ("chosen", "random")
            )
            held = [each for run in runs for each in run[count]["held"]]
            figures = map(listed, (chosen[:, 0], random[:, 0], chosen[:, 1]))
            rows.append([name, count, *figures, f"{sum(held)} of {len(held)}" if held else ""])
    header = ["case", "answers", "accuracy, chosen", "random", "miscalibration", "interval holds"]
    return markdown(header, rows)


if __name__ == "__main__":
    main()
