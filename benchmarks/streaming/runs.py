"""Run the command line as a user would, and measure it."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass

# A child's peak memory starts from its parent's, so a small process of its own starts each run.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[1:])
used = resource.getrusage(resource.RUSAGE_CHILDREN)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(f"\\n{code} {time.perf_counter() - start} {used.ru_utime + used.ru_stime} {peak}", end="")
"""


@dataclass
class Run:
    code: int
    seconds: float
    processor_seconds: float
    megabytes: float  # peak resident memory
    output: str
    errors: str

    def reply(self):
        if self.code:
            raise RuntimeError(self.errors)
        return json.loads(self.output)

    def __str__(self):
        busy = f"{self.processor_seconds:.1f} s of processor"
        return f"{self.seconds:.1f} s ({busy}), {self.megabytes:.0f} MB"


def run(home, *arguments, **variables):
    command = [sys.executable, "-m", "labelspace_service", *map(str, arguments), "--json"]
    done = subprocess.run(
        [sys.executable, "-S", "-c", _LAUNCHER, *command],
        env=os.environ | {"LABELSPACE_HOME": str(home), "LABELSPACE_DATABASE_URL": ""} | variables,
        capture_output=True,
        text=True,
        check=True,
    )
    output, _, figures = done.stdout.rpartition("\n")
    code, seconds, busy, peak = figures.split()
    return Run(int(code), float(seconds), float(busy), int(peak) / 1e6, output, done.stderr)
