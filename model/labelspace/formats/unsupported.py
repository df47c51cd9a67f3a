"""Files that are known but not read: what they are, and how to convert them."""

import re
from pathlib import PurePath

TO_PNG = "Convert it to PNG or JPEG, as `magick mogrify -format png FILE` does"
TO_FLAC = "Convert it, as `ffmpeg -i FILE out.flac` does"
_PAGE = "a web page. Download the data itself, or save its table as CSV"
_XML = "an XML file. Convert it to CSV or JSON Lines, as pandas.read_xml can"
_BY_SUFFIX = {
    "pkl pickle pt pth joblib": "a pickle, which could run code. Save it as Parquet or npz",
    "xls xlsb ods numbers": "a kind of spreadsheet that is not read. Save it as xlsx or CSV",
    "sas7bdat xpt": "a SAS file. Export it as CSV, or for SPSS or Stata",
    "por": "a portable SPSS file. Save it as .sav",
    "rds rda rdata": "an R data file. Save it with write.csv",
    "mat h5 hdf5": "a MATLAB or HDF5 file. Save its arrays as npz",
    "db sqlite sqlite3 duckdb mdb accdb": "a database. Export a table as CSV",
    "avro orc tfrecord tfrecords": "a kind of table that is not read. Save it as Parquet",
    "7z rar zst lz4": "a kind of archive that is not read. Unpack it, or pack it as zip",
    "pdf docx pptx rtf odt": "a document. Copy its table to a spreadsheet, and save that",
    "html htm": _PAGE,
    "xml": _XML,
    "heif jxl jp2 psd exr svg cr2 cr3 nef arw dng": f"a kind of image that is not read. {TO_PNG}",
    "dcm dicom nii": "a medical image. Export it as PNG, as `dcm2pnm +on` does",
    "m4a aac wma amr webm weba": f"a kind of sound that is not read. {TO_FLAC}",
    "mp4 mov avi mkv": "a video. Export its frames as PNG, or its sound as FLAC",
}
# What a failed download leaves under the data's own name, and would pass for a table of text.
_BY_START = {
    rb"(?i)<!doctype html|<html": _PAGE,
    rb"<\?xml ": _XML,
    rb"version https://git-lfs": "a Git LFS pointer, not the data. Fetch that with `git lfs pull`",
}


def unread_name(name: str) -> str | None:
    """Such as "a SAS file. Export it ..."."""
    suffix = PurePath(name).suffix[1:].lower()
    return next((what for known, what in _BY_SUFFIX.items() if suffix in known.split()), None)


def unread_content(start: bytes) -> str | None:
    start = start.removeprefix(b"\xef\xbb\xbf").lstrip()
    return next((what for known, what in _BY_START.items() if re.match(known, start)), None)
