"""The library's advice, as flags and commands."""

from labelspace.errors import Remedy, reword

_WORDING = {
    Remedy.PREFIX: "Give a prefix for the new columns, such as `--prefix new_`.",
    Remedy.LABELS: "Name the column of labels with `--label ATTR=COLUMN`.",
    Remedy.LABELS_OR_TO: "Give `--label ATTR=COLUMN`, or use `--to` to translate into it.",
    Remedy.SAMPLE: "Name the column of samples with `--sample`.",
    Remedy.UNIFORM_PRIOR: "If they are equally common, use `--prior uniform`.",
    Remedy.FIRST_PROJECT: "`labelspace inspect` can write a first project file.",
    Remedy.REFIT: "See `labelspace space refit`.",
}


def with_flags(message: str) -> str:
    return reword(message, _WORDING)
