"""Fitting a project and storing the space, its datasets and their mappings."""

import os
import re
from pathlib import Path

from pydantic import BaseModel, Field

from labelspace.config.documents import validate
from labelspace.config.project import DatasetSpec, Project
from labelspace.data.dataset import open_spec
from labelspace.errors import InputError
from labelspace.labels.records import Grade
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Method
from labelspace.space.members import Member
from labelspace_service.operations.catalogue.spaces import add_version, check_name
from labelspace_service.operations.data.dataset_names import resolve
from labelspace_service.operations.data.datasets import Source, keep_copy, open_stored
from labelspace_service.operations.data.members import map_member
from labelspace_service.operations.jobs import Order
from labelspace_service.operations.records import Pinned
from labelspace_service.operations.versions.carrying import Carrier
from labelspace_service.operations.watcher import Watcher
from labelspace_service.schemas.findings import DatasetRecord
from labelspace_service.schemas.translations import TranslationScore
from labelspace_service.store.changes import Change
from labelspace_service.store.store import Store

_HUB_NAME = re.compile(r"(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", re.ASCII)


class FitOptions(BaseModel):
    seed: int = Field(default=0, ge=0, lt=2**32)
    method: Method = "default"
    keep_leaks: bool = Field(default=False, description="Learn from samples of a test split too")


class Fitted(Pinned):
    verdict: Grade
    reasons: list[str]
    axes: dict[str, int]
    taxonomies: list[str]
    datasets: list[DatasetRecord]
    translations: list[TranslationScore] = Field(default=[])
    columns: list[str] = Field(default=[])
    """Those that a sample is read from, where it is several."""
    not_carried_over: list[str]
    warnings: list[str]


def fit(
    store: Store, project: Project, options: FitOptions, watcher: Watcher, *, confine: bool = False
) -> Fitted:
    check_name(project.name)
    opened = [_open(store, project, spec, confine) for spec in project.datasets]
    return fit_sources(store, project, opened, options, watcher)


def fit_sources(
    store: Store,
    project: Project,
    opened: list[Source],
    options: FitOptions,
    watcher: Watcher,
    carrier: Carrier | None = None,
) -> Fitted:
    """`opened` holds each of the project's datasets."""
    with Change(store) as change:
        sources = [keep_copy(change, source, watcher.progress) for source in opened]
        from labelspace.training.fitting import fit_space  # heavy, and only a fit needs it

        key, folder = change.folder("spaces")
        datasets = {source.name: source.dataset for source in sources}
        space = fit_space(
            project,
            datasets,
            folder,
            **options.model_dump(),
            earlier=carrier.earlier_fit if carrier else None,
            progress=watcher.progress,
        )
        members = [
            map_member(change, space, source, spec.taxonomy, "fit", watcher.progress)
            for source, spec in zip(sources, project.datasets, strict=True)
        ]
        whole = FrozenSpace(folder, space.manifest)
        if carrier:
            own = [
                Member(each.name, each.taxonomy, datasets[each.name]) for each in project.datasets
            ]
            whole = carrier(change, whole, own)
        stated = project.model_dump(mode="json", exclude_unset=True, exclude={"datasets"})
        with change.commit() as connection:
            lost = carrier.lost_by_now(connection) if carrier else None
            summary = add_version(connection, key, project.name, whole, stated, lost)
            for member in members:
                member.record(connection, change, key, 0)
            if carrier:
                carrier.record(connection, change, key)
            fitted = Fitted(
                space=summary.name,
                reasons=space.verdict.reasons,
                datasets=list(map(DatasetRecord.model_validate, space.manifest.datasets)),
                translations=[
                    TranslationScore.model_validate(each.score)
                    for each in space.translations.values()
                ],
                columns=space.manifest.inputs.vector_columns,
                warnings=[*space.manifest.findings.warnings, *(carrier.reasons if carrier else [])],
                **summary.model_dump(include=set(Fitted.model_fields)),
            )
            watcher.commit(connection, fitted, None)
    return fitted


def order_fit(store: Store, project: Project, options: FitOptions) -> Order:
    """Check all that can be checked at once, so that a mistake is refused and not queued."""
    check_name(project.name)
    _check_paths(store, project)
    by_id = [
        spec.model_copy(update={"dataset": resolve(store, spec.dataset)}) if spec.dataset else spec
        for spec in project.datasets
    ]
    project = project.model_copy(update={"datasets": by_id})
    for spec in project.datasets:
        next(_open(store, project, spec, confine=True).dataset.batches(1), None)
    return Order(
        kind="fit",
        space=project.name,
        request={
            "project": project.model_dump(mode="json", exclude_unset=True),
            "options": options.model_dump(),
        },
        datasets=[spec.dataset for spec in project.datasets if spec.dataset],
    )


def run_fit(store: Store, order: Order, watcher: Watcher) -> None:
    project = validate(Project, order.request["project"], "The project")
    fit(store, project, FitOptions(**order.request["options"]), watcher, confine=True)


def _open(store: Store, project: Project, spec: DatasetSpec, confine: bool) -> Source:
    if spec.dataset:
        key = resolve(store, spec.dataset)
        return open_stored(store, key, spec.options, project.modality, name=spec.name)
    return Source(spec.name, open_spec(spec, project.modality, confine=confine))


def _check_paths(store: Store, project: Project) -> None:
    """A request may name a file only inside the folders that the operator has allowed."""
    folders = filter(None, store.settings.allowed_paths.split(os.pathsep))
    allowed = [Path(folder).resolve() for folder in folders]

    def is_allowed(path: Path) -> bool:
        if not path.is_absolute() or "\0" in str(path):
            return False
        return any(Path(os.path.realpath(path)).is_relative_to(folder) for folder in allowed)

    for spec in project.datasets:
        for file in spec.files:
            if not is_allowed(file.path):
                raise InputError(
                    f"The dataset {spec.name!r} names a `path` that this server may not read. "
                    "Upload it and give its id as `dataset`, or give an absolute path inside "
                    "LABELSPACE_ALLOWED_PATHS."
                )
    backbone = project.backbone or ""
    is_path = not _HUB_NAME.fullmatch(backbone) or Path(backbone).exists()
    if backbone and is_path and not is_allowed(Path(backbone)):
        raise InputError(
            "`backbone` names a folder that this server may not read. Give a model's name on "
            "Hugging Face, or an absolute path inside LABELSPACE_ALLOWED_PATHS."
        )
