"""The formats of regions that are one file. YOLO and VOC are folders: see `formats/regions`."""

from labelspace.formats.base import Format
from labelspace.formats.regions.coco import is_coco, read_coco
from labelspace.formats.regions.conll import is_conll, read_conll

_CONLL = ".conll", ".conll.txt", ".iob", ".iob2", ".bio", ".bioes"

FORMATS = [Format("coco", (), read_coco, is_coco), Format("conll", _CONLL, read_conll, is_conll)]
