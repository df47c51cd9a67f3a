"""The part that rated datasets play in a fit."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from labelspace.config.declarations import Declared
from labelspace.config.project import Project
from labelspace.data.dataset import Dataset
from labelspace.data.held_out import HeldOut
from labelspace.data.rating_columns import raters_mean
from labelspace.labels.records import Doubt, changed
from labelspace.progress import Progress
from labelspace.ratings.fitting import TELLING
from labelspace.space.extend.calibration import check_rating_names, fit_ratings, require_varied
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import DatasetRecord, Manifest
from labelspace.space.members import Member

_BANDS = 5


def labelled_part(
    project: Project, datasets: Mapping[str, Dataset], held: HeldOut
) -> tuple[Project, dict[str, Dataset]]:
    """What the axes are fitted on. Where no dataset labels an attribute, its first rating is cut
    into bands, which become that dataset's taxonomy. Also refuses what cannot be a rating."""
    datasets, declared = dict(datasets), dict(project.taxonomies)
    labelled = {attribute for each in datasets.values() for attribute in each.attributes}
    for spec in project.datasets:
        for attribute, names in datasets[spec.name].ratings.items():
            check_rating_names(attribute, names)
            usable = held.to_learn_from(datasets[spec.name])
            values = {name: _train_values(usable, attribute, name) for name in names}
            for name, own in values.items():
                require_varied(name, spec.name, own)
            if attribute not in labelled:
                labelled.add(attribute)
                bands = _bands(values[names[0]])
                datasets[spec.name] = datasets[spec.name].banded(attribute, names[0], bands)
                own_declared = {attribute: Declared(order=list(bands))}
                declared[spec.taxonomy] = declared.get(spec.taxonomy, {}) | own_declared
    specs = [spec for spec in project.datasets if datasets[spec.name].attributes]
    return changed(project, datasets=specs, taxonomies=declared), datasets


def _train_values(dataset: Dataset, attribute: str, name: str) -> np.ndarray:
    parts = (
        raters_mean(batch.ratings[attribute][name])[[split != "test" for split in batch.splits]]
        for batch in dataset.batches()
        if len(batch)
    )
    values = np.concatenate([np.zeros(0), *parts])
    return np.asarray(values[np.isfinite(values)])


def _bands(values: np.ndarray) -> dict[str, float]:
    """Each one's name, and its lowest value."""
    cuts = np.quantile(values, np.arange(1, _BANDS) / _BANDS, method="higher")
    cuts = np.unique([float(f"{cut:.6g}") for cut in cuts if cut > values.min()] or values.max())
    names = [f"{low:.6g} to {high:.6g}" for low, high in pairwise(cuts)]
    names = [f"under {cuts[0]:.6g}", *names, f"{cuts[-1]:.6g} or more"]
    return dict(zip(names, [-np.inf, *cuts], strict=True))


def with_ratings(
    space: FrozenSpace, project: Project, usable: Mapping[str, Dataset], progress: Progress
) -> Manifest:
    """With a record of each dataset that has only ratings, and a finding for each rating."""
    manifest = space.manifest
    members = [Member(spec.name, spec.taxonomy, usable[spec.name]) for spec in project.datasets]
    ratings, rows = fit_ratings(space, members, progress)
    records, findings = {each.name: each for each in manifest.datasets}, manifest.findings
    warnings = [*findings.warnings, *(text for each in ratings for text in each.warnings)]
    for member in (each for each in members if each.name not in records):
        splits = rows[member.name].rows.splits
        counts = {"dev": splits.count("dev"), "test": splits.count("test")}
        records[member.name] = DatasetRecord(
            name=member.name,
            taxonomy=member.taxonomy,
            content_hash=member.dataset.content_hash(),
            rows={"train": len(splits) - sum(counts.values()), **counts},
            rejected=member.dataset.count() - len(splits),
        )
        warnings += [f"{member.name}: {text}" for text in rows[member.name].warnings]
    doubts = [
        Doubt(
            grade="good" if each.r >= TELLING else "weak",
            text=f"{found.attribute}, {each.name}: r {each.r:.2f} and RMSE {each.rmse:.3g} on "
            f"{each.rows:,} rated rows, each left out"
            + (f"; its raters' disagreement allows {each.ceiling:.2f}." if each.ceiling else "."),
        )
        for found in ratings
        for each in found.ratings
    ]
    doubts += [
        Doubt(
            grade="weak",
            text=f"{found.attribute}, {each.name}: the rows of {taxonomy} are unlike the rated "
            "ones, so their estimates may all be a little off. Review some of them into "
            f"{found.attribute}.{each.name}, or declare their labels' `ranges`.",
            settled_by=f"{found.attribute}.{each.name}",
        )
        for found in ratings
        for each in found.ratings
        for taxonomy, own in each.populations.items()
        if own.differs and not space.taxonomy(taxonomy).layer(found.attribute).labels[0].range
    ]
    findings = changed(findings, warnings=warnings, doubts=findings.doubts + doubts)
    datasets = [records[member.name] for member in members]
    return changed(manifest, ratings=ratings, datasets=datasets, findings=findings)
