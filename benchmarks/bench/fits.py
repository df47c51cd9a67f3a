"""How long a fit takes, beside a smaller one or the backbone's own work, and how much it holds."""

import json
import tempfile
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.bench import growth
from benchmarks.bench.timing import Row, fresh_cache, row, seconds
from benchmarks.league.boxes import boxes as read_boxes
from benchmarks.league.boxes import write_coco
from benchmarks.places import data_folder
from benchmarks.streaming.runs import run
from labelspace.space.loaded import FrozenSpace
from labelspace.space.runtime.graphs import Graph
from labelspace.space.runtime.preparation import Preparer

# The table, its sample's column and its modality, and how many of its rows are fitted.
_REFITTED = {
    "texts": ("trec.csv", "text", "text", 5000),
    "photographs": ("trashnet.zip", "file", "image", 1200),
    "sounds": ("esc10.zip", "file", "audio", 380),
}


@contextmanager
def _scratch(out: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=out) as folder:
        yield Path(folder)


def _project(folder: Path, modality: str, paths: list[Path], **reader: str) -> Path:
    datasets = [{"name": p.stem, "path": str(p), "labels": {"y": "label"}, **reader} for p in paths]
    (path := folder / "project.yaml").write_text(
        json.dumps({"name": "timed", "modality": modality, "datasets": datasets})
    )
    return path


def _first_fit(folder: Path, project: Path, few: Path) -> tuple[float, dict[str, str]]:
    """With the backbone prepared by a fit of a `few` rows, and no embedding cached."""
    seconds(folder / "warm", "fit", few, **fresh_cache(folder / "warm-cache"))
    cache = fresh_cache(folder / "cache")
    return seconds(folder / "home", "fit", project, **cache), cache


def _space(folder: Path) -> FrozenSpace:
    (found,) = (folder / "home/spaces").iterdir()
    return FrozenSpace.load(found)


def _tables(folder: Path, sides: dict[str, pd.DataFrame]) -> list[Path]:
    folder.mkdir(exist_ok=True)
    for name, rows in sides.items():
        rows.to_csv(folder / f"{name}.csv", index=False)
    return [folder / f"{name}.csv" for name in sides]


def _projects(
    folder: Path, modality: str, sample: str, sides: dict[str, pd.DataFrame]
) -> Iterator[Path]:
    few = {name: rows.groupby("label").head(8)[:60] for name, rows in sides.items()}
    for place, own in ((folder, sides), (folder / "few", few)):
        yield _project(place, modality, _tables(place, own), sample=sample)


def twenty(out: Path) -> list[Row]:
    def fit(datasets: int) -> float:
        with _scratch(out) as folder:
            return seconds(
                folder / "home", "fit", growth.write_project(folder, 30_000, 10, datasets)
            )

    return [row("Fit 30,000 rows in twenty datasets", fit(20), "in two", fit(2), 1.5)]


def intents(out: Path) -> list[Row]:
    sides = {}
    for name, count in (("clinc", 150), ("hwu", 50)):
        rows = pd.read_csv(data_folder() / f"sources/{name}.csv")
        commonest = rows.label.value_counts().index[:count]
        sides[name] = rows[rows.label.isin(commonest)].groupby("label").head(15)
    with _scratch(out) as folder:
        whole, _ = _first_fit(folder, *_projects(folder, "text", "text", sides))
        space, began = _space(folder), time.perf_counter()
        Preparer(space.manifest.inputs, space.folder)(list(pd.concat(sides.values()).text))
        one_pass = time.perf_counter() - began
    return [row("Fit 200 labels of 15 texts", whole, "one pass of the backbone", one_pass, 2.5)]


def refits(out: Path) -> list[Row]:
    found = []
    for name, (file, sample, modality, count) in _REFITTED.items():
        with _scratch(out) as folder:
            if (table := data_folder() / "truth" / file).suffix == ".zip":
                zipfile.ZipFile(table).extractall(folder / "data")
                rows = pd.read_csv(folder / "data/tidy.csv")
                rows["file"] = f"{folder}/data/" + rows.file
            else:
                rows = pd.read_csv(table)
            rows = rows.sample(frac=1, random_state=0)
            count = min(count, len(rows) * 20 // 21)
            fine, coarse = (
                rows.assign(label=rows[c])[[sample, "label"]] for c in ("fine", "coarse")
            )
            sides = {"a": fine[: count // 2], "b": coarse[count // 2 : count]}
            first, cache = _first_fit(folder, *_projects(folder, modality, sample, sides))
            (more,) = _tables(folder, {"more": fine[count : count + count // 20]})
            seconds(folder / "home", "dataset", "append", "a", more, **cache)
            again = seconds(folder / "home", "space", "refit", "timed", **cache)
        found.append(
            row(f"Fit {count:,} {name} again, with 5% more", again, "at first", first, 1 / 3)
        )
    return found


def memory(out: Path) -> list[Row]:
    with _scratch(out) as folder:
        done = run(folder / "home", "fit", growth.write_project(folder, 1_000_000, 10, 2))
    done.reply()
    return [
        row(
            f"Fit a million rows, in {done.seconds:.0f} s",
            done.megabytes / 1000,
            "the limit",
            2,
            1,
            "GB",
        )
    ]


def boxes(out: Path) -> list[Row]:
    """The blood cells, and chess pieces to make up 5,000."""
    every = pd.concat([read_boxes("bccd"), read_boxes("chess").assign(true="piece")])[:5000]

    def project(folder: Path, rows: pd.DataFrame) -> Path:
        in_a, paths = rows.picture.isin(rows.picture.unique()[::2]), []
        folder.mkdir(exist_ok=True)
        for name, own in (("a", rows[in_a]), ("b", rows[~in_a])):
            paths.append(folder / f"{name}.json")
            write_coco(own, own.true + name, paths[-1])
        return _project(folder, "boxes", paths)

    def merge(home: Path, cache: dict[str, str]) -> tuple[float, float]:
        done = run(
            home, "merge", "timed", "--to", "a", "--samples", "-o", f"{home}-merged", **cache
        )
        done.reply()
        return done.seconds, done.megabytes

    with _scratch(out) as folder:
        fit, cache = _first_fit(
            folder, project(folder, every), project(folder / "few", every[:500])
        )
        merged, most = merge(folder / "home", cache)
        _, fewer = merge(folder / "warm", {"LABELSPACE_CACHE": str(folder / "warm-cache")})
        bare = _crop_and_embed(_space(folder), every)
    return [
        row("Fit and merge 5,000 boxes", fit + merged, "cropping and embedding them", bare, 1.5),
        row("Merge 5,000 boxes", most, "500 boxes", fewer, 1.5, "MB"),
    ]


def _crop_and_embed(space: FrozenSpace, rows: pd.DataFrame) -> float:
    graph, began = Graph(space.folder / "backbone.onnx"), time.perf_counter()
    side = space.manifest.inputs.backbone.side
    for picture, own in rows.groupby("picture"):
        image = Image.open(picture).convert("RGB")
        crops = [image.crop((x, y, x + w, y + h)).resize((side, side)) for x, y, w, h in own.box]
        graph(pixels=np.stack(crops))
    return time.perf_counter() - began


MEASURES = {each.__name__: each for each in (twenty, intents, refits, memory, boxes)}
