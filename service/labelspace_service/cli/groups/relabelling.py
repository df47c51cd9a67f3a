"""Commands that write rows: merge and relabel."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from labelspace.config.documents import validate
from labelspace.formats.writing import check_output
from labelspace.outputs.merging import MergeOptions
from labelspace.outputs.options import checked
from labelspace.outputs.relabelling import LabelOptions, Written
from labelspace_service.cli.commands import Reply, open_store
from labelspace_service.cli.flags import (
    DataPath,
    ReaderFlags,
    Rows,
    SpaceName,
)
from labelspace_service.cli.option_flags import RulesFile, rules_in
from labelspace_service.cli.terminal import progress_bars, say, show_table, warn
from labelspace_service.operations.catalogue import spaces
from labelspace_service.operations.data.dataset_names import open_named
from labelspace_service.operations.rows import merging, relabelling
from labelspace_service.operations.rows.local_runner import on_this_machine
from labelspace_service.operations.rows.ray_runner import on_ray
from labelspace_service.operations.watcher import Watcher


def merge(
    space: SpaceName,
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="A .parquet, .csv or .jsonl file. With --samples, a folder or a .zip.",
        ),
    ],
    options: MergeOptions,
    rules: RulesFile = None,
) -> Reply:
    """Write every dataset that was fitted or registered in a space into one file."""
    options = checked(MergeOptions, options)

    store = open_store()
    stored = spaces.open_space(store, space)
    ruled = rules_in(rules, stored.space, options)
    with progress_bars() as progress:
        done = merging.merge(store, stored, output, options, ruled, progress)
    warn(done.warnings)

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
        _show_summary(done, done.leaks)
        for each in done.translations:
            share = f"{each.expected_accuracy:.0%}"
            say(f"From {each.source}, expect {share} of {each.attribute} labels right.")
        if options["union"]:
            say(f"The union is the taxonomy {done.to!r}, which `--to` and `crosswalk` take too.")
        if options["samples"]:
            say("Its README.md says what it holds, and how to load it.")
        else:
            say(f"Its manifest is {done.output}.manifest.json.")
        warn(f"{r.samples:,} samples are in both {r.first} and {r.second}." for r in done.repeats)

    return Reply(done, show)


def relabel(
    space: SpaceName,
    path: DataPath,
    output: Rows,
    options: LabelOptions,
    reading: ReaderFlags,
    rules: RulesFile = None,
    taxonomy: Annotated[
        str | None, typer.Option(help="The taxonomy that the --label columns are in.")
    ] = None,
    prefix: Annotated[str, typer.Option(help="For the new columns' names, if they clash.")] = "",
    ray: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Run on a Ray cluster: HOST:PORT, auto or local."),
    ] = None,
) -> Reply:
    """Add coordinates to every row of a dataset: from its samples, its labels, or both.

    The store keeps the coordinates, for the explorer's map, but no copy of the file.
    """

    check_output(output)
    store = open_store()
    stored = spaces.open_space(store, space)
    ruled = rules_in(rules, stored.space, options)
    asked = {"taxonomy": taxonomy, "prefix": prefix, "rules": ruled, **options}
    source = open_named(store, path, reading.options(), stored.space.modality, path.resolve().name)
    plan = relabelling.Plan(
        stored, source, validate(relabelling.RelabelOptions, asked, "The flags")
    )
    runner = partial(on_ray, ray) if ray else on_this_machine
    with progress_bars() as progress:
        done = relabelling.relabel(store, plan, output, runner, Watcher(progress))
    warn(done.warnings)
    return Reply(done, lambda: _show_summary(done))


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in sorted(counts.items()))


def _show_summary(summary: Written, leaks: int = 0) -> None:
    say(f"Wrote {summary.written:,} of {summary.rows:,} rows to {summary.output}.")
    if summary.abstained:
        say(f"{sum(summary.abstained.values()):,} got no label ({_counts(summary.abstained)}).")
    if summary.rejected:
        causes = {"as leaks": leaks, "by your rules": summary.dropped - leaks}
        why = "".join(f" ({count:,} {cause})" for cause, count in causes.items() if count)
        say(f"Rejected {summary.rejected:,}{why}: {summary.rejected_file} has the reasons.")
    if summary.truncated:
        say(f"The encoder read only the start of {summary.truncated:,} long texts.")
    if summary.escaped:
        say(f"{summary.escaped:,} cells that look like formulas got an apostrophe. See --exact.")
