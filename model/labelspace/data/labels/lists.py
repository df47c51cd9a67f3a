"""Several labels in one cell, as a program printed its list, tuple, set, array or object."""

import ast
import csv
import json
import re
from contextlib import suppress
from typing import Any

from labelspace.errors import InputError
from labelspace.formats.columns import as_text

_LONGEST = 100_000  # characters
_UNPARSED = (ValueError, SyntaxError, TypeError, MemoryError, RecursionError)
_CALL = re.compile(  # NumPy, torch, Python, R and Scala
    r"(?:(?:np\.|numpy\.)?array|tensor|frozenset|set|c|list|List|WrappedArray|ArraySeq|ArrayBuffer)"
    r"\((.*?)(?:,\s{0,80}dtype=[^()]{1,40})?\)",
    re.DOTALL,
)
_ITEM = re.compile(
    r"""(?P<typed>np\.\w+\()?
    (?: [ub]?(?P<quoted>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")
      | (?P<number>[-+]?\d++(?:\.\d*+)?(?:e[-+]?\d++)?)L?
      | (?P<truth>True|False)
      | None|nan|NaN|NA|null|NULL )
    (?(typed)\)) (?:[\s,]++|\Z|(?<=['"]))""",
    re.VERBOSE | re.ASCII,
)
_CHOSEN = ("choices", "taxonomy", "rating")  # where Label Studio keeps a whole sample's labels


class NestedLabelsError(InputError):
    """A cell that holds an object in which no label can be told."""


def listed_labels(text: str, *, unwrap: bool = False) -> list[str] | None:
    """The items of `["a", "b"]`, `['a' 'b']`, `{a,b}`, `c("a")` and the like; else None.

    One item with no quotes, `[a]`, may be a label's name, and is a list only with `unwrap`.
    """
    text = text.strip()
    if not text.endswith(("]", ")", "}")) or len(text) > _LONGEST:
        return None
    if text in ("character(0)", "integer(0)", "numeric(0)"):  # R's empty lists
        return []
    if (value := _literal(text)) is not None:
        return labels_in(value)
    call = _CALL.fullmatch(text)
    inner = call[1].strip() if call else text
    brackets = inner[:1] + inner[-1:]
    if brackets in ("[]", "()", "{}"):
        inner = inner[1:-1].strip()
    elif not call:
        return None
    if brackets == "()" and not call and not re.search("^$|[,'\"]", inner):
        return None  # a remark, such as (none) or (1)
    if (items := _items(inner)) is not None:
        return items
    if (brackets == "()" and not call) or re.search(r"[\[\]{}\r\n]", inner):
        return None
    items = [item.strip() for item in next(csv.reader([inner], skipinitialspace=True))]
    return items if call or unwrap or len(items) > 1 else None


def _literal(text: str) -> Any:
    """A list or an object in JSON, or one with objects in it as Python prints it."""
    if text[0] in "[{":
        with suppress(*_UNPARSED):
            return json.loads(text)
        if re.match(r"\[\s*[\[({]|\{[^:]*+:", text):
            with suppress(*_UNPARSED):
                value = ast.literal_eval(text)
                return value if isinstance(value, list | dict) else None
    return None


def _items(inner: str) -> list[str] | None:
    """Quoted names and numbers, with commas or only spaces between them."""
    items, at = [], 0
    while at < len(inner):
        if not (item := _ITEM.match(inner, at)):
            return None
        if quoted := item["quoted"]:
            try:
                items.append(ast.literal_eval(quoted) if "\\" in quoted else quoted[1:-1])
            except _UNPARSED:
                return None
        elif number := item["number"]:
            items.append(number if number.lstrip("+-").isdigit() else as_text(float(number)))
        else:
            items.append(item["truth"] or "")
        at = item.end()
    return items


def labels_in(value: Any) -> list[str]:
    """The labels of a parsed list, of a Label Studio choice, or of `{"joy": 1, "fear": 0}`."""
    if isinstance(value, list | tuple):
        inner = [item for item in value if isinstance(item, list | tuple)]
        if any(len(set(map(type, item))) > 1 for item in inner):  # spans: [0, 5, "PERSON"]
            raise NestedLabelsError("marks parts of a sample, not the whole")
        return [label for item in value for label in labels_in(item)]
    if not isinstance(value, dict):
        return [as_text(value)]
    if (chosen := chosen_labels(value)) is not None:
        return chosen
    if {"left", "right"} <= value.keys():  # an interval, as pandas writes one
        closed = value.get("closed", "right")
        start, end = "(["[closed in ("left", "both")], ")]"[closed in ("right", "both")]
        ends = as_text(value["left"]) or "-inf", as_text(value["right"]) or "inf"
        return [f"{start}{ends[0]}, {ends[1]}{end}"]
    if all(on in (0, 1) for on in value.values()):
        return [as_text(label) for label, on in value.items() if on]
    raise NestedLabelsError(f"is an object with the fields {', '.join(map(repr, value)):.100}")


def chosen_labels(value: dict[str, Any]) -> list[str] | None:
    """What one of Label Studio's results says of a whole sample. Of a taxonomy, the last level."""
    key = next((key for key in _CHOSEN if key in value), None)
    if key is None or {"start", "x"} & value.keys():  # those mark a span or a region
        return None
    items = value[key] if isinstance(value[key], list) else [value[key]]
    return [as_text(item[-1] if isinstance(item, list) and item else item) for item in items]
