"""The formats that a dataset of regions can be written in."""

from typing import Literal

from labelspace.formats.regions.coco import CocoWriter
from labelspace.formats.regions.conll import ConllWriter
from labelspace.formats.regions.documents import DocumentWriter
from labelspace.formats.regions.span_records import SpanWriter
from labelspace.formats.regions.voc import VocWriter
from labelspace.formats.regions.yolo import YoloWriter

RegionFormat = Literal["coco", "yolo", "voc", "conll", "jsonl"]
# By kind of region. Its first can hold all that the others can.
WRITERS: dict[str, dict[str, type[DocumentWriter]]] = {
    "boxes": {"coco": CocoWriter, "yolo": YoloWriter, "voc": VocWriter},
    "spans": {"jsonl": SpanWriter, "conll": ConllWriter},
}
