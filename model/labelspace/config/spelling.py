"""Which spellings are one name, and the order in which names are listed."""

import re
import unicodedata
from collections.abc import Iterable

DIGITS = re.compile(r"[0-9]+")
NUMBER = re.compile(r"[-+]?[0-9]{1,30}(\.[0-9]+)?")
INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\u2060\ufeff"))
_PLAIN = INVISIBLE | str.maketrans("\u2018\u2019\u201c\u201d\u2212", "''\"\"-")
_WHOLE = re.compile(r"^(-?[0-9]+)\.0+$")


def fold(label: str) -> str:
    """The key under which spellings are one label: case, spacing and Unicode form are ignored."""
    if not label.isascii() or "\0" in label:
        label = unicodedata.normalize("NFKC", label).translate(_PLAIN)
    key = " ".join(label.casefold().split())
    return _WHOLE.sub(r"\1", key) if "." in key else key


def natural_key(text: str) -> str:
    return DIGITS.sub(lambda digits: digits[0].zfill(20), text.casefold())


def natural_order(labels: Iterable[str]) -> list[str]:
    """Numbers by value, then names, with `2` before `10` inside them too."""

    def key(label: str) -> tuple[float, str, str]:
        return float(label) if NUMBER.fullmatch(label) else float("inf"), natural_key(label), label

    return sorted(labels, key=key)
