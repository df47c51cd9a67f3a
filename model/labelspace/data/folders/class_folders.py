"""Files whose folders give their labels and splits: `class/a.png`, `train/class/a.png`."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import pyarrow as pa

from labelspace.config.spelling import natural_key
from labelspace.formats.columns import is_split, split_in, split_name
from labelspace.formats.table import Table, in_slices

Folders = tuple[str, ...]
_PLAIN = {"images", "imgs", "unlabelled", "unlabeled"}  # never a class


def read_class_folders(root: Path, name: str, files: Iterable[str], kind: str) -> Table:
    """`files` are paths below `root`, and `kind` is the noun for one of them."""
    by_folder: dict[str, list[str]] = defaultdict(list)
    for file in files:
        folder, _, own = file.rpartition("/")
        by_folder[folder].append(own)
    paths = {folder: tuple(filter(None, folder.split("/"))) for folder in by_folder}
    wrapper = _wrapper(list(paths.values()))
    paths = {folder: parts[len(wrapper) :] for folder, parts in paths.items()}
    splits, classes = _splits_and_classes(paths)
    pieces = []
    for folder in sorted(by_folder, key=lambda folder: (natural_key(folder), folder)):
        prefix = "".join(f"{part}/" for part in paths[folder])
        names = sorted(by_folder.pop(folder))  # Arrow keeps them in less room
        names.sort(key=natural_key)
        label = "".join(classes[folder][:1]).encode(errors="replace").decode()
        columns = {
            "file": pa.array([(prefix + n).encode(errors="replace") for n in names], pa.string()),
            "label": pa.repeat(label, len(names)),
        }
        if any(splits.values()):
            columns["split"] = pa.repeat(splits[folder] or "", len(names))
        pieces.append(pa.table(columns))
    whole = pa.concat_tables(pieces)
    chunks = partial(in_slices, lambda rows: whole[rows], whole.num_rows, {})
    labelled = any(classes.values())
    layout = "split/" * any(splits.values()) + "class/" * labelled + kind
    detected = {"format": "folder", "layout": layout}
    if wrapper:
        detected["inside"] = "/".join(wrapper)
    table = Table(name, whole.schema, chunks, detected, rows=whole.num_rows)
    table.folder = root.joinpath(*wrapper)
    table.sample = table.id = "file"
    table.label_columns = ["label"] * labelled
    if labelled and (bare := [folder or "." for folder in classes if not classes[folder]]):
        table.warn(f"the {kind}s directly in {', '.join(bare[:5])} have no label.")
    if deep := [folder for folder in classes if len(classes[folder]) > 1]:
        table.warn(f"{deep[0]} is nested; its label is the outer folder, {classes[deep[0]][0]!r}.")
    return table


def folder_count(files: Iterable[str]) -> int:
    return len({file.rpartition("/")[0] for file in files})


def _wrapper(paths: list[Folders]) -> Folders:
    """The folders around everything, which say nothing."""
    depth = 0
    while len({parts[depth : depth + 1] for parts in paths}) == 1:
        if len(paths[0]) == depth or is_split(paths[0][depth]):
            break
        if len(paths) == 1 and len(paths[0]) == depth + 1:  # the only class
            break
        depth += 1
    return paths[0][:depth]


def _splits_and_classes(
    paths: dict[str, Folders],
) -> tuple[dict[str, str | None], dict[str, Folders]]:
    # `seg_train` beside `seg_test` is a split; `toy train` among other classes is not.
    outer = {parts[0] for parts in paths.values() if len(parts) > 1}
    loosely = len(set(map(split_in, outer)) - {None}) > 1
    splits: dict[str, str | None] = {}
    classes: dict[str, Folders] = {}
    for folder, parts in paths.items():
        split = split_in(parts[0]) if loosely and parts else None
        if split:
            parts = parts[2:] if len(parts) > 2 and parts[1] == parts[0] else parts[1:]
        elif named := [at for at, part in enumerate(parts) if is_split(part)]:
            split, parts = split_name(parts[named[0]]), parts[: named[0]] + parts[named[0] + 1 :]
        splits[folder] = split
        classes[folder] = tuple(part for part in parts if part.lower() not in _PLAIN)
    while len({parts[0] for parts in classes.values() if parts}) == 1:
        if not any(len(parts) > 1 for parts in classes.values()):
            break
        classes = {folder: parts[1:] for folder, parts in classes.items()}
    return splits, classes
