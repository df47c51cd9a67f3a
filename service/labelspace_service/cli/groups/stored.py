"""Commands that list, show, move and delete what the store holds."""

from pathlib import Path
from typing import Annotated, Any

import typer

from labelspace.errors import InputError
from labelspace.outputs import export
from labelspace_service.cli.commands import Reply, open_store
from labelspace_service.cli.confirming import Consent
from labelspace_service.cli.flags import SpaceName
from labelspace_service.cli.scores import show_manifest
from labelspace_service.cli.terminal import say, show_fields, show_table
from labelspace_service.operations import jobs
from labelspace_service.operations.catalogue import spaces
from labelspace_service.operations.data import dataset_changes, dataset_names, datasets
from labelspace_service.operations.records import Page, pins
from labelspace_service.operations.upkeep import dependents
from labelspace_service.operations.versions import details, transfer

DatasetName = Annotated[str, typer.Argument(metavar="DATASET", help="Its id, or its name.")]
_JobId = Annotated[str, typer.Argument(metavar="JOB", help="Its id.")]


def _listing(page: "Page[Any]", nothing: str, *columns: str) -> Reply:
    rows = [[getattr(item, column) for column in columns] for item in page.items]
    header = [column.removesuffix("_at").replace("_", " ") for column in columns]
    return Reply(page, lambda: show_table(header, rows) if rows else say(nothing))


def list_spaces() -> Reply:
    """List every version of every space."""

    return _listing(
        spaces.list_spaces(open_store()),
        "There are no spaces yet. Run `labelspace demo` or `labelspace fit`.",
        *("name", "version", "revision", "modality", "verdict", "axes", "taxonomies", "created_at"),
    )


def show_space(space: SpaceName) -> Reply:
    """Show a space's verdict, axes and held-out scores."""

    detail = details.show_space(open_store(), space)
    return Reply(detail, lambda: show_manifest(detail.manifest, detail.not_carried_over))


def export_space(
    space: SpaceName,
    target: Annotated[
        Path | None, typer.Argument(metavar="[OUT]", help="A .zip file, or else a new folder.")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The same as OUT.")] = None,
    whole: Annotated[
        bool, typer.Option("--whole", help="For a backup: keep the texts and pictures it quotes.")
    ] = False,
) -> Reply:
    """Write a space, with its registrations and without its datasets, to a zip or a folder."""

    if (path := output or target) is None:
        raise InputError("There is nowhere to export to. Add `-o space.zip`, or `-o FOLDER`.")
    opened = spaces.open_space(open_store(), space).space
    contents = export.export_space(opened, path, whole=whole)
    return Reply(
        pins(opened) | {"output": str(path), "contents": contents},
        lambda: say("\n".join([f"Wrote {opened.name}@{opened.version} to {path}.", *contents])),
    )


def import_space(
    source: Annotated[Path, typer.Argument(metavar="PATH", help="An exported zip or folder.")],
    name: Annotated[str | None, typer.Option(help="Store it under another name.")] = None,
) -> Reply:
    """Check an exported space against its hashes, and store it as a new version."""

    stored = transfer.import_space(open_store(), source, name)
    return Reply(
        {"space": stored.name, **stored.model_dump(mode="json")},
        lambda: say(f"Stored {source} as {stored.name}@{stored.version}."),
    )


def delete_space(
    space: SpaceName,
    consent: Consent,
    every_version: Annotated[bool, typer.Option("--all", help="Delete every version.")] = False,
) -> Reply:
    """Delete a version, with its registrations and mappings. Its datasets stay."""

    store = open_store()
    consent.require(
        f"every version of {space}" if every_version and "@" not in space else f"the space {space}",
        lambda: dependents.of_space(store, space, every_version=every_version).dependents,
    )
    deleted = spaces.delete_space(store, space, every_version=every_version)
    return Reply({"deleted": deleted}, lambda: say(f"Deleted {', '.join(deleted)}."))


def list_datasets() -> Reply:
    """List the datasets that were uploaded, fitted or registered."""

    return _listing(
        datasets.list_datasets(open_store()),
        "There are no datasets yet. Fitting, registering and uploading each store one.",
        *("id", "name", "rows", "columns", "created_at", "replaced_by"),
    )


def show_dataset(dataset: DatasetName) -> Reply:
    """Show a stored dataset's size, columns and hash."""

    store = open_store()
    found = datasets.show_dataset(store, dataset_names.resolve(store, dataset))
    return Reply(found, lambda: show_fields(dict(found)))


def delete_dataset(
    dataset: DatasetName,
    consent: Consent,
    mappings: Annotated[
        bool, typer.Option("--mappings", help="Delete its relabellings' mappings too.")
    ] = False,
) -> Reply:
    """Delete a dataset that no space, mapping or job depends on."""

    store = open_store()
    key = dataset_names.id_for(store, dataset)  # a name that several have is too unsure here
    consent.require(f"the dataset {dataset}", lambda: dependents.of_dataset(store, key).dependents)
    dataset_changes.delete_dataset(store, key, with_mappings=mappings)
    return Reply({"deleted": [key]}, lambda: say(f"Deleted dataset {key}."))


def list_jobs() -> Reply:
    """List jobs, the newest first."""

    return _listing(
        jobs.list_jobs(open_store()),
        "There are no jobs. They come from requests to `labelspace serve`.",
        *("id", "kind", "space", "state", "progress", "created_at"),
    )


def show_job(job: _JobId) -> Reply:
    """Show a job's state, progress, and result or error."""

    found = jobs.show_job(open_store(), job)
    return Reply(found, lambda: show_fields(dict(found)))


def cancel_job(job: _JobId) -> Reply:
    """Stop a job. Nothing that it has done so far is kept."""

    return Reply(jobs.cancel_job(open_store(), job), lambda: say(f"Cancelled job {job}."))
