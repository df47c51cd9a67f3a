"""A project to a space on disk, whole or not at all."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack
from importlib import import_module
from pathlib import Path
from typing import get_args

import numpy as np
from threadpoolctl import threadpool_limits

from labelspace.config.project import Project
from labelspace.data.dataset import Dataset
from labelspace.data.held_out import HeldOut
from labelspace.errors import InputError, suggest
from labelspace.folders import new_folder
from labelspace.kinds.axes.earlier import EarlierAxes
from labelspace.labels.hints import Hints
from labelspace.labels.records import changed
from labelspace.limits import current_limits
from labelspace.modalities import modality_named
from labelspace.progress import Progress, kept_moving, silent
from labelspace.space.loaded import FrozenSpace, write_manifest
from labelspace.space.manifest import Manifest, Method, Taxonomy
from labelspace.space.runtime.preparation import Preparer
from labelspace.space.verdict import judge
from labelspace.training.assessment import Assessment
from labelspace.training.backbones.choosing import choose_backbone
from labelspace.training.extremes import extreme_cells
from labelspace.training.gallery import write_gallery
from labelspace.training.kernel.pipeline import fit_kernels
from labelspace.training.rated import labelled_part, with_ratings
from labelspace.training.sightings import find_sightings
from labelspace.training.taxonomies import declare, describe_taxonomies, relate_taxonomies
from labelspace.training.trained import Start
from labelspace.training.training_set import (
    declarations,
    declared_links,
    gather,
    layer_names,
)

_SMALL = 2_500_000  # numbers


def fit_space(
    project: Project,
    datasets: Mapping[str, Dataset],
    folder: str | Path,
    *,
    seed: int = 0,
    method: Method = "default",
    keep_leaks: bool = False,
    start: Start | None = None,
    earlier: Mapping[str, Taxonomy] | None = None,
    progress: Progress | None = None,
) -> FrozenSpace:
    """`datasets` holds each of the project's datasets by name. `folder` must be new or empty.

    A network's label means `start` in order, except under `baseline`, where they start at random.
    The axes follow those of an `earlier` version's taxonomies, given by their names in `project`.
    """
    if method not in get_args(Method):
        raise InputError(f"There is no method {method!r}. {suggest(method, get_args(Method))}")
    if not 0 <= seed < 2**63:
        raise InputError(f"The seed cannot be {seed}. Give a whole number from 0 to 2^63 - 1.")
    start, progress = start or ("random" if method == "baseline" else "ordered"), progress or silent
    if len(project.datasets) > current_limits().datasets:
        raise current_limits().exceeded("datasets", f"The project has {len(datasets):,} datasets")
    datasets = {spec.name: datasets[spec.name] for spec in project.datasets}
    for name in (name for name, each in datasets.items() if not each.has_samples):
        raise InputError(f"The dataset {name!r} has no samples. Name its `sample` column.")
    held = HeldOut(datasets.values(), project.split, keep_leaks=keep_leaks)
    whole, (project, datasets) = project, labelled_part(project, datasets, held)
    names = layer_names(project, datasets)
    for check in (declared_links, declarations):  # before a backbone is downloaded
        check(project, names)
    if method != "default" and (
        whole.taxonomies or any(a.turn for a in project.attributes.values())
    ):
        raise InputError(
            f"The method {method!r} takes no `taxonomies` and nothing `circular`. Remove them, "
            "or use the default method."
        )
    with new_folder(Path(folder)) as scratch, ExitStack() as threads:
        progress = threads.enter_context(kept_moving(progress))
        modality = modality_named(project.modality)
        every = {name: held.to_learn_from(each) for name, each in datasets.items()}
        usable = {spec.name: every[spec.name] for spec in project.datasets}
        chosen = choose_backbone(project, usable, method, scratch, seed, progress)
        inputs = modality.survey(datasets, chosen.backbone)
        prepare = Preparer(inputs, scratch)
        # Pixels need a network to learn their features. A tuned backbone has seen the train rows'
        # labels, so only dev rows can judge what is built on it.
        pixels = modality.gives_pixels(inputs)
        network = pixels or project.tune_backbone or method != "default"
        material = gather(project, datasets, prepare, seed if network else None, progress, held)
        material.warnings += chosen.warnings
        material.earlier = EarlierAxes.of(
            {name: each.layers for name, each in (earlier or {}).items()}
        )
        if inputs.vector_width:
            material.warnings += extreme_cells(material, inputs.vector_columns, fatal=network)
        sightings = find_sightings(project, usable, prepare, progress) if modality.has_spans else {}
        hints = Hints(
            material.links, project.use_names, prepare.embed_names, modality.has_regions, sightings
        )
        if network:
            from labelspace.training.network.pipeline import fit_network  # and so torch, slowly

            trained = fit_network(
                project, material, hints, inputs, method, start, seed, scratch, progress
            )
        else:
            if material.values.size < _SMALL:
                threads.enter_context(_one_thread())
            trained = fit_kernels(project, material, inputs, hints, seed, scratch, progress)
        trained = declare(material, trained, hints)
        progress("Judging the translations", 0, None)
        taxonomies = describe_taxonomies(material, trained)
        taxonomies = relate_taxonomies(taxonomies, material, trained, hints, scratch)
        assessment = Assessment(material, trained, np.random.default_rng(seed))
        records, findings = assessment.datasets(), assessment.findings(regions=modality.has_regions)
        scores = [each.score for taxonomy in taxonomies for each in taxonomy.translations]
        manifest = Manifest(
            name=project.name,
            seed=seed,
            method=method,
            use_names=project.use_names,
            settings=trained.settings | chosen.losses | held.settings,
            inputs=inputs,
            attributes=[each.record for each in trained.attributes],
            content=trained.content,
            novelty_limit=trained.novelty_limit,
            taxonomies=taxonomies,
            datasets=records,
            verdict=judge(records, findings, taxonomies, scores, regions=modality.has_regions),
            findings=findings,
        )
        space = FrozenSpace(scratch, manifest)
        if any(each.ratings for each in datasets.values()):
            manifest = with_ratings(space, whole, every, progress)
            verdict = judge(manifest.datasets, manifest.findings, taxonomies, scores)
            manifest = changed(manifest, verdict=verdict)
        gallery = write_gallery(space, usable)
        write_manifest(changed(manifest, gallery=gallery), scratch)
    return FrozenSpace.load(folder)


def _one_thread() -> AbstractContextManager[object]:
    """NumPy and SciPy each have a pool of threads, and on small matrices they hinder each other."""
    import_module("scipy.linalg")  # which loads its pool
    limit: AbstractContextManager[object] = threadpool_limits(1, "blas")
    return limit
