"""Commands that add, inspect, extend, replace, rename and export stored datasets."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from labelspace.config.documents import validate
from labelspace.data.inspect import inspection
from labelspace_service.cli.commands import Reply, open_store
from labelspace_service.cli.flags import DataPath, ReaderFlags
from labelspace_service.cli.groups.data import _show_inspection
from labelspace_service.cli.groups.stored import DatasetName
from labelspace_service.cli.terminal import progress_bars, say, show_next
from labelspace_service.operations.data import (
    dataset_changes,
    dataset_export,
    dataset_names,
    datasets,
)


def add_dataset(
    path: DataPath,
    reading: ReaderFlags,
    name: Annotated[str | None, typer.Option(help="By default, the file's.")] = None,
) -> Reply:
    """Store a copy of a dataset. Its name can then stand for a PATH."""

    rows = dataset_changes.NewRows(path, reading.options())
    with progress_bars() as progress:
        done = dataset_changes.add_dataset(open_store(), rows, name, progress)
    return Reply(done, lambda: say(f"Stored {done.rows:,} rows as {done.name!r} ({done.id})."))


def inspect_dataset(dataset: DatasetName, reading: ReaderFlags) -> Reply:
    """Show how a stored dataset is read, as `labelspace inspect` does for a file."""

    store = open_store()
    key = dataset_names.resolve(store, dataset)
    source = datasets.open_stored(store, key, reading.options(), None)
    with progress_bars() as progress:
        found = inspection.inspect_dataset(source.dataset, progress=progress)
    return Reply(found, lambda: _show_inspection(Path(source.name), found))


def append_rows(dataset: DatasetName, path: DataPath, reading: ReaderFlags) -> Reply:
    """Add rows, which may have new labels. Fitted versions keep the rows that they had."""
    return _replace(dataset, path, reading, keep_rows=True)


def replace_dataset(dataset: DatasetName, path: DataPath, reading: ReaderFlags) -> Reply:
    """Put other rows in a dataset's place. Fitted versions keep the rows that they had."""
    return _replace(dataset, path, reading, keep_rows=False)


def _replace(dataset: str, path: Path, reading: ReaderFlags, *, keep_rows: bool) -> Reply:

    store, rows = open_store(), dataset_changes.NewRows(path, reading.options())
    key = dataset_names.resolve(store, dataset)
    with progress_bars() as progress:
        done = dataset_changes.replace_dataset(
            store, key, rows, keep_rows=keep_rows, progress=progress
        )

    def show() -> None:
        say(f"{done.name!r} now has {done.rows:,} rows, and the id {done.id}.")
        if users := dataset_changes.spaces_behind(store, done.id):
            show_next(*(["space", "refit", name] for name in users))

    return Reply(done, show)


def rename_dataset(
    dataset: DatasetName, new: Annotated[str, typer.Argument(metavar="NEW")]
) -> Reply:
    """Give a stored dataset another name. Merges keep the name that it was fitted under."""

    store, to = open_store(), validate(dataset_changes.DatasetName, {"name": new}, "The dataset")
    done = dataset_changes.rename_dataset(store, dataset_names.resolve(store, dataset), to)
    return Reply(done, lambda: say(f"Dataset {done.id} is now called {done.name!r}."))


def export_dataset(
    dataset: DatasetName,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT.zip")],
    format: Annotated[
        Literal["csv", "jsonl", "parquet"], typer.Option(help="Of the table in the zip.")
    ] = "csv",
    exact: Annotated[
        bool, typer.Option("--exact", help="In a CSV, do not guard cells that look like formulas.")
    ] = False,
) -> Reply:
    """Write a stored dataset's rows, with their images, to a zip."""

    store, options = open_store(), dataset_export.ExportOptions(format=format, exact=exact)
    key = dataset_names.resolve(store, dataset)
    done = dataset_export.export_dataset(store, key, output, options)
    rejected = f" Its rejected.log lists {done.rejected:,} more." if done.rejected else ""
    return Reply(done, lambda: say(f"Wrote {done.written:,} rows to {output}.{rejected}"))
