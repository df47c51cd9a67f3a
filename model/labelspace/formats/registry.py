"""The formats by name, and which of them a file is in."""

import pkgutil
from functools import cache
from importlib import import_module

from labelspace.errors import InputError
from labelspace.formats import file_types
from labelspace.formats.archives import is_archive
from labelspace.formats.base import File, Format
from labelspace.formats.unsupported import unread_content, unread_name


@cache
def formats() -> dict[str, Format]:
    found = pkgutil.iter_modules(file_types.__path__, f"{file_types.__name__}.")
    modules = [import_module(each.name) for each in found]
    return {each.name: each for module in modules for each in getattr(module, "FORMATS", ())}


def format_by_name(name: str) -> Format | None:
    return next((each for each in formats().values() if name.lower().endswith(each.suffixes)), None)


def format_by_content(file: File) -> Format | None:
    return next((f for f in formats().values() if f.recognises and f.recognises(file)), None)


def is_packed(file: File) -> bool:
    """Workbooks, npz files and documents are zip archives too, but are not to be unpacked."""
    return is_archive(file.start) and not (format_by_content(file) or unread_name(file.path.name))


def format_of(file: File) -> Format:
    """As stated; else by its content, since its name may be missing or wrong; else by its name."""
    if found := formats().get(file.options.format or "") or format_by_content(file):
        return found
    # Some programs give a table of text the name of a workbook.
    binary = "\0" in file.start_as_text and not file.start.startswith((b"\xff\xfe", b"\xfe\xff"))
    named = unread_name(file.path.name) if binary or file.path.suffix.lower() != ".xls" else None
    if unread := named or unread_content(file.start):
        raise InputError(f"{file.name} is {unread}.")
    if found := format_by_name(file.path.name):
        return found
    if binary and "\0\0" in file.start_as_text:
        known = ", ".join(sorted(formats()))
        raise InputError(f"{file.name} is damaged, or in no format that is read. Use {known}.")
    return formats()["csv"]
