"""Pictures dealt into two detection datasets, whose class names are hidden."""

import json
import tempfile
import warnings
import zipfile
from functools import cache
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
import supervision
from PIL import Image

import labelspace
from benchmarks.league import cases
from benchmarks.places import data_folder

_RANKS = {"pawn": "pawn", "knight": "minor", "bishop": "minor", "rook": "major"}
_RANKS |= {"queen": "royal", "king": "royal"}
# The data, and each side's label for a true class. An empty one is left unmarked.
CASES = {
    "chess-piece-colour": ("chess", lambda c: c.split("-")[1], lambda c: c.split("-")[0]),
    "chess-fine-lumped": ("chess", lambda c: c, lambda c: _RANKS[c.split("-")[1]]),
    "blood-fine-lumped": ("bccd", lambda c: c, lambda c: "red" if c == "RBC" else "other"),
    "blood-no-platelets": ("bccd", lambda c: c, lambda c: c * (c != "Platelets")),
    "blood-no-red": ("bccd", lambda c: c, lambda c: c * (c != "RBC")),
}


@cache
def boxes(name: str) -> pd.DataFrame:
    """Every box as supervision reads it, with its picture and a file of its crop."""
    folder = cases.script("cases").CACHE / name
    if not folder.exists():
        zipfile.ZipFile(data_folder() / "regions" / f"{name}.zip").extractall(folder)
    read, root = supervision.DetectionDataset, folder / name.replace("bccd", "BCCD")
    if name == "bccd":
        parts = [read.from_pascal_voc(f"{root}/JPEGImages", f"{root}/Annotations")]
    else:
        places = (f"{root}/{split}" for split in ("train", "valid", "test"))
        parts = [
            read.from_yolo(f"{at}/images", f"{at}/labels", f"{root}/data.yaml") for at in places
        ]
    rows = []
    for part in parts:
        for picture in sorted(part.image_paths):
            found = part.annotations[picture]
            for (x, y, right, bottom), code in zip(
                found.xyxy.tolist(), found.class_id, strict=True
            ):
                if not (crop := folder / f"{len(rows)}.png").exists():
                    Image.open(picture).crop((x, y, right, bottom)).save(crop)
                box = [x, y, right - x, bottom - y]
                rows.append(
                    {"picture": picture, "box": box, "true": part.classes[code], "file": crop}
                )
    frame = pd.DataFrame(rows).astype({"file": str})
    return frame[(frame.true != "bishop") & frame.box.map(lambda box: min(box[2:]) > 1)]


def write_coco(rows: pd.DataFrame, labels: pd.Series, path: Path) -> None:
    pictures, names = {p: at for at, p in enumerate(rows.picture.unique())}, sorted(set(labels))
    whole = {
        "images": [{"id": at, "file_name": picture} for picture, at in pictures.items()],
        "categories": [{"id": at, "name": name} for at, name in enumerate(names)],
        "annotations": [
            {"image_id": pictures[picture], "category_id": names.index(label), "bbox": box}
            for picture, box, label in zip(rows.picture, rows.box, labels, strict=True)
        ],
    }
    path.write_text(json.dumps(whole))


def hidden(labels: pd.Series, rng: np.random.Generator) -> dict[str, str]:
    """A name for each that says nothing, not even by its order."""
    names = sorted(set(labels) - {""})
    return {name: "".join(rng.choice(list("bcdfghjklmnpqrstvwxz"), 6)) for name in names} | {"": ""}


def measure(name: str, seed: int) -> dict[str, float]:
    data, *namers = CASES[name]
    rows, rng = boxes(data).reset_index(drop=True), np.random.default_rng(seed)
    for side, namer in zip("ab", namers, strict=True):
        rows[side] = (own := rows.true.map(namer)).map(hidden(own, rng))
    pictures = rng.permutation(rows.picture.unique().tolist())
    in_a = rows.picture.isin(pictures[::2])
    sides = {"a": rows[in_a], "b": rows[~in_a & (rows.b != "")]}
    case: Any = cases.script("cases").Case("image", False, ["file"], sides, rows[:0])
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        datasets = []
        for side, own in sides.items():
            write_coco(own, own[side], path := Path(folder, f"{side}.json"))
            datasets.append({"name": side, "path": path, "labels": {"y": "label"}})
        space = labelspace.fit(
            {"modality": "boxes", "datasets": datasets}, seed=seed, progress=False
        )
        right = [cases.translated(space, case, *way).right.mean() for way in cases.WAYS]
    rivals = cases.script("rivals")
    crops = rivals.embed("image", list(rows.file))
    with mock.patch.object(
        rivals, "inputs", lambda _: [crops[own.index] for own in sides.values()]
    ):
        return {"labelspace": np.mean(right), **rivals.score(case)}
