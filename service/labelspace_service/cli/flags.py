"""Arguments and flags that several commands take."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from labelspace.errors import InputError

if TYPE_CHECKING:
    from labelspace.config.reader_options import ReaderOptions

SpaceName = Annotated[
    str,
    typer.Argument(metavar="SPACE", help="A space: NAME@3, or NAME for its newest usable version."),
]
DataPath = Annotated[
    Path, typer.Argument(metavar="PATH", help="A table, a folder of images, or an archive.")
]
Rows = Annotated[
    Path, typer.Option("--output", "-o", metavar="OUT", help="A .csv, .jsonl or .parquet file.")
]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed, the same result.")]
Prior = Annotated[
    Literal["observed", "uniform"],
    typer.Option(help="Take labels to be as frequent as they were seen, or all equally so."),
]


def _reading(help: str, metavar: str | None = None, *names: str) -> Any:
    panel = "Reading (what is left out is detected)"
    return typer.Option(
        *names, help=help, metavar=metavar, rich_help_panel=panel, show_default=False
    )


@dataclass
class ReaderFlags:
    sample: Annotated[
        list[str] | None,
        _reading("The column of texts, image paths or vectors. Repeat it for several.", "COL"),
    ] = None
    label: Annotated[
        list[str] | None,
        _reading(
            "An attribute and its column of labels. Repeat it for more of either.", "ATTR=COL"
        ),
    ] = None
    rating: Annotated[
        list[str] | None,
        _reading("A rating and its column. Repeat it for more, or for raters.", "ATTR.NAME=COL"),
    ] = None
    labels_only: Annotated[
        bool, _reading("Read no sample: place rows by their labels.", None, "--labels-only")
    ] = False
    id: Annotated[str | None, _reading("The column of row ids.", "COL")] = None
    split: Annotated[str | None, _reading("The column that says train, dev or test.", "COL")] = None
    weight: Annotated[str | None, _reading("The column of survey weights.", "COL")] = None
    format: Annotated[
        str | None, _reading("Where the name does not tell: csv, jsonl, dailydialog ...", "NAME")
    ] = None
    columns: Annotated[str | None, _reading("Column names, if there is no header.", "A,B")] = None
    label_layout: Annotated[
        str | None, _reading("Whether label columns are annotators, or labels.", "votes|counts")
    ] = None
    label_separator: Annotated[str | None, _reading("What joins labels in a cell.", "CHAR")] = None
    unlabelled: Annotated[
        list[str] | None, _reading("A value that means no label. Repeatable.", "VALUE")
    ] = None
    label_names: Annotated[
        str | None, _reading("Names for codes: a file of names from 0, or 1=joy,2=fear.", "FILE")
    ] = None
    fold_labels: Annotated[bool | None, _reading("Take Joy and joy as one label.")] = None
    encoding: Annotated[str | None, _reading("Unless it is UTF-8: cp1252, utf-16 ...", "NAME")] = (
        None
    )
    separator: Annotated[str | None, _reading("What separates cells, or `tab`.", "CHAR")] = None
    quoting: Annotated[bool | None, _reading("Whether quotes wrap cells or are text.")] = None
    decimal: Annotated[str | None, _reading("The decimal mark.", ".|,")] = None
    day_first: Annotated[
        bool | None, _reading("Whether 03/04/2024 is in April.", None, "--day-first/--month-first")
    ] = None
    sheet: Annotated[str | None, _reading("The sheet of a workbook.", "NAME")] = None
    images: Annotated[str | None, _reading("Where image paths start from.", "DIR")] = None
    context: Annotated[int | None, _reading("Preceding turns to read with a text.", "N")] = None
    dialogue: Annotated[str | None, _reading("The column that groups turns.", "COL")] = None
    missing: Annotated[
        list[str] | None, _reading("A value that means an empty cell. Repeatable.", "COL=VALUE")
    ] = None
    recode: Annotated[
        list[str] | None, _reading("Replace a value in a column. Repeatable.", "COL=OLD=NEW")
    ] = None
    convert: Annotated[
        list[str] | None,
        _reading("Multiply a column, and add to it. Repeatable.", "COL=TIMES[,PLUS]"),
    ] = None
    rename: Annotated[
        list[str] | None, _reading("Call a column as other datasets do. Repeatable.", "COL=NAME")
    ] = None
    as_is: Annotated[
        list[str] | None, _reading("A column whose odd values are true. Repeatable.", "COL")
    ] = None

    def options(self) -> "ReaderOptions":
        from labelspace.config.documents import validate
        from labelspace.config.reader_options import ReaderOptions

        given = asdict(self)
        labels: dict[str, list[str]] = {}
        for attribute, column in dict.fromkeys(
            pairs("--label", given.pop("label") or [], bare=True)
        ):
            labels.setdefault(attribute, []).append(column)
        given["labels"] = {name: each if each[1:] else each[0] for name, each in labels.items()}
        given["ratings"] = {}
        for name, column in pairs("--rating", given.pop("rating") or []):
            attribute, _, name = name.rpartition(".")
            given["ratings"].setdefault(attribute or name, {}).setdefault(name, []).append(column)
        if given.pop("labels_only"):
            given["sample"] = []
        elif self.sample and len(self.sample) == 1:
            given["sample"] = self.sample[0].split(",") if "," in self.sample[0] else self.sample[0]
        if self.columns:
            given["columns"] = [name.strip() for name in self.columns.split(",")]
        if self.label_names and Path(self.label_names[:250]).exists():
            given["label_names"] = str(Path(self.label_names).resolve())
        elif self.label_names and "=" in self.label_names:
            given["label_names"] = dict(pairs("--label-names", self.label_names.split(",")))
        given |= {"missing": {}, "recode": {}, "rename": dict(pairs("--rename", self.rename or []))}
        for column, value in pairs("--missing", self.missing or []):
            given["missing"].setdefault(column, []).append(value)
        for column, change in pairs("--recode", self.recode or []):
            given["recode"].setdefault(column, {}).update(pairs("--recode", [change]))
        given["convert"] = {
            column: dict(zip(("times", "plus"), terms.split(",", 1), strict=False))
            for column, terms in pairs("--convert", self.convert or [])
        }
        stated = {key: value for key, value in given.items() if value not in (None, {})}
        return validate(ReaderOptions, stated, "The flags")


def pairs(flag: str, values: list[str], *, bare: bool = False) -> list[tuple[str, str]]:
    """Split each `NAME=VALUE`. With `bare`, a lone `NAME` stands for `NAME=NAME`."""
    found = []
    for text in values:
        name, equals, value = text.partition("=")
        if not (name and (value or (bare and not equals))):
            raise InputError(f"{flag} has {text!r}. Write it as NAME=VALUE.")
        found.append((name, value or name))
    return found


def numbers(text: str) -> list[float] | None:
    """The numbers in `1,2,3` or `[1, 2, 3]`; None if it holds anything else."""
    try:
        return [float(part) for part in text.strip("[]").split(",")]
    except ValueError:
        return None
