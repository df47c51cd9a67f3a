"""Tell a file's format from its first bytes and its name."""

import re
from pathlib import Path

from labelspace.config.reader_options import ReaderOptions
from labelspace.errors import InputError
from labelspace.formats.archives import is_archive, open_zip
from labelspace.formats.arff import is_arff
from labelspace.formats.fasttext import is_fasttext
from labelspace.formats.surveys import survey_format
from labelspace.formats.unsupported import unread_format
from labelspace.modalities import modality_of_file

_JSON_START = re.compile(rb'[\[\s]*\{\s*"')
_ZIPPED_DOCUMENTS = (".docx", ".pptx", ".xlsb", ".numbers")
_PICKLES = (".pkl", ".pickle", ".pt", ".pth", ".joblib")


def detect_format(path: Path, name: str, options: ReaderOptions, *, legacy: bool) -> str:
    """A file's first bytes outrank its name, which may be missing or wrong."""
    if not path.is_file():
        raise InputError(f"{name} is not a regular file. Save its content to one first.")
    with path.open("rb") as file:
        start = file.read(4096)
    suffix = path.suffix.lower()
    if start.startswith(b"PK\x03\x04"):
        with open_zip(path, name) as archive:
            members = archive.namelist()
        if "xl/workbook.xml" in members:
            return "xlsx"
        if "content.xml" in members and "mimetype" in members:
            raise InputError(f"{name} is an OpenDocument file. Save it as xlsx or CSV.")
        if suffix in _ZIPPED_DOCUMENTS and not legacy:
            unread = unread_format(name=path.name)
            raise InputError(f"{name} is {unread}.")
        if suffix != ".zip" and all(member.endswith(".npy") for member in members):
            return "npz"
    if is_archive(start):
        return "archive"
    if start.startswith(b"\x93NUMPY"):
        return "npy"
    if start.startswith(b"PAR1") and (b"\0" in start or suffix == ".parquet"):
        return "parquet"
    if suffix in _PICKLES or start[:2] in (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"):
        raise InputError(f"{name} is a pickle, which could run code. Save it as Parquet or npz.")
    if modality_of_file(path.name):
        return "sample"
    if not legacy and (kind := _rarer_format(start, suffix, name, options)):
        return kind
    if suffix in (".parquet", ".xlsx", ".npy", ".npz", ".zip") and not options.format:
        raise InputError(f"{name} is empty, damaged or no {suffix[1:]} file. Save it again.")
    if options.format:
        return options.format
    text = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(text):
        return "json"
    return "tsv" if suffix in (".tsv", ".tab", ".txt") else "csv"


def _rarer_format(start: bytes, suffix: str, name: str, options: ReaderOptions) -> str | None:
    """One of those that would pass for a table of text. Raises for those that are not read."""
    if survey := survey_format(start):
        return survey
    binary = b"\0" in start and not start.startswith((b"\xff\xfe", b"\xfe\xff"))
    if options.format and not binary:
        return None
    # Some programs give a table of text the name .xls, so only a binary file is judged by name.
    if unread := unread_format(start, f"file{suffix}" if binary or start[:1] == b"<" else ""):
        raise InputError(f"{name} is {unread}.")
    if options.format:
        return None
    if is_arff(start, suffix):
        return "arff"
    if is_fasttext(start) and not (options.columns or options.separator):
        return "fasttext"
    return None
