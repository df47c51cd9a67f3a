"""Find the dataset in a folder: a corpus, tables, tables that list images, or class folders."""

import re
from collections import defaultdict
from collections.abc import Callable
from itertools import chain
from pathlib import Path

from labelspace.config.reader_options import ReaderOptions
from labelspace.config.spelling import natural_key
from labelspace.data.corpora.emotions import (
    Open,
    is_dailydialog,
    is_iemocap,
    read_dailydialog,
    read_iemocap,
)
from labelspace.data.folders.class_folders import read_class_folders
from labelspace.data.folders.text_folders import are_samples, read_text_folders, sample_files
from labelspace.data.regions import region_tables
from labelspace.errors import InputError, LimitError
from labelspace.formats.columns import column_key, split_in
from labelspace.formats.registry import format_by_name
from labelspace.formats.table import Table
from labelspace.formats.unsupported import unread_name
from labelspace.formats.walking import Walk
from labelspace.modalities import Modality, modality_named, modality_of_file
from labelspace.modalities.detection import holds_files
from labelspace.modalities.image import Images

ReadFile = Callable[[Path, str], list[Table]]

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
    walk: Walk, name: str, options: ReaderOptions, read: ReadFile, open_file: Open
) -> list[Table]:
    """`read` opens one file. Files that are not used are counted in `walk.ignored`."""
    kind, images, others = _sorted_out(walk)
    tables = _corpus(walk.root, name, others, options, open_file)
    if not tables:
        shown = [f"{at}/{own}".lstrip("/") for at in images for own in images[at] if others]
        shown.sort(key=natural_key)
        tables = region_tables(walk.root, name, shown, others, options.format, read, open_file)
    texts: list[str] = []
    if not tables:
        files = [file for file in others if is_table_name(file) and not _ABOUT.fullmatch(file)]
        files = [file for file in files if not _CACHE.fullmatch(file)]
        if any(file.endswith(".arrow") for file in files):
            files = [file for file in files if not file.endswith("dataset_dict.json")]
        if not all(_COPY.fullmatch(file) or _is_text(file) for file in files):
            files = [file for file in files if not _COPY.fullmatch(file)]
        # A picture or two beside the tables or texts is an illustration.
        pictures = sum(map(len, images.values()))
        if pictures <= 2 and len(others) > 4 * pictures:
            texts = _text_samples(others, files, options)
        if options.format == "folder":
            files = []
        if texts:
            tables = [read_text_folders(walk.root, name, texts, open_file)]
        elif len(images) > 1 or pictures > 2 * any(not file.endswith(".txt") for file in files):
            tables = _image_lists(walk.root, files, options, read)
            # A corpus of texts may well come with its recordings, and not list them.
            if not (tables or isinstance(kind, Images) or all(map(_is_text, files))):
                tables = _tables(walk.root, name, files, read, others)
            if len(images) > 1 and _only_folders_have_labels(tables, options):
                tables = []
            for table in tables:
                table.detected["layout"] = f"table of {kind.noun}s"
            tables = tables or [read_class_folders(walk.root, name, images, kind.noun)]
        else:
            tables = _tables(walk.root, name, files, read, others)
    read_from = {table.name.partition(", sheet ")[0] for table in tables}
    paths = {path for table in tables for path in table.files}
    samples = set(texts)
    unused = [
        file
        for file in others
        if file not in samples
        if file not in read_from and walk.root / file not in paths
        if not any(used.startswith(f"{file}/") for used in read_from)
    ]
    walk.ignored += len(unused)
    if notable := [
        file
        for file in unused
        if not (_ABOUT.fullmatch(file) or file.endswith("dataset_dict.json"))
    ]:
        more = f" and {len(notable) - 5:,} more" * (len(notable) > 5)
        tables[0].warnings.append(f"{name}: not read as rows: {', '.join(notable[:5])}{more}.")
        if advice := _unread(notable):
            tables[0].warnings.append(advice)
    return tables


def _sorted_out(walk: Walk) -> tuple[Modality, dict[str, list[str]], list[str]]:
    """The commonest kind of file that is one sample, its names by folder, and all other files."""
    found: dict[Modality | None, list[str]] = defaultdict(list)
    for file in walk.files():
        found[modality_of_file(file)].append(file)
    images = modality_named(Images.name)
    kind = max([images, *filter(None, found)], key=lambda k: len(found[k]))
    by_folder: dict[str, list[str]] = {}
    for file in found.pop(kind, []):
        folder, _, name = file.rpartition("/")
        by_folder.setdefault(folder, []).append(name)
    return kind, by_folder, sorted(chain(*found.values()), key=_in_order)


def _is_text(file: str) -> bool:
    return file.lower().endswith(".txt")


def _text_samples(files: list[str], tables: list[str], options: ReaderOptions) -> list[str]:
    """The text files that are one sample each; none where the folder is one of tables."""
    found = [file for file in sample_files(files) if "/" in file or not _ABOUT.fullmatch(file)]
    if options.format:
        return found if options.format == "folder" else []
    own = set(map(column_key, options.named_columns())) <= {"file", "text", "label", "split"}
    plain = own and not options.columns and all(map(_is_text, tables))
    return found if plain and are_samples([f for f in found if not _ABOUT.fullmatch(f)]) else []


def _unread(files: list[str]) -> str:
    """How to convert the first of these whose format is known."""
    known = (f"{file} is {found}." for file in files if (found := unread_name(file)))
    return next(known, "")


def _only_folders_have_labels(tables: list[Table], options: ReaderOptions) -> bool:
    """Whether `label` is asked for, and a table of captions or the like does not have it."""
    wanted = set(map(column_key, options.named_columns()))
    listed = {column_key(column) for table in tables for column in table.schema.names}
    return "label" in wanted - listed and wanted <= {"file", "label", "split"}


def _in_order(file: str) -> tuple[int, str, str]:
    return ["train", "dev", "test", None].index(_split_of(file)), natural_key(file), file


def _split_of(file: str) -> str | None:
    return next(filter(None, map(split_in, reversed(file.split("/")))), None)


def _corpus(
    root: Path, name: str, files: list[str], options: ReaderOptions, open_file: Open
) -> list[Table]:
    if dialogues := list(filter(is_dailydialog, files)):
        by_split = [file for file in dialogues if split_in(Path(file).name)]
        if by_split or not any(file.endswith("train.zip") for file in files):
            return [read_dailydialog(root / f, f, open_file) for f in by_split or dialogues]
    if ratings := list(filter(is_iemocap, files)):
        return [read_iemocap(root, name, ratings, open_file)]
    if options.format == "iemocap":
        raise InputError(
            f"{name} has no Session*/dialog/EmoEvaluation. Name the folder above them."
        )
    return []


def _image_lists(
    root: Path, files: list[str], options: ReaderOptions, read: ReadFile
) -> list[Table]:
    """The tables that list a folder's images."""
    wanted = set(map(column_key, options.named_columns()))
    usual = list(filter(_METADATA.fullmatch, files))
    for candidates in (usual, files):
        found = []
        for file in candidates if len(candidates) <= _MOST_TRIED else ():
            try:
                tables = [] if file.lower().endswith(".zip") else read(root / file, file)
            except InputError as error:
                if isinstance(error, LimitError) or (file in usual and ".csv" in file.lower()):
                    raise
                continue
            for table in tables:
                columns = table.schema.names
                named = options.sample and wanted <= set(map(column_key, columns))
                listing = any(holds_files(table, column) for column in columns)
                if named or (listing and (len(columns) > 1 or not file.endswith(".txt"))):
                    found.append(table)
        if found:
            return _together(found, by_folder=candidates is usual)
    return []


def _tables(
    root: Path, name: str, files: list[str], read: ReadFile, every: list[str]
) -> list[Table]:
    plain = [file for file in files if not file.lower().endswith(".txt")]
    inner = [file.partition("/")[2] or file for file in files]  # a wrapper's name says nothing
    by_split = [file for file, tail in zip(files, inner, strict=True) if _split_of(tail)]
    by_split = by_split or [file for file in plain if _split_of(file)]
    rows = [file for file in plain if not file.lower().endswith(".json")]
    chosen = by_split or (rows if len(rows) == 1 else plain) or files[: len(files) == 1]
    if not chosen and all(map(_split_of, files)):
        chosen = files
    if not chosen:
        usual = "Name a CSV, TSV, JSON, Parquet, xlsx or npz file, or a folder of samples."
        raise InputError(
            f"{name} holds no images, no sounds and no table. {_unread(every) or usual}"
        )
    return _together([table for file in chosen for table in read(root / file, file)])


def _together(tables: list[Table], *, by_folder: bool = False) -> list[Table]:
    """Tables are one dataset where they are its splits, or shards with the same columns."""
    splits = [table.split or _split_of(table.name) for table in tables]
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
        columns = {frozenset(map(column_key, table.schema.names)) for table in group}
        if len(columns) > 1 or (len(shapes) > 1 and not (by_folder and len(folders) == len(group))):
            raise InputError(
                f"There are several tables: {', '.join(table.name for table in group[:6])}. "
                "Name the one that is meant, or list them under `path`."
            )
    return tables
