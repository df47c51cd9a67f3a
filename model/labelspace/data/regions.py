"""Whether a folder or a table is a dataset of boxes or of spans."""

from collections.abc import Callable

from labelspace.config.reader_options import ReaderOptions
from labelspace.errors import InputError
from labelspace.formats.base import File, Folder
from labelspace.formats.columns import LABEL_NAMES, column_key, column_keys, split_in
from labelspace.formats.regions.coco import is_coco
from labelspace.formats.regions.conll import is_conll
from labelspace.formats.regions.rows import BOX_FORMATS, MENTION, box_rows, span_rows
from labelspace.formats.regions.span_records import SpanColumns
from labelspace.formats.regions.voc import read_voc
from labelspace.formats.regions.yolo import read_yolo
from labelspace.formats.registry import formats
from labelspace.formats.table import Table
from labelspace.modalities import modality_named

FOLDER_FORMATS = {"yolo": read_yolo, "voc": read_voc}
_MOST_TRIED = 50  # JSON files


def region_tables(folder: Folder) -> list[Table]:
    """None, unless the folder is in a format of regions."""
    name, stated = folder.name, folder.options.format

    def holding(test: Callable[[File], bool], *suffixes: str) -> list[str]:
        files = folder.ending_in(*suffixes)
        if not any(test(folder.file(file)) for file in files[:_MOST_TRIED]):
            return []
        return [file for file in files if test(folder.file(file))]

    files: list[str] = []
    if stated in (None, "coco"):
        files = holding(is_coco, ".json")
        files = [file for file in files if "instances" in file] or files  # not its keypoints again
    for format, read_folder in FOLDER_FORMATS.items():
        if stated in (None, format) and not files:
            if table := read_folder(folder):
                table.folder = folder.root
                return [table]
            if stated:
                raise InputError(f"{name} has no {format.upper()} annotations. Check the folder.")
    if stated in (None, "conll") and not files:
        files = folder.ending_in(*formats()["conll"].suffixes)
        files = files or holding(is_conll, ".txt", ".tsv", ".train", ".testa", ".testb")
    places = {"/".join(p for p in file.split("/")[:-1] if not split_in(p)) for file in files}
    if len(places) > 1:
        shown = ", ".join(sorted(f"{place or '.'}/" for place in places)[:6])
        raise InputError(f"{name} holds several datasets, in {shown}. Name the one that is meant.")
    tables = [table for file in files for table in folder.read(file)]
    for table in tables:
        table.split = next(filter(None, map(_split_of, reversed(table.name.split("/")))), None)
    return tables


def _split_of(part: str) -> str | None:
    """CoNLL-2003 has names of its own."""
    own = {"testa": "dev", "testb": "test"}
    return next((split for word, split in own.items() if word in part), None) or split_in(part)


def as_regions(table: Table, modality: str | None, options: ReaderOptions) -> Table:
    """With a row for each region, if it has any. A text that is labelled as a whole stays one."""
    if table.detected["format"] in BOX_FORMATS:
        return box_rows(table)
    is_conll = table.detected["format"] == "conll"
    unstated = options.sample in (None, MENTION, [MENTION])
    may_be = modality_named(modality).has_spans if modality else unstated
    if not (is_conll or may_be):
        return table
    if columns := SpanColumns.find(table):
        own = {column_key(name) for name in table.schema.names if name != columns.spans}
        named = column_keys(options.named_columns()) - {MENTION}
        if is_conll or modality or not own & (named or {*LABEL_NAMES}):
            return span_rows(table, columns)
    return table
