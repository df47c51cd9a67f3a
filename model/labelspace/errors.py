"""The one error tree. Every message names a cause and a remedy."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from enum import StrEnum


class Remedy(StrEnum):
    """Advice that depends on the interface, in the words of Python and the project file.

    An error or a warning quotes one whole, and an interface swaps it for its own with `reword`.
    So it survives being stored, wrapped in another message or sent to another process.
    """

    PREFIX = "Give a `prefix` for the new columns, such as 'new_'."
    LABELS = "Name the column of labels in `labels`."
    LABELS_OR_TO = (
        "Name that column in `labels`, or give the taxonomy as `to` to translate into it."
    )
    SAMPLE = "Name the column of samples as `sample`."
    UNIFORM_PRIOR = "If they are equally common, set `prior` to 'uniform'."
    FIRST_PROJECT = "Give it a `modality` and its `datasets`."
    REFIT = "A refit makes a new version."


def reword(message: str, wording: Mapping[Remedy, str]) -> str:
    for remedy, own in wording.items():
        message = message.replace(remedy, own)
    return message


class LabelspaceError(Exception):
    """Base of every error that labelspace raises on purpose."""


class InputError(LabelspaceError, ValueError):
    """A file, sample, option or name that cannot be used as given."""


class SampleError(InputError):
    """One sample of a batch cannot be read; `index` is its position in that batch."""

    def __init__(self, index: int, reason: str) -> None:
        super().__init__(index, reason)
        self.index = index
        self.reason = reason

    def __str__(self) -> str:
        return f"Sample {self.index} cannot be used: {self.reason}"


class LimitError(InputError):
    """Input past one of the stated limits."""


class NotFoundError(LabelspaceError):
    """A space, dataset, taxonomy or job that does not exist."""


class ConflictError(LabelspaceError):
    """A name that is taken, or a change that would orphan something."""


class FitError(LabelspaceError):
    """A fit or an export that could not produce a space."""


def suggest(name: str, known: Iterable[str], shown: int = 12) -> str:
    """A sentence that offers the nearest of `known`, or else lists them."""
    names = list(known)
    folded = {candidate.casefold(): candidate for candidate in names}
    if close := get_close_matches(name.casefold(), folded, n=1):
        return f"Did you mean {folded[close[0]]!r}?"
    if not names:
        return "There are none yet."
    more = f" and {len(names) - shown} more" if len(names) > shown else ""
    return f"Choose from {', '.join(map(repr, names[:shown]))}{more}."
