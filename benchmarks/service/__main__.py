"""python -m benchmarks.service [requests] [texts] [footprint] [images]"""

import argparse
import json
import os
import tempfile
from pathlib import Path

from benchmarks.service import footprint, relabelling, requests
from benchmarks.service.inputs import Inputs
from tests.service.harness import COMMAND, Site

BENCHMARKS = {
    "requests": requests.measure,
    "texts": requests.measure_texts,
    "footprint": footprint.measure,
    "images": relabelling.measure_images,
}


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("names", nargs="*", default=list(BENCHMARKS))
    parser.add_argument("--out", type=Path, default=Path("out/service"), help="Inputs, results")
    parser.add_argument("--rounds", type=int, default=3, help="Figures are medians over these")
    arguments = parser.parse_args()
    inputs, missed = Inputs(arguments.out.resolve()), False
    for name in arguments.names:
        print(f"\n{name}, on {len(os.sched_getaffinity(0))} cores", flush=True)
        with (
            tempfile.TemporaryDirectory(dir=inputs.folder) as folder,
            Site(Path(folder), command=COMMAND) as site,
        ):
            targets = BENCHMARKS[name](site, inputs, arguments.rounds)
        for target in targets:
            print(target, flush=True)
            missed |= not target.met
        (inputs.folder / f"{name}.json").write_text(json.dumps([vars(each) for each in targets]))
    raise SystemExit(missed)


if __name__ == "__main__":
    main()
