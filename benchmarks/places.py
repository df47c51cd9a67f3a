"""Where the quality benchmarks find public data and leave their results."""

import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


def data_folder() -> Path:
    folder = Path(os.environ.get("LABELSPACE_TEST_DATA") or ROOT.parent / "shared" / "data")
    if not folder.is_dir():
        raise SystemExit(
            f"{folder} does not exist. Put the public data there, as docs/benchmarks.md describes, "
            "or name its folder in LABELSPACE_TEST_DATA."
        )
    return folder


def remembered(path: Path, measure: Callable[[], Any]) -> Any:
    """A result is kept once measured, so that an interrupted run goes on where it stopped."""
    if not path.exists():
        result = measure()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(result, default=float))
        print(f"measured {path.stem}", flush=True)
    return json.loads(path.read_text())


def listed(values: Iterable[float], digits: int = 3) -> str:
    """One cell of a table, with a figure for each seed."""
    return ", ".join(f"{value:.{digits}f}" for value in values)


def markdown(header: list[str], rows: list[list[Any]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines) + "\n"
