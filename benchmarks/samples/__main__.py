"""python -m benchmarks.samples [example] [training] [relabelling]: all three by default."""

import sys
import tempfile
from pathlib import Path

from benchmarks.samples import example, relabelling, training

PARTS = {"example": example, "training": training, "relabelling": relabelling}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory(prefix="labelspace-") as scratch:
            print(PARTS[name].measure(Path(scratch)), flush=True)
