"""YOLO: a text file for each picture, with a class id and a box in shares on each line."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from labelspace.config.documents import load_yaml
from labelspace.config.text_files import read_text
from labelspace.errors import InputError
from labelspace.formats.base import Folder
from labelspace.formats.regions.documents import (
    Annotation,
    Document,
    DocumentWriter,
    numbers,
    picture_table,
)
from labelspace.formats.regions.pictures import Pairs, shown_corners, shown_size
from labelspace.formats.table import Table, by_code

_LINE = re.compile(r"\s*\d+(\.0*)?([ \t]+-?[\d.,]+(e-?\d+)?){4}")
_NAMES = re.compile(r"(?i)(.*/)?((_?classes|labels)\.txt|[^/]*\.(names|labels))")
_POINTS = "kpt_shape", "flip_idx"
_REST = "yolo"  # the field for a line's keypoints or confidence


def read_yolo(folder: Folder) -> Table | None:
    """None unless the folder is one."""
    if not (texts := [file for file in folder.ending_in(".txt") if not _NAMES.fullmatch(file)]):
        return None
    root, pairs = folder.root, Pairs(folder)
    paired = {file: picture for file in texts if (picture := pairs.picture(file))}
    starts = filter(str.strip, (folder.file(file).start_as_text for file in paired))
    if not any(map(_LINE.match, islice(starts, 5))):
        return None
    source, classes, points = _classes(root, folder.others)
    folders = {_folder(file) for file in paired}
    unpaired = [f for f in texts if f not in paired and _folder(f) in folders - {""}]
    files = {picture: file for file, picture in paired.items()}
    twins = {picture: file for file, picture in paired.items() if files[picture] != file}
    for picture, file in twins.items():
        raise InputError(f"{file} and {files[picture]} both label {picture}. Move one away.")
    documents = []
    for picture in (*folder.pictures, *(file for file in unpaired if file not in pairs.lists)):
        file = files.get(picture, picture if picture in unpaired else "")
        size = shown_size(root / picture)[:2] if file != picture else (0, 0)
        document = Document(picture, size=size, split=pairs.split(picture), file=file)
        if file == picture:
            document.problem = "no picture has this file's name"
        for number, line in folder.file(file).lines() if file else ():
            if cells := line.lstrip("\ufeff").split():
                document.annotations.append(_annotation(cells, size, classes, points))
                document.annotations[-1].line = number
        documents.append(document)
    table = picture_table(folder.name, "yolo", documents, list(classes.values()))
    table.files = [root / file for file in (*paired, *unpaired, *pairs.lists, source) if file]
    if not classes:
        table.warn(
            "no data.yaml or classes.txt names the classes, so their ids are the labels. Put one "
            "in the folder, or give `label_names`."
        )
    return table


def _folder(file: str) -> str:
    return file.rpartition("/")[0]


def _classes(root: Path, files: Sequence[str]) -> tuple[str, dict[str, str], dict[str, Any]]:
    """The file that names them, their names by id, and what it says of keypoints."""
    for file in sorted(files, key=lambda each: (each.count("/"), "data." not in each)):
        stated = load_yaml(root / file) if file.lower().endswith((".yaml", ".yml")) else None
        if isinstance(stated, dict) and isinstance(names := stated.get("names"), list | dict):
            return file, by_code(names), {key: stated[key] for key in _POINTS if key in stated}
    for file in filter(_NAMES.fullmatch, files):
        lines = read_text(root / file).rstrip().splitlines()
        return file, by_code([line.strip() for line in lines]), {}
    return "", {}, {}


def _annotation(
    cells: list[str], size: tuple[int, int], classes: dict[str, str], points: dict[str, Any]
) -> Annotation:
    found = numbers(cells) or []
    is_outline = len(found) > 6 and not points
    if len(found) < 5 or (is_outline and not len(found) % 2):
        return Annotation("", [], problem="the line is not a class id and a box or an outline")
    if (code := f"{found[0]:g}") not in classes and (classes or not code.isdigit()):
        return Annotation("", [], problem=f"no class has the id {code}")
    # An unreadable picture has no size, and is rejected for that when it is opened.
    pixels = [round(share * (size[at % 2] or 1), 4) for at, share in enumerate(found[1:])]
    label = classes.get(code, code)
    if is_outline:
        left, top = min(pixels[::2]), min(pixels[1::2])
        box = [left, top, max(pixels[::2]) - left, max(pixels[1::2]) - top]
        return Annotation(label, box, {"segmentation": [pixels], _REST: None})
    x, y, width, height = pixels[:4]
    box = [round(x - width / 2, 4), round(y - height / 2, 4), width, height]
    return Annotation(label, box, {_REST: found[5:]} | points if found[5:] else {})


class YoloWriter(DocumentWriter):
    loader = 'ultralytics.YOLO("yolo11n.pt").train(data="data.yaml")'

    def __init__(self, folder: Path, classes: Sequence[str]) -> None:
        super().__init__(folder, classes)
        self._points: dict[str, Any] = {}

    def write(self, split: str, document: Document, picture: bytes) -> None:
        self.path("images", split, document.name).write_bytes(picture)
        lines, shown = [], shown_size(picture)
        for each in self.learnt_from(document):
            corners = shown_corners(each.place, document.size, shown)
            left, top, right, bottom = (min(max(share, 0), 1) for share in corners)
            cells = [(left + right) / 2, (top + bottom) / 2, right - left, bottom - top]
            outline = each.fields.get("segmentation")
            if outline and _REST in each.fields:
                cells = [pixel / document.size[at % 2] for at, pixel in enumerate(outline[0])]
            else:
                cells += each.fields.get(_REST) or []
                self._points |= {key: each.fields[key] for key in _POINTS if key in each.fields}
                self.lost["masks"] += bool(outline)
                self.lost["sets of keypoints"] += bool(each.fields.get("keypoints"))
            lines.append(" ".join([str(self.classes[each.label]), *(f"{c:.8g}" for c in cells)]))
        labels = self.path("labels", split, f"{PurePosixPath(document.name).stem}.txt")
        labels.write_text("".join(f"{line}\n" for line in lines))

    def finish(self) -> None:
        keys = {"train": "train", "validation": "val", "test": "test"}
        stated = {key: f"images/{split}" for split, key in keys.items() if split in self.splits}
        named = {"nc": len(self.classes), "names": list(self.classes)}
        text = yaml.safe_dump(stated | named | self._points, sort_keys=False, allow_unicode=True)
        self.path("data.yaml").write_text(text, "utf-8")
