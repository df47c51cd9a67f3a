"""Files that name label codes: a name on each line, or a JSON list or map."""

import os
import re
from pathlib import Path

from labelspace.config.documents import load_yaml
from labelspace.config.text_files import read_text
from labelspace.errors import InputError

_CODED = re.compile(r"(-?\d+)\s*[\t,;:=]\s*(\S.*)")


def load_names(file: str, folder: Path | None, root: Path | None) -> list[str] | dict[str, str]:
    """`file` is looked for in `folder`, and may not lie outside `root`."""
    path = (folder or Path.cwd()) / file.replace("\\", "/").replace("\0", "")[:1000]
    if root and not path.resolve().is_relative_to(root.resolve()):
        raise InputError(f"label_names: {file!r} lies outside the dataset. List the names instead.")
    if not os.path.isfile(path):  # noqa: PTH113 (pathlib raises for a name that is too long)
        raise InputError(
            f"label_names: there is no file {file!r:.200} beside the data. "
            "Name a file with one label on each line, or list the names."
        )
    if path.suffix.lower() in (".json", ".yaml", ".yml"):
        return _from_document(load_yaml(path), path.name)
    lines = [line.strip() for line in re.split(r"\r\n?|\n", read_text(path).strip())]
    if all(coded := [_CODED.fullmatch(line) for line in lines if line]) and coded:
        return {found[1]: found[2] for found in coded if found}
    if "" in lines:
        raise InputError(
            f"{path.name}, line {lines.index('') + 1} is blank, so the later names could count "
            "from two places. Remove it, or give it a name."
        )
    return lines


def _from_document(document: object, name: str) -> list[str] | dict[str, str]:
    if isinstance(document, list) and all(isinstance(item, str | int) for item in document):
        return [str(item) for item in document]
    if isinstance(document, dict) and document:
        if all(isinstance(code, int) for code in document.values()):
            return {str(code): label for label, code in document.items()}
        if all(isinstance(label, str) for label in document.values()):
            return document
    raise InputError(f"{name} holds no names. Give a list of names, or a map from code to name.")
