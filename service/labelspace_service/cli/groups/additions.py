"""Commands for what is appended to a frozen space: taxonomies and calibrations."""

from pathlib import Path
from typing import Annotated

import typer

from labelspace.config.documents import load_yaml, validate
from labelspace.errors import InputError
from labelspace_service.cli.commands import Reply, open_store
from labelspace_service.cli.flags import DataPath, ReaderFlags, SpaceName
from labelspace_service.cli.scores import show_labels
from labelspace_service.cli.terminal import progress_bars, say, show_table, warn
from labelspace_service.operations.catalogue import spaces
from labelspace_service.operations.data.dataset_names import open_named
from labelspace_service.operations.edits import additions
from labelspace_service.operations.records import pins
from labelspace_service.operations.watcher import Watcher

_Name = Annotated[str, typer.Argument(metavar="NAME", help="The taxonomy's name.")]


def add_taxonomy(
    space: SpaceName,
    name: _Name,
    reading: ReaderFlags,
    path: Annotated[
        Path | None,
        typer.Argument(metavar="[PATH]", help="Labelled examples: a table, folder or archive."),
    ] = None,
    links: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="YAML: {ATTR: {NEW LABEL: {TAXONOMY: LABEL or LABELS}}}"),
    ] = None,
    gaussians: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="YAML: {ATTR: {LABEL: {mean: NUMBERS, sd: NUMBERS}}}"),
    ] = None,
    definitions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="YAML: {ATTR: {LABEL: DEFINITION}}")
    ] = None,
    order: Annotated[
        Path | None, typer.Option(metavar="FILE", help="YAML: {ATTR: [LOWEST, ..., HIGHEST]}")
    ] = None,
    ranges: Annotated[
        Path | None, typer.Option(metavar="FILE", help="YAML: {ATTR: {LABEL: [FROM, UP TO]}}")
    ] = None,
    parents: Annotated[
        Path | None, typer.Option(metavar="FILE", help="YAML: {ATTR: {LABEL: PARENT}}")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="In place of the registered taxonomy of that name.")
    ] = False,
) -> Reply:
    """Place a new taxonomy in a space: from examples, links to known labels, or Gaussians.

    No coordinate moves. Examples and links may be given together. Definitions or ranges alone
    give a taxonomy that is unverified, until it is added again with examples.
    """

    files = {"definitions": definitions, "order": order, "ranges": ranges, "parents": parents}
    if bool(path or links) == bool(gaussians) and (gaussians or not any(files.values())):
        raise InputError(
            "Give a PATH of examples, --links, or both; or else --gaussians alone. With none of "
            "those, give --definitions or --ranges."
        )
    files |= {"links": links, "gaussians": gaussians}
    stated = {key: load_yaml(file) for key, file in files.items() if file}
    placing = validate(
        additions.Placing, {"name": name, "replace": replace, **stated}, "The taxonomy"
    )
    store = open_store()
    stored, examples = spaces.open_space(store, space), None
    if path:
        examples = open_named(store, path, reading.options(), stored.space.modality, name)
    with progress_bars() as progress:
        done = additions.register(store, stored, placing, examples, Watcher(progress))

    def show() -> None:
        say(f"Added {done.name!r} to {done.space}@{done.version}, now at revision {done.revision}.")
        show_labels(done)

    return Reply(done, show)


def list_taxonomies(
    space: Annotated[
        str | None, typer.Argument(metavar="[SPACE]", help="By default, every space.")
    ] = None,
) -> Reply:
    """List taxonomies and their labels."""

    page = additions.list_taxonomies(open_store(), space)
    rows = [
        [
            *(
                f"{each.space}@{each.version}",
                each.name,
                "names (unverified)" if each.origin == "names" else each.origin,
                layer.attribute,
            ),
            [label.name for label in layer.labels],
        ]
        for each in page.items
        for layer in each.layers
    ]
    header = ["space", "taxonomy", "from", "attribute", "labels"]
    return Reply(page, lambda: show_table(header, rows) if rows else say("There are none yet."))


def show_taxonomy(space: SpaceName, name: _Name) -> Reply:
    """Show each label's Gaussian and held-out quality."""

    opened = spaces.open_space(open_store(), space).space
    taxonomy = additions.StoredTaxonomy(**pins(opened), **dict(opened.taxonomy(name)))
    return Reply(taxonomy, lambda: show_labels(taxonomy))


def calibrate(
    space: SpaceName,
    path: DataPath,
    attribute: Annotated[str, typer.Option(metavar="ATTR", help="Whose coordinates to map.")],
    ratings: Annotated[str, typer.Option(metavar="COL,COL", help="Columns of numbers.")],
    reading: ReaderFlags,
) -> Reply:
    """Learn from rated samples to give coordinates in named units, in every later output."""

    store = open_store()
    stored = spaces.open_space(store, space)
    name = f"{attribute}-ratings"
    rated = open_named(store, path, reading.options(), stored.space.modality, name)
    columns = [column.strip() for column in ratings.split(",")]
    done = additions.calibrate(store, stored, rated, attribute, columns)

    def show() -> None:
        say(f"Calibrated {done.space}@{done.version}, now at revision {done.revision}.")
        show_table(
            ["column in outputs", "rows", "r", "RMSE"],
            ([f"{attribute}_{each.name}", each.rows, each.r, each.rmse] for each in done.ratings),
            "Leaving one row out",
        )
        warn(done.warnings)

    return Reply(done, show)
