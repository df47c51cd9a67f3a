"""The command that asks a person about a few rows, and applies the answers."""

from pathlib import Path
from typing import Annotated

import typer

from labelspace.errors import InputError
from labelspace.space.review.sheet import read_sheet
from labelspace_service.cli.commands import Reply, open_store
from labelspace_service.cli.flags import Seed, SpaceName
from labelspace_service.cli.scores import show_translations
from labelspace_service.cli.terminal import progress_bars, say, show_next, warn
from labelspace_service.operations.edits import reviews
from labelspace_service.schemas.additions import Measured


def review(
    space: SpaceName,
    to: Annotated[
        str, typer.Option(metavar="NAME", help="The taxonomy or the rating to answer in.")
    ],
    rows: Annotated[
        int, typer.Option(min=1, metavar="N", help="How many rows to ask about.")
    ] = 100,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="OUT.csv", help="The sheet to write.")
    ] = None,
    apply: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A sheet with answers, to learn from.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of that sheet, if it is not UTF-8.")
    ] = None,
    seed: Seed = 0,
) -> Reply:
    """Write the rows that are most worth labelling by hand, or apply their answers."""
    if output and not apply:
        return _ask(space, to, rows, seed, output)
    if apply and not output:
        return _apply(space, to, apply, encoding)
    raise InputError("Give either -o, to write a sheet, or --apply, to learn from one.")


def _ask(space: str, to: str, rows: int, seed: int, output: Path) -> Reply:
    with progress_bars() as progress:
        asking = reviews.Asking(to=to, rows=rows, seed=seed)
        sheet = reviews.write_sheet(open_store(), space, asking, output, progress)
    random = sum(row.picked == "random" for row in sheet.rows)
    none = " or ".join(dict.fromkeys(sheet.none.values()))
    wanted = f"label in {to!r}, or {none} if it has none there" if none else sheet.to
    if sheet.scale and None not in sheet.scale:
        wanted += ", as a number. Its scale runs from {:g} to {:g}".format(*sheet.scale)

    def show() -> None:
        say(
            f"Wrote {len(sheet.rows):,} rows to {output}; {random:,} of them were picked at random."
        )
        say(f"Under `answer`, type each row's {wanted}.")
        show_next(["review", f"{sheet.space}@{sheet.version}", "--to", to, "--apply", str(output)])

    counts = {"output": str(output), "rows": len(sheet.rows), "random": random}
    return Reply(sheet.model_dump() | counts, show)


def _apply(space: str, to: str, path: Path, encoding: str | None) -> Reply:
    with progress_bars() as progress:
        done = reviews.apply(open_store(), space, to, read_sheet(path, encoding), progress)

    def show() -> None:
        say(
            f"Applied {done.answers:,} answers to {done.space}@{done.version}, "
            f"now at revision {done.revision}."
        )
        for each in done.measured:
            say(_in_words(done.to, each))
        show_translations(done.translations)
        warn(done.warnings)

    return Reply(done, show)


def _in_words(to: str, found: Measured) -> str:
    if found.error is not None:
        return (
            f"{to}: {found.rows:,} random rows are off by {found.error:.3g} on average, and "
            f"{found.accuracy:.0%} lie inside their 90% intervals. With no review, those figures "
            f"were {found.error_before:.3g} and {found.before:.0%}."
        )
    return (
        f"{found.attribute}: {found.accuracy:.0%} of {found.rows:,} random rows are right "
        f"(95% interval {found.low:.0%} to {found.high:.0%}). "
        f"With no review, {found.before:.0%} were."
    )
