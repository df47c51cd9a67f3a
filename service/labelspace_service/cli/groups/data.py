"""Commands about files, which change no store: inspect and generate."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from labelspace.errors import ConflictError, InputError
from labelspace_service.cli.commands import Reply
from labelspace_service.cli.flags import ReaderFlags, Seed
from labelspace_service.cli.terminal import (
    progress_bars,
    say,
    show_fields,
    show_next,
    show_table,
    warn,
)

if TYPE_CHECKING:
    from labelspace.data.inspect.inspection import Inspection
    from labelspace_service.operations.data.dataset_names import Named

_Folder = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="A new folder.")]
_LABELS_SHOWN, _REJECTED_SHOWN = 60, 10


def inspect(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="Tables, folders, archives or stored datasets."),
    ],
    reading: ReaderFlags,
    project: Annotated[
        Path | None,
        typer.Option(
            "--project", "--output", "-o", metavar="PROJECT.yaml", help="Write a project file."
        ),
    ] = None,
    contact_sheet: Annotated[
        Path | None, typer.Option(metavar="OUT.png", help="Draw what the encoder will see.")
    ] = None,
) -> Reply:
    """Show how datasets would be read, and write a first project file. Nothing is stored.

    Where files name their columns differently, repeat --sample or --label: each file takes the one
    that it has, as in `--label mood=stars --label mood=Feeling`.
    """
    from labelspace.data.inspect.first_project import write_project
    from labelspace.data.inspect.inspection import compare_inspected, inspect_dataset

    if contact_sheet and len(paths) > 1:
        raise InputError("A contact sheet shows one dataset. Give one PATH.")
    if project and project.exists():
        raise ConflictError(f"{project} already exists. Delete it, or name another file.")
    stored = _stored(paths)

    def source(path: Path, flags: ReaderFlags) -> object:
        return stored[path].open(flags.options()) if path in stored else path

    shared = list(zip(paths, _share_out(reading, paths, source), strict=True))
    with progress_bars() as progress:
        found = [
            inspect_dataset(source(path, flags), flags.options(), progress=progress)
            for path, flags in shared
        ]
    for path, inspection in zip(paths, found, strict=True):
        _require_rows(path, inspection)
    if len(paths) > 1:
        names = [path.name for path in paths]
        inspected = {
            name if names.count(name) == 1 else str(path): (source(path, flags), each)
            for name, (path, flags), each in zip(names, shared, found, strict=True)
        }
        found[-1].warnings += compare_inspected(inspected)
    if contact_sheet:
        from labelspace.config.reader_options import ReaderOptions
        from labelspace.data.inspect.contact_sheet import write_contact_sheet

        path, guessed = paths[0], ReaderOptions(**found[0].options)
        data = stored[path].open(guessed) if path in stored else path
        write_contact_sheet(data, found[0], contact_sheet)
    if project:
        known = {path: each.name for path, each in stored.items()}
        write_project(list(zip(found, paths, strict=True)), project, known)

    def show() -> None:
        for path, inspection in zip(paths, found, strict=True):
            _show_inspection(path, inspection)
        for written in filter(None, (contact_sheet, project)):
            say(f"\nWrote {written}.")
        show_next(["fit", project] if project else ["inspect", *paths, "-o", "project.yaml"])

    return Reply(found[0] if len(found) == 1 else {"datasets": found}, show)


def _stored(paths: list[Path]) -> dict[Path, "Named"]:
    if all(map(Path.exists, paths)):  # which spares the database's imports
        return {}
    from labelspace_service.operations.data.dataset_names import find_stored

    return find_stored(paths)


def _require_rows(path: Path, found: "Inspection") -> None:
    if not found.rows:
        first = (f"{row.file}, line {row.line}: {row.reason}" for row in found.rejected_rows[:3])
        raise InputError(
            f"No row of {path.name} was accepted ({found.rejected:,} rejected). "
            f"{'. '.join(first)}. Mend the file, or say how to read it: see `inspect --help`."
        )


def _share_out(
    reading: ReaderFlags, paths: list[Path], source: Callable[[Path, ReaderFlags], object]
) -> list[ReaderFlags]:
    """Each file's own --sample and --label. One that no file has goes to all, to be refused."""
    from labelspace.data.dataset import open_dataset
    from labelspace.formats.columns import match_column

    if len(paths) == 1 or not (reading.sample or reading.label):
        return [reading] * len(paths)
    bare = replace(reading, sample=None, label=None)
    every = [open_dataset(source(path, bare), bare.options()).schema.names for path in paths]

    def is_for(columns: list[str], name: str) -> bool:
        return bool(match_column(name, columns)) or not any(match_column(name, c) for c in every)

    return [
        replace(
            reading,
            sample=[name for name in reading.sample or [] if is_for(columns, name)] or None,
            label=[pair for pair in reading.label or [] if is_for(columns, pair.split("=", 1)[-1])],
        )
        for columns in every
    ]


def _show_inspection(path: Path, found: "Inspection") -> None:
    from labelspace.modalities import modality_named

    held = found.modality and modality_named(found.modality).plural
    counted = found.duplicates.model_dump(exclude={"examples"})
    fields: dict[str, object] = {
        **{file.name: file.detected for file in found.files[:10]},
        "columns": found.columns[:30],
        "modality": found.modality,
        "samples": found.sample and f"{held} in {', '.join(found.sample[:6])}",
        "labels": found.label_columns,
        "ratings": {
            n: c for own in found.options.get("ratings", {}).values() for n, c in own.items()
        },
        "weight": found.options.get("weight"),
        "rows": f"{found.rows:,} accepted, {found.rejected:,} rejected",
        "splits": found.splits,
        "unlabelled": {name: count for name, count in found.unlabelled.items() if count},
        "files ignored": found.ignored or None,
        "duplicates": {name.replace("_", " "): count for name, count in counted.items() if count},
    }
    show_fields(fields, str(path))
    for example in found.duplicates.examples[:_REJECTED_SHOWN]:
        say(f"  {example}")
    splits = list(found.labels_by_split) if len(found.labels_by_split) > 1 else []
    for attribute, counts in found.labels.items():
        by_split = [found.labels_by_split[split].get(attribute, {}) for split in splits]
        shown, heads = list(counts.items())[:_LABELS_SHOWN], splits
        if weighted := found.weighted.get(attribute):
            by_split.append({name: round(total) for name, total in weighted.items()})
            heads = [*splits, "weighted"]
        show_table(
            ["label", "rows", *heads],
            ([name, count, *(each.get(name, 0) for each in by_split)] for name, count in shown),
            f"{attribute}: {len(counts):,} labels",
        )
    if found.rejected_rows:
        rows = ([row.file, row.line, row.reason] for row in found.rejected_rows[:_REJECTED_SHOWN])
        show_table(["file", "line", "reason"], rows, f"Rejected: {found.rejected:,}")
    warn(found.warnings)


def sprites(
    output: _Folder,
    count: Annotated[int, typer.Option(help="Images of each shape.")] = 8000,
    seed: Seed = 0,
    source: Annotated[
        Path | None, typer.Option(metavar="NPZ", help="Take them from the official dSprites file.")
    ] = None,
) -> Reply:
    """Draw ellipses, squares and hearts, labelled by position under three taxonomies."""
    from labelspace.synthetic.sprites import generate_sprites

    with progress_bars() as progress:
        project = generate_sprites(output, count=count, seed=seed, source=source, progress=progress)
    return _generated(output, project)


def heads(
    output: _Folder,
    model: Annotated[
        Path,
        typer.Option(
            metavar="PATH",
            help="A morphable model: an npz, an ICT-FaceKit folder or Basel Face Model 2019.",
        ),
    ],
    identities: Annotated[int, typer.Option(help="How many different heads.")] = 100,
    steps: Annotated[int, typer.Option(help="Yaws of each head, and light angles of each.")] = 31,
    seed: Seed = 0,
) -> Reply:
    """Render heads under every yaw and light angle, with 5 and 3 labels."""
    from labelspace.synthetic.heads import generate_heads

    with progress_bars() as progress:
        project = generate_heads(
            output, model, identities=identities, steps=steps, seed=seed, progress=progress
        )
    return _generated(output, project)


def _generated(output: Path, project: Path) -> Reply:
    def show() -> None:
        say(f"Wrote the images, their labels and a project file to {output}.")
        show_next(["fit", project])

    return Reply({"output": str(output), "project": str(project)}, show)
