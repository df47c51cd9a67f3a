"""python -m benchmarks.bench"""

import argparse
from functools import partial
from pathlib import Path

from benchmarks.bench import fits, growth, timing, waits
from benchmarks.places import ROOT, markdown, remembered

MEASURES = fits.MEASURES | waits.MEASURES
PARTS = *MEASURES, *growth.SERIES


def main() -> None:
    parser = argparse.ArgumentParser(description="Time what users wait for, and how it grows.")
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; all, if none is given")
    parser.add_argument(
        "--out", type=Path, default=ROOT / "out/bench", help="delete it to start afresh"
    )
    options = parser.parse_args()
    out, parts = options.out.absolute(), options.parts or PARTS
    out.mkdir(parents=True, exist_ok=True)
    ratios = [
        row
        for name, measure in MEASURES.items()
        if name in parts
        for row in remembered(out / f"{name}.json", partial(measure, out))
    ]
    sizes = [
        remembered(out / f"{name}-{size[name]}.json", partial(growth.measure, out, **size))
        for name, series in growth.SERIES.items()
        if name in parts
        for size in series
    ]
    text = "\n".join(
        [
            markdown(timing.HEADER, ratios),
            markdown(growth.HEADER, sizes),
        ]
    )
    (out / "results.md").write_text(text, encoding="utf-8")
    print(text)


if __name__ == "__main__":
    main()
