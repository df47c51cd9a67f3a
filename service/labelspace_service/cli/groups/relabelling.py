"""Commands that write rows: merge and relabel."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from labelspace_service.cli.commands import Reply, open_store
from labelspace_service.cli.flags import (
    DataPath,
    ReaderFlags,
    Rows,
    SpaceName,
    TranslationFlags,
    numbers,
)
from labelspace_service.cli.terminal import progress_bars, say, show_table, warn

if TYPE_CHECKING:
    from labelspace.backend import FrozenSpace, RelabelSummary


def merge(
    space: SpaceName,
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="A .csv, .jsonl or .parquet file. With --samples, a folder or a .zip.",
        ),
    ],
    translating: TranslationFlags,
    union: Annotated[
        bool, typer.Option("--union", help="Label rows in the finest scheme that all support.")
    ] = False,
    samples: Annotated[
        bool, typer.Option("--samples", help="Write a dataset to train on, with files and a card.")
    ] = False,
    without: Annotated[
        list[str] | None, typer.Option(metavar="DATASET", help="Leave it out. Repeatable.")
    ] = None,
    coordinates: Annotated[bool, typer.Option(help="Write each row's coordinates.")] = True,
    keep_columns: Annotated[
        bool | None, typer.Option(help="Add the datasets' other columns, as --samples does.")
    ] = None,
    drop_leaks: Annotated[
        bool, typer.Option("--drop-leaks", help="Drop rows whose sample is also in a test split.")
    ] = False,
    split: Annotated[
        str | None,
        typer.Option(metavar="80,10,10", help="Deal rows with no split to train, dev and test."),
    ] = None,
    top_probabilities: Annotated[
        int | None, typer.Option(metavar="N", help="Write only each row's N likeliest labels.")
    ] = None,
) -> Reply:
    """Write every dataset that was fitted or registered in a space into one file."""
    from labelspace.backend import merge_options
    from labelspace_service.operations.rows import merging
    from labelspace_service.operations.versions import spaces

    shares = None if split is None else numbers(split.replace("/", ",").replace("%", "")) or []
    options = merge_options(
        output,
        samples,
        without or [],
        coordinates,
        keep_columns,
        drop_leaks,
        shares,
        top_probabilities,
    )
    store = open_store()
    stored = spaces.open_space(store, space)
    with progress_bars() as progress:
        done = merging.merge(
            store, stored, output, translating.translation(), progress, union=union, options=options
        )
    _warn_of_verdict(stored.space)

    def show() -> None:
        show_table(
            ["dataset", "taxonomy", "written", "rejected", "outliers", "labels decided by"],
            (
                [each.name, each.taxonomy, each.written, each.rejected, each.outliers, decided]
                for each in done.datasets
                for decided in ["\n".join(f"{a}: {_counts(c)}" for a, c in each.decided_by.items())]
            ),
        )
        say()
        _show_summary(done, "as leaks or by your rules" if drop_leaks else "by your rules")
        for each in done.translations:
            share = f"{each.expected_accuracy:.0%}"
            say(f"From {each.source}, expect {share} of {each.attribute} labels right.")
        if union:
            say(f"The union is the taxonomy {done.to!r}, which `--to` and `crosswalk` take too.")
        if samples:
            say("Its README.md says what it holds, and how to load it.")
        else:
            say(f"Its manifest is {done.output}.manifest.json.")
        warn(f"{r.samples:,} samples are in both {r.first} and {r.second}." for r in done.repeats)

    return Reply(done, show)


def relabel(
    space: SpaceName,
    path: DataPath,
    output: Rows,
    translating: TranslationFlags,
    reading: ReaderFlags,
    taxonomy: Annotated[
        str | None, typer.Option(help="The taxonomy that the --label columns are in.")
    ] = None,
    prefix: Annotated[str, typer.Option(help="For the new columns' names, if they clash.")] = "",
    ray: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Run on a Ray cluster: HOST:PORT, auto or local."),
    ] = None,
) -> Reply:
    """Add coordinates to every row of a dataset: from its samples, its labels, or both."""
    from labelspace.backend import check_output
    from labelspace_service.operations.data.dataset_names import open_named
    from labelspace_service.operations.rows import relabelling
    from labelspace_service.operations.rows.local_runner import on_this_machine
    from labelspace_service.operations.rows.ray_runner import on_ray
    from labelspace_service.operations.versions import spaces
    from labelspace_service.operations.watcher import Watcher

    check_output(output)
    store = open_store()
    stored = spaces.open_space(store, space)
    options = relabelling.RelabelOptions(
        taxonomy=taxonomy, prefix=prefix, **dict(translating.translation())
    )
    source = open_named(store, path, reading.options(), stored.space.modality, path.resolve().name)
    plan = relabelling.Plan(stored, source, options)
    runner = partial(on_ray, ray) if ray else on_this_machine
    with progress_bars() as progress:
        done = relabelling.relabel(store, plan, output, runner, Watcher(progress))
    _warn_of_verdict(stored.space)
    warn(done.warnings)
    return Reply(done, lambda: _show_summary(done))


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in sorted(counts.items()))


def _warn_of_verdict(space: "FrozenSpace") -> None:
    if space.verdict.grade == "do-not-use":
        warn([f"{space.name}@{space.version} is do-not-use. {' '.join(space.verdict.reasons)}"])


def _show_summary(summary: "RelabelSummary", why: str = "by your rules") -> None:
    say(f"Wrote {summary.written:,} of {summary.rows:,} rows to {summary.output}.")
    if summary.rejected:
        ruled = f" ({summary.dropped:,} {why})" if summary.dropped else ""
        say(f"Rejected {summary.rejected:,}{ruled}: {summary.rejected_file} has the reasons.")
    if summary.truncated:
        say(f"The encoder read only the start of {summary.truncated:,} long texts.")
    if summary.escaped:
        say(f"{summary.escaped:,} cells that look like formulas got an apostrophe. See --exact.")
