"""Pascal VOC: an XML file for each picture. Pixels count from 1, and a box includes both ends."""

import json
import re
from pathlib import PurePosixPath
from typing import Any
from xml.etree import ElementTree

from labelspace.config.text_files import read_bytes
from labelspace.errors import InputError
from labelspace.extras import require
from labelspace.formats.base import Folder
from labelspace.formats.regions.documents import (
    Annotation,
    Document,
    DocumentWriter,
    numbers,
    picture_table,
)
from labelspace.formats.regions.pictures import Pairs
from labelspace.formats.table import Table

_CORNERS = "xmin", "ymin", "xmax", "ymax"
_OWN_TAGS = "folder", "filename", "path", "size", "object"  # which a writer makes anew
_TAG = re.compile(r"[A-Za-z_][A-Za-z\d_.-]*")
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def read_voc(folder: Folder) -> Table | None:
    """None unless the folder is one."""
    root, files = folder.root, folder.ending_in(".xml")
    starts = (folder.file(file).start.replace(b"\0", b"") for file in files[:20])
    if not any(re.search(rb"<annotation[\s>]", start) for start in starts):
        return None
    require("formats", "Pascal VOC", "defusedxml")
    pairs, documents = Pairs(folder), []
    for file in files:
        try:
            document = _document(read_bytes(root / file))
        except InputError as error:
            document = Document(file, problem=str(error))
        # Files are often renamed in pairs, while the name inside stays.
        picture = pairs.picture(file) or pairs.picture(document.name)
        document.name, document.file = picture or document.name or file, file
        document.split = pairs.split(document.name)
        documents.append(document)
    table = picture_table(folder.name, "voc", documents, [])
    table.files = [root / file for file in (*files, *pairs.lists)]
    return table


def _document(content: bytes) -> Document:
    from defusedxml.ElementTree import fromstring

    try:
        root = fromstring(content)
        fields = _value(root)
    except (ElementTree.ParseError, ValueError, LookupError, RecursionError) as error:
        raise InputError(f"the XML cannot be read ({error}). Save it again, as UTF-8") from None
    if root.tag != "annotation" or not isinstance(fields, dict):
        raise InputError("the XML is no Pascal VOC annotation")
    stated = numbers([root.findtext(f"size/{side}") for side in ("width", "height")]) or [0, 0]
    kept = {key: item for key, item in fields.items() if key not in _OWN_TAGS}
    boxes = list(map(_annotation, root.findall("object")))
    return Document((root.findtext("filename") or "").strip(), boxes, kept, (stated[0], stated[1]))


def _annotation(element: ElementTree.Element) -> Annotation:
    corners = numbers([element.findtext(f"bndbox/{corner}") for corner in _CORNERS])
    if corners is None:
        return Annotation("", [], problem="its `bndbox` is not four numbers")
    left, top, right, bottom = corners
    fields = {key: item for key, item in _value(element).items() if key not in ("name", "bndbox")}
    fields |= {key: int(item) for key, item in fields.items() if item in ("0", "1")}
    ignored = bool(fields.get("ignore"))
    label = "" if ignored else (element.findtext("name") or "").strip()
    box = [left - 1, top - 1, right - left + 1, bottom - top + 1]
    clicked = left == right and top == bottom  # what a stray click leaves in a labelling tool
    return Annotation(label, [*box[:2], 0, 0] if clicked else box, fields, ignored)


def _value(element: ElementTree.Element) -> Any:
    if not len(element):
        return (element.text or "").strip()
    found: dict[str, list[Any]] = {}
    for child in element:
        found.setdefault(child.tag, []).append(_value(child))
    return {tag: items if items[1:] else items[0] for tag, items in found.items()}


class VocWriter(DocumentWriter):
    marks_ignored = "`difficult` and `ignore` are 1"
    loader = 'supervision.DetectionDataset.from_pascal_voc("JPEGImages", "Annotations")'

    def write(self, split: str, document: Document, picture: bytes) -> None:
        self.path("JPEGImages", document.name).write_bytes(picture)
        stem, (width, height) = PurePosixPath(document.name).stem, map(round, document.size)
        objects = []
        for each in document.annotations:
            x, y, across, down = each.place
            left, top = round(x) + 1, round(y) + 1
            corners = left, top, max(left, round(x + across)), max(top, round(y + down))
            usual = {"name": each.label, "pose": "Unspecified", "truncated": 0, "difficult": 0}
            ours = {"name": each.label, "bndbox": dict(zip(_CORNERS, corners, strict=True))}
            objects.append(usual | each.fields | ours | ({"difficult": 1} if each.ignored else {}))
        size = {"width": width, "height": height, "depth": 3}
        named = {"folder": "JPEGImages", "filename": document.name, "size": size}
        root = _element("annotation", named | document.fields | named | {"object": objects})
        ElementTree.indent(root)
        ElementTree.ElementTree(root).write(self.path("Annotations", f"{stem}.xml"), "utf-8")
        listing = f"{split.replace('validation', 'val')}.txt"
        self.append(f"ImageSets/Main/{listing}", f"{stem}\n")


def _element(tag: str, value: Any) -> ElementTree.Element:
    """A list of objects is a repeated element. Any other list, such as a mask, is JSON."""
    element = ElementTree.Element(tag)
    if isinstance(value, dict):
        for key, item in value.items():
            repeated = isinstance(item, list) and all(isinstance(each, dict) for each in item)
            name = key if _TAG.fullmatch(key) else "_" + re.sub(r"[^A-Za-z\d]", "_", key)
            element.extend(_element(name, each) for each in (item if repeated else [item]))
    else:
        element.text = _NOT_XML.sub(" ", value) if isinstance(value, str) else json.dumps(value)
    return element
