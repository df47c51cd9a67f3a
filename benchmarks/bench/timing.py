"""One row of the table: a figure beside its peer's, from the same run."""

from collections.abc import Callable
from pathlib import Path
from statistics import median

from benchmarks.streaming.runs import run

Row = list[str]
HEADER = ["work", "figure", "beside", "its figure", "ratio", "target", "met"]


def row(work: str, ours: float, peer: str, theirs: float, most: float, unit: str = "s") -> Row:
    ratio = ours / theirs
    figures = f"{ours:.2f} {unit}", peer, f"{theirs:.2f} {unit}", f"{ratio:.2f}", f"{most:.2f}"
    return [work, *figures, "yes" if ratio <= most else "**no**"]


def in_turns(*works: Callable[[], float], rounds: int = 2) -> list[float]:
    return list(map(median, zip(*([work() for work in works] for _ in range(rounds)), strict=True)))


def seconds(home: Path, *arguments: object, **variables: str) -> float:
    done = run(home, *arguments, **variables)
    done.reply()
    return done.seconds


def fresh_cache(folder: Path) -> dict[str, str]:
    """The variables for a cache that shares the user's prepared backbones, and has no embedding."""
    from labelspace.space.runtime.embedding_cache import cache_folder

    (backbones := cache_folder() / "backbones").mkdir(parents=True, exist_ok=True)
    folder.mkdir()
    (folder / "backbones").symlink_to(backbones)
    return {"LABELSPACE_CACHE": str(folder)}
