"""The names of classes that a Hugging Face dataset keeps beside its rows."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from labelspace.config.documents import parse_yaml
from labelspace.config.text_files import read_text
from labelspace.formats.arrow_schemas import feature_names
from labelspace.formats.table import Table

_CARD = re.compile(r"\s*---\s*?\n(.*?\n)---", re.DOTALL)
_NOT_SUCH_A_FILE = ValueError, LookupError, TypeError, AttributeError, RecursionError


def add_class_names(tables: list[Table], root: Path) -> None:
    """From a dataset card or a `dataset_info.json`, in a table's folder or one above it."""
    for table in (each for each in tables if each.files):
        own = table.files[0].parent
        folders = [each for each in (own, *own.parents) if each.is_relative_to(root)]
        for names in (found for folder in folders for found in _stated_names(folder)):
            known = {column: names[column] for column in table.schema.names if column in names}
            table.label_names = known | table.label_names


def _stated_names(folder: Path) -> Iterator[dict[str, Any]]:
    with suppress(*_NOT_SUCH_A_FILE):
        yield feature_names(json.loads(read_text(folder / "dataset_info.json"))["features"])
    with suppress(*_NOT_SUCH_A_FILE):
        card: Any = parse_yaml(_CARD.findall(read_text(folder / "README.md"))[0], "README.md")
        about = card["dataset_info"]
        first, *others = map(_in_card, about if isinstance(about, list) else [about])
        # A card lists several configurations, and does not say which of them these rows are.
        yield {
            c: names for c, names in first.items() if all(o.get(c, names) == names for o in others)
        }


def _in_card(about: Any) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for feature in about["features"]:
        kind = feature.get("dtype") or feature.get("sequence") or feature.get("list")
        if isinstance(kind, dict) and "class_label" in kind:
            names = kind["class_label"]["names"]
            pairs = names.items() if isinstance(names, dict) else enumerate(names)
            by_code = {int(code): str(name) for code, name in pairs}
            found[feature["name"]] = [by_code[code] for code in range(len(by_code))]
    return found
