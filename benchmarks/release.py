"""The last release's source, taken from the history, so that it can be timed beside today's."""

import os
import subprocess
import tarfile
from pathlib import Path

from benchmarks.places import ROOT

RELEASE = "837c700"


def versions(out: Path) -> dict[str, dict[str, str]]:
    """The environment variables under which `labelspace` is each version, with its own cache."""
    if not (released := out / "release").exists():
        command = ["git", "-C", ROOT, "archive", RELEASE, "model", "service", "migrations"]
        with (
            subprocess.Popen(command, stdout=subprocess.PIPE) as git,
            tarfile.open(fileobj=git.stdout, mode="r|") as archive,
        ):
            archive.extractall(released, filter="data")
    return {
        version: {
            "PYTHONPATH": os.pathsep.join(str(source / part) for part in ("model", "service")),
            "LABELSPACE_CACHE": str(out / f"cache-{version}"),
        }
        for version, source in (("release", released), ("now", ROOT))
    }
