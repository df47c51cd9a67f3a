"""Write a first project file from what inspection found."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from labelspace.data.inspect.inspection import Inspection, shared_modality
from labelspace.errors import ConflictError, InputError, Remedy
from labelspace.formats.columns import is_split
from labelspace.modalities import modality_named

_HEADING = """\
# A starting point: check the columns, then run `labelspace fit {name}`.
# Datasets that label the same thing use the same attribute, the key under `labels`.
"""
_UNTELLING = {"labels", "metadata", "data", "dataset", "annotations"}


def write_project(
    inspected: Sequence[tuple[Inspection, Path]],
    path: Path,
    stored: Mapping[Path, str] | None = None,
) -> None:
    """One dataset and taxonomy for each entry. Guessed label columns share their attributes.

    `stored` has the names of those entries whose path is a stored dataset's id or name.
    """
    stored = stored or {}
    for inspection, source in inspected:
        if not (
            inspection.sample and (inspection.label_columns or "ratings" in inspection.options)
        ):
            missing = "label" if inspection.sample else "sample"
            raise InputError(
                f"No {missing} column was found in {source.name}, so no project was written. "
                f"Its columns are {inspection.columns[:12]}. "
                + (Remedy.LABELS if inspection.sample else Remedy.SAMPLE)
            )
    if not (modality := shared_modality([inspection for inspection, _ in inspected])):
        held = ", ".join(
            f"{source.name} holds {modality_named(each.modality or '').plural}"
            for each, source in inspected
        )
        raise InputError(f"{held}. A space takes one modality. {Remedy.SAMPLE}")
    names = _names([Path(stored.get(source, source)) for _, source in inspected])
    shared = iter(_shared_attributes([each for each, _ in inspected if each.label_columns]))
    labels = [next(shared) if each.label_columns else {} for each, _ in inspected]
    rated = next((name for columns in labels for name in columns), "rating")
    datasets, heading = [], _HEADING.format(name=path.name)
    for name, columns, (inspection, source) in zip(names, labels, inspected, strict=True):
        options = dict(inspection.options)
        if others := [c for c in inspection.label_columns.values() if c not in columns.values()]:
            heading += f"# The labels of {name} could also be in {', '.join(map(repr, others))}.\n"
        if isinstance(file := options.get("label_names"), str) and Path(file).is_absolute():
            options["label_names"] = _relative(Path(file), path)
        if list(options.get("ratings", ())) == ["rating"]:  # a guess, which names no attribute
            options["ratings"] = {rated: options["ratings"]["rating"]}
        several = options.get("labels", {}).values()
        lists = {",".join(each): each for each in several if isinstance(each, list)}
        columns = {attribute: lists.get(column, column) for attribute, column in columns.items()}
        sample = inspection.sample[0] if len(inspection.sample) == 1 else inspection.sample
        place = {"dataset": str(source)} if source in stored else {"path": _relative(source, path)}
        first = {"name": name, **place, "sample": sample}
        if modality_named(modality).has_regions:
            del first["sample"]
        datasets.append(
            first | {"taxonomy": name} | options | ({"labels": columns} if columns else {})
        )
    project = {
        "name": _slug(path.stem if path.stem != "project" else "-".join(names[:3])),
        "modality": modality,
        "datasets": datasets,
    }
    text = yaml.safe_dump(project, sort_keys=False, allow_unicode=True, default_flow_style=None)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(heading + text)
    except FileExistsError:
        raise ConflictError(f"{path} already exists. Delete it, or name another file.") from None
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Name another file.") from None


def _relative(source: Path, project: Path) -> str:
    """So that the two can move together, unless they are far apart."""
    relative = os.path.relpath(source.resolve(), project.resolve().parent)
    return source.resolve().as_posix() if relative.count("..") > 3 else Path(relative).as_posix()


def _slug(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text).strip("-")[:60] or "data"


def _names(sources: list[Path]) -> list[str]:
    """After each file, or after its folder where files are called alike."""
    stems = [source.resolve().name.partition(".")[0] for source in sources]
    names: list[str] = []
    for source, stem in zip(sources, stems, strict=True):
        vague = stem.lower() in _UNTELLING or is_split(stem) or stems.count(stem) > 1
        name = _slug(source.resolve().parent.name if vague else stem)
        names.append(f"{name}-{len(names) + 1}" if name in names else name)
    return names


def _shared_attributes(inspections: list[Inspection]) -> list[dict[str, Any]]:
    """Files whose likely label columns differ in name each give their first, as one attribute."""
    found = [inspection.label_columns for inspection in inspections]
    if len({frozenset(columns) for columns in found}) <= 1:
        return found
    stated = [next(iter(each.label_columns)) for each in inspections if not each.labels_guessed]
    common = [name for name in found[0] if all(name in columns for columns in found)]
    attribute = [*stated, *common, *found[0]][0]
    return [
        {attribute: columns.get(attribute) or next(iter(columns.values()))}
        if inspection.labels_guessed
        else columns
        for inspection, columns in zip(inspections, found, strict=True)
    ]
