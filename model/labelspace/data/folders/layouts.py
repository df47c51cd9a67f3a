"""Find the dataset in a folder: a corpus, tables, tables that list images, or class folders."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain

from labelspace.config.reader_options import ReaderOptions
from labelspace.config.spelling import natural_key
from labelspace.data.corpora.emotions import corpus_tables
from labelspace.data.folders.class_folders import folder_count, read_class_folders
from labelspace.data.folders.text_folders import are_samples, read_text_folders, sample_files
from labelspace.data.regions import region_tables
from labelspace.errors import InputError, LimitError
from labelspace.formats.base import Folder, Open
from labelspace.formats.columns import column_keys, innermost_split
from labelspace.formats.registry import format_by_name
from labelspace.formats.table import Table
from labelspace.formats.unsupported import unread_name
from labelspace.formats.walking import Walk
from labelspace.modalities import Modality, modality_named, modality_of_file
from labelspace.modalities.detection import holds_files
from labelspace.modalities.image import Images

# Often shipped beside the same rows as CSV.
_COPY = re.compile(r"(?i).*\.(z?sav|dta|arff|feather)(\.\w+)?")
_CACHE = re.compile(r"(.*/)?cache-\w+\.arrow")  # what Hugging Face's `map` leaves beside the rows
_ABOUT = re.compile(r"(?i)(.*/)?(readme|licen[cs]e|dataset_infos?|dataset-metadata|state)\b[^/]*")
_METADATA = re.compile(r"(?i)(.*/)?(metadata|labels)\.[^/]*")
_MOST_TRIED = 2000  # past it, they are notes on single images, not tables


def is_table_name(name: str) -> bool:
    unpacked = re.sub(r"(?i)\.(gz|bz2|xz)$", "", name)
    return name.lower().endswith(".zip") or format_by_name(unpacked) is not None


def read_folder(
    walk: Walk, name: str, options: ReaderOptions, read: Callable[[str], list[Table]], open: Open
) -> list[Table]:
    """`read` reads one of its files. Those that are not used are counted in `walk.ignored`."""
    by_kind: dict[Modality | None, list[str]] = defaultdict(list)
    for file in walk.files():
        by_kind[modality_of_file(file)].append(file)
    kind = max([modality_named(Images.name), *filter(None, by_kind)], key=lambda k: len(by_kind[k]))
    media, others = by_kind.pop(kind), sorted(chain(*by_kind.values()), key=_in_order)
    folder = Folder(walk.root, name, options, media, others, open, read)

    tables = corpus_tables(folder) or region_tables(folder)
    texts = [] if tables else _text_samples(folder)
    if texts:
        tables = [read_text_folders(folder, texts)]
    elif not tables:
        tables = _media_or_tables(folder, kind)

    unused = _unused(folder, tables, texts)
    walk.ignored += len(unused)
    notable = [f for f in unused if not (_ABOUT.fullmatch(f) or f.endswith("dataset_dict.json"))]
    if notable:
        more = f" and {len(notable) - 5:,} more" * (len(notable) > 5)
        tables[0].warnings.append(f"{name}: not read as rows: {', '.join(notable[:5])}{more}.")
        if advice := _unread(notable):
            tables[0].warnings.append(advice)
    return tables


def _in_order(file: str) -> tuple[int, str, str]:
    return ["train", "dev", "test", None].index(innermost_split(file)), natural_key(file), file


def _is_text(file: str) -> bool:
    return file.lower().endswith(".txt")


def _table_files(folder: Folder) -> list[str]:
    """Those that may hold its rows."""
    files = [file for file in folder.others if is_table_name(file) and not _ABOUT.fullmatch(file)]
    files = [file for file in files if not _CACHE.fullmatch(file)]
    if any(file.endswith(".arrow") for file in files):
        files = [file for file in files if not file.endswith("dataset_dict.json")]
    if not all(_COPY.fullmatch(file) or _is_text(file) for file in files):
        files = [file for file in files if not _COPY.fullmatch(file)]
    return files


def _text_samples(folder: Folder) -> list[str]:
    """The text files that are one sample each; none where the folder is one of tables."""
    options, pictures = folder.options, len(folder.media)
    if pictures > 2 or len(folder.others) <= 4 * pictures:  # one or two are an illustration
        return []
    found = [f for f in sample_files(folder.others) if "/" in f or not _ABOUT.fullmatch(f)]
    if options.format:
        return found if options.format == "folder" else []
    own = column_keys(options.named_columns()) <= {"file", "text", "label", "split"}
    plain = own and not options.columns and all(map(_is_text, _table_files(folder)))
    return found if plain and are_samples([f for f in found if not _ABOUT.fullmatch(f)]) else []


def _media_or_tables(folder: Folder, kind: Modality) -> list[Table]:
    files = [] if folder.options.format == "folder" else _table_files(folder)
    several_folders = folder_count(folder.media) > 1
    illustrations = 2 * any(not file.endswith(".txt") for file in files)  # beside a table
    if not several_folders and len(folder.media) <= illustrations:
        return _tables(folder, files)
    tables = _media_lists(folder, files)
    # A corpus of texts may well come with its recordings, and not list them.
    if not (tables or isinstance(kind, Images) or all(map(_is_text, files))):
        tables = _tables(folder, files)
    if not tables or (several_folders and _only_folders_have_labels(tables, folder.options)):
        return [read_class_folders(folder.root, folder.name, folder.media, kind.noun)]
    for table in tables:
        table.detected["layout"] = f"table of {kind.noun}s"
    return tables


def _unused(folder: Folder, tables: list[Table], texts: Sequence[str]) -> list[str]:
    names = {table.name.partition(", sheet ")[0] for table in tables}
    used, paths = {*names, *texts}, {path for table in tables for path in table.files}
    return [
        file
        for file in folder.others
        if file not in used and folder.root / file not in paths
        if not any(name.startswith(f"{file}/") for name in names)  # an archive that held a table
    ]


def _unread(files: list[str]) -> str:
    """How to convert the first of these whose format is known."""
    known = (f"{file} is {found}." for file in files if (found := unread_name(file)))
    return next(known, "")


def _only_folders_have_labels(tables: list[Table], options: ReaderOptions) -> bool:
    """Whether `label` is asked for, and a table of captions or the like does not have it."""
    wanted = column_keys(options.named_columns())
    listed = column_keys(column for table in tables for column in table.schema.names)
    return "label" in wanted - listed and wanted <= {"file", "label", "split"}


def _media_lists(folder: Folder, files: list[str]) -> list[Table]:
    """The tables that list a folder's images or sounds."""
    wanted = column_keys(folder.options.named_columns())
    usual = list(filter(_METADATA.fullmatch, files))
    for candidates in (usual, files):
        found = []
        for file in candidates if len(candidates) <= _MOST_TRIED else ():
            try:
                tables = [] if file.lower().endswith(".zip") else folder.read(file)
            except InputError as error:
                if isinstance(error, LimitError) or (file in usual and ".csv" in file.lower()):
                    raise
                continue
            for table in tables:
                columns = table.schema.names
                named = folder.options.sample and wanted <= column_keys(columns)
                listing = any(holds_files(table, column) for column in columns)
                if named or (listing and (len(columns) > 1 or not file.endswith(".txt"))):
                    found.append(table)
        if found:
            return _together(found, by_folder=candidates is usual)
    return []


def _tables(folder: Folder, files: list[str]) -> list[Table]:
    plain = [file for file in files if not _is_text(file)]
    # A wrapper's name says nothing.
    by_split = [file for file in files if innermost_split(file.partition("/")[2] or file)]
    by_split = by_split or list(filter(innermost_split, plain))
    rows = [file for file in plain if not file.lower().endswith(".json")]
    chosen = by_split or (rows if len(rows) == 1 else plain)
    if not chosen and (len(files) == 1 or all(map(innermost_split, files))):
        chosen = files
    if not chosen:
        usual = "Name a CSV, TSV, JSON, Parquet, xlsx or npz file, or a folder of samples."
        advice = _unread(folder.others) or usual
        raise InputError(f"{folder.name} holds no images, no sounds and no table. {advice}")
    return _together([table for file in chosen for table in folder.read(file)])


def _together(tables: list[Table], *, by_folder: bool = False) -> list[Table]:
    """Tables are one dataset where they are its splits, or shards with the same columns."""
    splits = [table.split or innermost_split(table.name) for table in tables]
    if len(set(splits) - {None}) > 1 and None in splits:  # a whole beside its parts
        tables = [table for table, split in zip(tables, splits, strict=True) if split]
        splits = list(filter(None, splits))
    groups: dict[str | None, list[Table]] = {}
    for table, split in zip(tables, splits, strict=True):
        table.split = split if len(set(splits)) > 1 else table.split
        groups.setdefault(split, []).append(table)
    for group in groups.values():
        shapes = {re.sub(r"-of-\d+[^/]*|\d+", "", table.name) for table in group}
        folders = {table.folder for table in group}
        columns = {frozenset(column_keys(table.schema.names)) for table in group}
        if len(columns) > 1 or (len(shapes) > 1 and not (by_folder and len(folders) == len(group))):
            raise InputError(
                f"There are several tables: {', '.join(table.name for table in group[:6])}. "
                "Name the one that is meant, or list them under `path`."
            )
    return tables
