"""python -m benchmarks.emotions"""

import argparse
from functools import partial
from pathlib import Path

from benchmarks.emotions import held_out, small, tables, whole
from benchmarks.emotions.corpora import CORPORA
from benchmarks.places import ROOT, remembered


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure labelspace on four emotion corpora.")
    parser.add_argument(
        "--out", type=Path, default=ROOT / "out/emotions", help="delete it to start afresh"
    )
    parser.add_argument("--frozen-only", action="store_true", help="leave out the tuned backbone")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    options = parser.parse_args()
    out, seeds = options.out, options.seeds
    wholes = [remembered(out / f"all-seed{s}.json", partial(whole.measure, out, s)) for s in seeds]
    plain = remembered(out / "plain.json", partial(whole.plain_scores, out, seeds[0]))
    left_out = {name: [held_out.measure(out, name, s) for s in seeds] for name in CORPORA}
    few = [remembered(out / f"small-seed{s}.json", partial(small.measure, s)) for s in seeds]
    tuned = None
    if not options.frozen_only:
        tuned = remembered(out / "tuned.json", partial(whole.measure_tuned, out, seeds[0]))
    sections = {
        "Ratings": tables.ratings(wholes, tuned),
        "Labels": tables.labels(wholes, plain),
        "Crosswalks": tables.crosswalks(wholes, tuned),
        "Few rows": tables.few_rows(few),
        "Registration": tables.registration(left_out),
        "Merging": tables.merging(left_out),
    }
    text = "\n".join(f"### {title}\n\n{table}" for title, table in sections.items())
    (out / "results.md").write_text(text, encoding="utf-8")
    print(text)


if __name__ == "__main__":
    main()
