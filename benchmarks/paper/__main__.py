"""python -m benchmarks.paper"""

import argparse
from pathlib import Path

from benchmarks.paper import figures, plan, tables
from benchmarks.places import ROOT


def main() -> None:
    parser = argparse.ArgumentParser(description="Rerun the paper's experiments, and harder ones.")
    parser.add_argument(
        "--out", type=Path, default=ROOT / "out/paper", help="delete it to start afresh"
    )
    parser.add_argument("--figures", type=Path, default=ROOT / "docs/images", help="where they go")
    options = parser.parse_args()
    results = {run: run.result(options.out) for run in plan.RUNS}
    figures.draw_all(results, options.out, options.figures)
    text = tables.everything(results)
    (options.out / "results.md").write_text(text, encoding="utf-8")
    print(text)


if __name__ == "__main__":
    main()
