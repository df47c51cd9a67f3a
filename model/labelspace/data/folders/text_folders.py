"""A text file for each sample, in folders that give its label and split: `train/joy/1.txt`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from labelspace.data.folders.class_folders import folder_count, read_class_folders
from labelspace.errors import InputError
from labelspace.formats.base import File, Folder
from labelspace.formats.columns import is_split, split_in
from labelspace.formats.table import Rejected, Row, Table, printable, text_table
from labelspace.limits import current_limits


def sample_files(files: Sequence[str]) -> list[str]:
    """The text files in the innermost folders. Those further out are notes on the dataset."""
    paths = {file: PurePosixPath(file) for file in files if file.lower().endswith(".txt")}
    outer = {above for folder in {p.parent for p in paths.values()} for above in folder.parents}
    return [file for file, path in paths.items() if path.parent not in outer]


def are_samples(files: Sequence[str]) -> bool:
    """Whether each of these is one sample, rather than a table with a sample on each line."""
    paths = list(map(PurePosixPath, files))
    if len(paths) < 2 or sum(bool(split_in(path.name)) for path in paths) >= len(paths) / 2:
        return False
    folders = {path.parent for path in paths}
    return not all(is_split(folder.name) for folder in folders) or len(paths) > 3 * len(folders)


def read_text_folders(folder: Folder, files: Sequence[str]) -> Table:
    root, name, open_file = folder.root, folder.name, folder.open
    listing = read_class_folders(root, name, files, "text")

    def rows() -> Iterator[Row | Rejected]:
        for chunk in listing.chunks(1024):
            for line, row in zip(chunk.lines, chunk.table.to_pylist(), strict=True):
                file, *others = row.values()
                try:
                    text = _text(open_file((listing.folder or root) / file, file))
                except InputError as error:
                    yield Rejected(name, line, str(error), file, printable(file))
                else:
                    yield line, [file, text, *others], len(text)

    texts = text_table(name, ["file", "text", *listing.schema.names[1:]], rows, {})
    table = replace(listing, schema=texts.schema, chunks=texts.chunks, sample="text")
    if len(files) < 3 * folder_count(files):
        table.warn("each file is read as one text. If each line is one, put them in a table.")
    return table


def _text(file: File) -> str:
    """One character past the limit is enough for the row to be rejected as too long."""
    try:
        if not file.path.is_file():
            raise InputError(f"{file.name} is not a regular file, or its name is not Unicode")
        with file.open() as opened:
            text = opened.read(current_limits().text_length + 1)
    except OSError as error:
        raise InputError(f"{file.name} cannot be read ({error.strerror})") from None
    if len(text) > current_limits().text_length:
        return text
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()
