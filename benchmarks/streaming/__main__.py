"""python -m benchmarks.streaming [vectors] [images] [dsprites] [limits]"""

import argparse
from pathlib import Path

from benchmarks.streaming import refusals, scaling
from benchmarks.streaming.inputs import Inputs

BENCHMARKS = {
    "vectors": scaling.measure_vectors,
    "images": scaling.measure_images,
    "dsprites": scaling.measure_dsprites,
    "limits": refusals.measure,
}


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("names", nargs="*", default=list(BENCHMARKS))
    parser.add_argument("--out", type=Path, default=Path("out/streaming"), help="Kept inputs")
    arguments = parser.parse_args()
    inputs, missed = Inputs(arguments.out.resolve()), False
    for name in arguments.names:
        print(f"\n{name}", flush=True)
        for target in BENCHMARKS[name](inputs):
            print(target, flush=True)
            missed |= not target.met
    raise SystemExit(missed)


if __name__ == "__main__":
    main()
