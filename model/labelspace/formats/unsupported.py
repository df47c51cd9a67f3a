"""Formats that are known but not read: their names, and how to convert them."""

import re
from pathlib import PurePath
from typing import NamedTuple


class _Format(NamedTuple):
    start: bytes  # a pattern for its first bytes
    suffixes: str
    advice: str


_TO_PNG = "Convert it to PNG or JPEG, as `magick mogrify -format png FILE` does"
_NEVER = b"(?!)"
_FORMATS = (
    _Format(rb"....ftyp(hei[cxms]|hev[cx]|m[is]f1)", "heic heif hif", f"a HEIC image. {_TO_PNG}"),
    _Format(rb"\xff\x0a|\0\0\0\x0cJXL ", "jxl", f"a JPEG XL image. {_TO_PNG}"),
    _Format(rb"\0\0\0\x0cjP  |\xffO\xffQ", "jp2 j2k", f"a JPEG 2000 image. {_TO_PNG}"),
    _Format(rb"8BPS\0", "psd", f"a Photoshop file. {_TO_PNG}"),
    _Format(rb"v/1\x01", "exr", f"an OpenEXR image. {_TO_PNG}"),
    _Format(rb"(<\?xml[^>]*>\s*)?(<![^>]*>\s*)*<svg\b", "svg", f"an SVG drawing. {_TO_PNG}"),
    _Format(
        rb".{128}DICM[\0\2]", "dcm dicom", "a DICOM image. Export it as PNG, as `dcm2pnm +on` does"
    ),
    _Format(rb".{344}n[+i]1\0", "nii", "a NIfTI volume. Export its slices as PNG"),
    _Format(
        rb"FUJIFILMCCD|....ftypcrx ",
        "cr2 cr3 nef arw dng raf orf rw2",
        "a camera's raw file. Export it as JPEG",
    ),
    _Format(
        rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
        "sas7bdat xpt",
        "a SAS file. Export it as CSV, or for SPSS or Stata",
    ),
    _Format(_NEVER, "por", "a portable SPSS file. Save it as .sav"),
    _Format(
        rb"RD[XA][23]\n|X\n\0\0\0[\2\3]", "rds rda rdata", "an R data file. Save it with write.csv"
    ),
    _Format(
        rb"MATLAB \d\.\d MAT",
        "mat",
        "a MATLAB file. Load it with scipy.io.loadmat, and save it as npz",
    ),
    _Format(rb"SQLite format 3\0", "sqlite sqlite3", "an SQLite database. Export a table as CSV"),
    _Format(rb".{8}DUCK.\0", "duckdb", "a DuckDB database. Export a table as Parquet"),
    _Format(
        rb"\0\x01\0\0Standard (Jet|ACE)", "mdb accdb", "an Access database. Export a table as CSV"
    ),
    _Format(
        rb"ARROW1|FEA1.*\0|\xff{4}..\0\0", "feather arrow", "an Arrow file. Save it as Parquet"
    ),
    _Format(rb"Obj\x01", "avro", "an Avro file. Save it as Parquet"),
    _Format(rb"ORC[\0-\x08\x11]", "orc", "an ORC file. Save it as Parquet"),
    _Format(_NEVER, "tfrecord tfrecords", "a TFRecord file. Save its rows as Parquet"),
    _Format(rb"\x28\xb5\x2f\xfd", "zst", "packed with Zstandard. Unpack it with `zstd -d`"),
    _Format(rb"\x04\x22\x4d\x18", "lz4", "packed with LZ4. Unpack it with `lz4 -d`"),
    _Format(rb"7z\xbc\xaf", "7z", "a 7z archive. Unpack it, or pack it as zip"),
    _Format(rb"Rar!\x1a", "rar", "a RAR archive. Unpack it, or pack it as zip"),
    _Format(rb"%PDF-", "pdf", "a PDF. Export its table as CSV"),
    _Format(rb"\x89HDF", "h5 hdf5", "an HDF5 file. Save its arrays as npz"),
    _Format(
        rb"\xd0\xcf\x11\xe0",
        "xls",
        "an old or a password-protected Excel file. Save it as xlsx or CSV",
    ),
    _Format(_NEVER, "xlsb", "a binary Excel workbook. Save it as xlsx or CSV"),
    _Format(
        _NEVER, "ods numbers", "an OpenDocument or Numbers spreadsheet. Save it as xlsx or CSV"
    ),
    _Format(
        rb"\{\\rtf", "docx pptx rtf", "a document. Copy its table to a spreadsheet, and save that"
    ),
    _Format(
        rb"(?i:<!doctype html|<html)",
        "html htm",
        "a web page. Download the data itself, or save its table as CSV",
    ),
    _Format(
        rb"<\?xml ", "xml", "an XML file. Convert it to CSV or JSON Lines, as pandas.read_xml can"
    ),
    _Format(
        rb"RIFF....WAVE|fLaC[\0\x80]|OggS\0|ID3[\2-\4]",
        "wav flac ogg mp3",
        "a sound. Name a folder or a table of such files, with `modality: audio`",
    ),
    _Format(
        rb"....ftypM4A |#!AMR",
        "m4a aac wma amr",
        "a sound in a closed format. Convert it, as `ffmpeg -i FILE out.flac` does",
    ),
    _Format(
        rb"....ftyp(isom|mp4|qt )|\x1aE\xdf\xa3",
        "mp4 mov avi mkv webm",
        "a video. Export its frames as PNG",
    ),
    _Format(
        rb"version https://git-lfs",
        "",
        "a Git LFS pointer, not the data. Fetch that with `git lfs pull`",
    ),
)


def unread_format(start: bytes = b"", name: str = "") -> str | None:
    """Such as "a HEIC image. Convert it ...": by a file's first bytes, else by its name."""
    start, suffix = start[:1024].removeprefix(b"\xef\xbb\xbf"), PurePath(name).suffix[1:].lower()
    by_start = (each for each in _FORMATS if re.match(each.start, start, re.DOTALL))
    by_name = (each for each in _FORMATS if suffix in each.suffixes.split())
    found = next(by_start, None) or next(by_name, None)
    return found.advice if found else None
