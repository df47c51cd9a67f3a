"""COCO: one JSON file of pictures, annotations and categories, for each split."""

import json
import mmap
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

from labelspace.errors import InputError
from labelspace.formats.base import File
from labelspace.formats.columns import as_text
from labelspace.formats.regions.documents import (
    Annotation,
    Document,
    DocumentWriter,
    numbers,
    picture_table,
)
from labelspace.formats.table import Table
from labelspace.limits import current_limits

_LISTS = "images", "annotations", "categories"
_START = re.compile(r'\s*\{\s*"(info|licenses|images|annotations|categories)"')


def is_coco(file: File) -> bool:
    text = file.start_as_text
    if not (_START.match(text) or (file.path.suffix.lower() == ".json" and text[:1] == "{")):
        return False
    with (
        file.path.open("rb") as opened,
        mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as m,
    ):
        return all(m.find(f'"{key}"'.encode()) >= 0 for key in (*_LISTS, "file_name"))


def read_coco(file: File) -> list[Table]:
    whole = _load(file)
    categories = {str(each.get("id")): each for each in whole["categories"]}
    for key, each in categories.items():
        each["name"] = as_text(each.get("name")) or key
    licences = {str(e.get("id")): e for e in whole.get("licenses") or () if isinstance(e, dict)}
    documents: dict[str, Document] = {}
    for image in whole["images"]:
        if (key := str(image.get("id"))) in documents:
            raise InputError(f"{file.name} has two pictures with the id {key}. Number them anew.")
        size = numbers([image.pop("width", 0), image.pop("height", 0)]) or [0, 0]
        if "license" in image:
            image["license"] = licences.get(str(image["license"]), image["license"])
        name = str(image.pop("file_name", ""))
        documents[key] = Document(name, [], image, (size[0], size[1]))
    for each in whole["annotations"]:
        if (key := str(each.pop("image_id", None))) not in documents:
            documents[key] = Document(f"image {key}", problem="no entry of `images` has this id")
        documents[key].annotations.append(_annotation(each, categories))
    classes = [each["name"] for each in categories.values()]
    return [picture_table(file.name, "coco", documents.values(), classes)]


def _load(file: File) -> Any:
    limits = current_limits()
    if (size := file.path.stat().st_size) > limits.coco_bytes:
        raise limits.exceeded("coco_bytes", f"{file.name} is read whole, and has {size:,} bytes")
    with file.open() as opened:
        text = opened.read()
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file.name} is not valid JSON ({error}). Export it again.") from None
    for key in _LISTS:
        items = whole.get(key) if isinstance(whole, dict) else None
        if not (isinstance(items, list) and all(isinstance(each, dict) for each in items)):
            raise InputError(
                f"{file.name} has no list of objects `{key}`, as COCO has. Export it again or, "
                "if it is a table, set `format` to json."
            )
    return whole


def _annotation(fields: dict[str, Any], categories: dict[str, Any]) -> Annotation:
    code, box = str(fields.pop("category_id", None)), numbers(fields.pop("bbox", None), 4)
    if code not in categories:
        return Annotation("", [], problem=f"no category has the id {code}")
    if box is None:
        return Annotation("", [], problem="its `bbox` is not four numbers")
    category = {key: item for key, item in categories[code].items() if key not in ("id", "name")}
    # The class of a region to ignore is only there because the format needs one.
    label = "" if fields.get("ignore") else categories[code]["name"]
    return Annotation(label, box, fields, bool(fields.get("iscrowd")), category=category)


class CocoWriter(DocumentWriter):
    marks_ignored = "`iscrowd` and `ignore` are 1"
    loader = 'pycocotools.coco.COCO("annotations/train.json")'

    def __init__(self, folder: Path, classes: Sequence[str]) -> None:
        super().__init__(folder, classes)
        self._lists: dict[str, tuple[IO[str], IO[str]]] = {}  # on disk until they are joined
        self._categories: dict[str, dict[str, Any]] = {}
        self._licences: list[dict[str, Any]] = []
        self._written = 0

    def write(self, split: str, document: Document, picture: bytes) -> None:
        self.path("images", split, document.name).write_bytes(picture)
        if split not in self._lists:
            self._lists[split] = self._scratch(), self._scratch()
        number, (width, height) = self.splits.total(), map(round, document.size)
        image = {"id": number, "file_name": document.name, "width": width, "height": height}
        if isinstance(licence := document.fields.get("license"), dict):
            self._licences += [licence] * (licence not in self._licences)
            image["license"] = self._licences.index(licence) + 1
        _append(self._lists[split][0], _beside(image, document.fields))
        for each in document.annotations:
            self._written += 1
            self._categories.setdefault(each.label, {}).update(each.category)
            ours = {
                "id": self._written,
                "image_id": number,
                "category_id": self.classes[each.label] + 1,
                "bbox": each.place,
                "iscrowd": int(each.ignored),
            }
            area = {"area": each.place[2] * each.place[3]}
            _append(self._lists[split][1], area | _beside(ours, each.fields))

    def _scratch(self) -> IO[str]:
        return self.enter_context(tempfile.TemporaryFile("w+", dir=self.folder))

    def finish(self) -> None:
        head = {
            "info": {},
            "licenses": [each | {"id": at} for at, each in enumerate(self._licences, 1)],
            "categories": [
                self._categories.get(name, {}) | {"id": at + 1, "name": name}
                for name, at in self.classes.items()
            ],
        }
        for split, lists in self._lists.items():
            with self.path("annotations", f"{split}.json").open("w") as file:
                file.write(json.dumps(head)[:-1])
                for key, items in zip(_LISTS, lists, strict=False):
                    file.write(f',\n"{key}": [')
                    items.seek(0)
                    shutil.copyfileobj(items, file)
                    file.write("]")
                file.write("}\n")


def _beside(ours: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any]:
    return theirs | ({"source_id": theirs["id"]} if "id" in theirs else {}) | ours


def _append(items: IO[str], item: dict[str, Any]) -> None:
    items.write("," * bool(items.tell()) + "\n" + json.dumps(item))
