"""The Python interface: `fit`, `load` and what a `Space` can do."""

import tempfile
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Self, Unpack, overload

import pyarrow as pa
from PIL import Image

from labelspace.config.declarations import Declarations
from labelspace.config.documents import validate
from labelspace.config.project import Project, load_project, parse_project
from labelspace.config.reader_options import ReaderOptions
from labelspace.data.dataset import Dataset, open_dataset, open_spec
from labelspace.errors import InputError, NotFoundError
from labelspace.kinds.gaussians import Prior
from labelspace.labels.records import Attribute
from labelspace.limits import current_limits
from labelspace.modalities.base import Given
from labelspace.outputs.export import export_space
from labelspace.outputs.merging import Merge, Merged, MergeOptions
from labelspace.outputs.options import checked
from labelspace.outputs.records import MergeManifest
from labelspace.outputs.relabelling import Labelling, LabelOptions, Written
from labelspace.outputs.rule_files import RulesLike, read_rules
from labelspace.outputs.writing import replaced_files, write_merge
from labelspace.overwriting import check_relabelling, check_replaceable, with_companions
from labelspace.progress import progress_bar, silent
from labelspace.report import write_report
from labelspace.results import Crosswalk, Projection, Rows, fit_warnings, index_of, warn
from labelspace.space import decoding
from labelspace.space.edits.taxonomies import edited, removal
from labelspace.space.extend import calibration, placing
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import (
    Addition,
    Calibration,
    Manifest,
    Method,
    Review,
    Taxonomy,
    Verdict,
)
from labelspace.space.members import Member, as_examples
from labelspace.space.review.applying import apply_answers
from labelspace.space.review.choosing import choose
from labelspace.space.review.sheet import read_sheet
from labelspace.space.rows.relabelling import BATCH_ROWS, Relabelled
from labelspace.space.translate.crosswalk import crosswalk

__all__ = ["Projection", "Rows", "Space", "fit", "load"]

ProjectLike = str | Path | Mapping[str, Any]


class Space:
    """A fitted space, from `fit` or `load`.

    In its methods, `data` is a path, a frame, an Arrow table, a Hugging Face dataset, a dictionary
    of columns, an array or a list of samples. `reader` takes the keys of a dataset in the project
    file, such as `sample` and `labels`.
    """

    def __init__(self, space: FrozenSpace, members: Sequence[Member] = ()) -> None:
        self._space = space
        self._members = members  # its datasets, where they are known
        self._scratch: tempfile.TemporaryDirectory[str] | None = None

    @classmethod
    def load(cls, folder: str | Path, *, threads: int | None = None) -> Self:
        """Open a space's folder. `threads` limits onnxruntime; the default is every core."""
        return cls(FrozenSpace.load(folder, threads=threads))

    def save(self, folder: str | Path) -> None:
        """Write the space, with all that was added to it, to a new folder or to its own."""
        self._space.save(folder)

    def export(self, path: str | Path, *, whole: bool = False) -> list[str]:
        """Write a zip or a folder for others, with no sample as text or picture unless `whole`.

        Returns sentences that say what it does hold of the data.
        """
        return export_space(self._space, Path(path), whole=whole)

    @property
    def name(self) -> str:
        """The name of its project, or the one that it is stored under."""
        return self._space.name

    @property
    def version(self) -> int:
        """Which fit of that name it is, from 1."""
        return self._space.version

    @property
    def revision(self) -> int:
        """How many changes followed the fit, such as registrations and reviews."""
        return self._space.revision

    @property
    def modality(self) -> str:
        """The kind of sample that it takes, such as `image` or `text`."""
        return self._space.modality

    @property
    def axes(self) -> dict[str, int]:
        """How many axes each attribute has."""
        return self._space.axes

    @property
    def taxonomies(self) -> dict[str, Taxonomy]:
        """The fitted and the added taxonomies, by name."""
        return self._space.taxonomies

    @property
    def verdict(self) -> Verdict:
        """Its `grade` is `good`, `weak` or `do-not-use`, and its `reasons` say why."""
        return self._space.verdict

    @property
    def manifest(self) -> Manifest:
        """All that the space records: settings, labels, translations, scores and findings."""
        return self._space.manifest

    @property
    def folder(self) -> Path:
        """Where its files are read from."""
        return self._space.folder

    def taxonomy(self, name: str) -> Taxonomy:
        """One taxonomy, with a layer of labels for each attribute. Raises `NotFoundError`."""
        return self._space.taxonomy(name)

    def attribute(self, name: str) -> Attribute:
        """One attribute, with its `axes` and those that were `unused`. Raises `InputError`."""
        return self._space.attribute(name)

    def __repr__(self) -> str:
        return repr(self._space)

    def project(
        self, samples: Given, *, taxonomy: str | None = None, prior: Prior = "observed"
    ) -> Projection:
        """Coordinates of texts, vectors, rows, sounds or images (paths, bytes, Pillow or arrays).

        With `taxonomy`, also its label probabilities. All or nothing: a sample that cannot be
        read raises `SampleError`.
        """
        found = self._space.project(samples, taxonomy=taxonomy, prior=prior)
        return Projection(**vars(found), _index=index_of(samples))

    def project_labels(self, taxonomy: str, attribute: str, labels: Sequence[str]) -> Projection:
        """Each label's own Gaussian: its mean as the coordinates, and its spread as the sd."""
        found = self._space.project_labels(taxonomy, attribute, labels)
        return Projection(**vars(found), _index=[labels] if isinstance(labels, str) else labels)

    def register(
        self,
        name: str,
        data: Any = None,
        *,
        links: Mapping[str, Any] | None = None,
        gaussians: Mapping[str, Any] | None = None,
        definitions: Mapping[str, Any] | None = None,
        order: Mapping[str, Sequence[str]] | None = None,
        ranges: Mapping[str, Any] | None = None,
        parents: Mapping[str, Any] | None = None,
        **reader: Any,
    ) -> Taxonomy:
        """Add a taxonomy from labelled examples, links, stated Gaussians, or what is declared."""
        stated = {"definitions": definitions, "order": order, "ranges": ranges, "parents": parents}
        examples = None if data is None else self._open(data, reader)
        space, before = self._space, {}
        if examples is not None and placing.is_unverified(space, name):
            before = placing.declared_of(space.taxonomy(name))
            space = edited(space, removal(space, name))
            gone = self.revision - space.revision  # what went still counts among the revisions
            space = space.with_edits(
                space.edits.model_copy(update={"count": space.edits.count + gone})
            )
        declared = validate(Declarations, stated, "The taxonomy").declared(before)
        learned = examples and as_examples(space, examples)
        taxonomy = placing.place_taxonomy(
            space, name, learned, links=links, gaussians=gaussians, declared=declared
        )
        self._space = space
        if examples is not None and self._members:
            self._members = [*self._members, Member(taxonomy.name, taxonomy.name, examples)]
        self._append(taxonomy)
        return taxonomy

    def calibrate(
        self, data: Any, *, attribute: str, ratings: str | Sequence[str], **reader: Any
    ) -> Calibration:
        """Map an attribute's axes to the units of some numeric columns of `data`."""
        fitted = calibration.calibrate(self._space, self._open(data, reader), attribute, ratings)
        self._append(fitted)
        return fitted

    def crosswalk(self, source: str, target: str) -> Crosswalk:
        """For each label of `source`, a distribution over `target`'s labels."""
        return Crosswalk(**dict(crosswalk(self._space, source, target)))

    @overload
    def relabel(self, data: Any, output: None = None, **keywords: Any) -> Rows: ...
    @overload
    def relabel(self, data: Any, output: str | Path, **keywords: Any) -> Written: ...
    def relabel(
        self,
        data: Any,
        output: str | Path | None = None,
        *,
        taxonomy: str | None = None,
        to: str | None = None,
        rules: RulesLike = None,
        prefix: str = "",
        prior: Prior = "observed",
        abstain_below: float | None = None,
        exact: bool = False,
        force: bool = False,
        **reader: Any,
    ) -> Rows | Written:
        """Add coordinates, and with `to` labels. Rows stream to `output`, or else are returned."""
        asked = LabelOptions(
            to=to, prior=prior, abstain_below=abstain_below, exact=exact, force=force
        )
        ruled = read_rules(rules, self.taxonomies, to)
        labelling = Labelling(self._space, asked, ruled, taxonomy=taxonomy, prefix=prefix)
        dataset = self._space.aligned(self._open(data, reader))
        chunks = map(labelling.relabeller, dataset.batches(BATCH_ROWS))
        if output is None:
            return _rows(list(chunks), index_of(data))
        self._check_outputs(with_companions(output := Path(output)))
        return labelling.write(chunks, output, in_place=check_relabelling(output, dataset))

    @overload
    def merge(
        self,
        output: None = None,
        *,
        project: ProjectLike | None = None,
        rules: RulesLike = None,
        **options: Unpack[MergeOptions],
    ) -> Rows: ...
    @overload
    def merge(
        self,
        output: str | Path,
        *,
        project: ProjectLike | None = None,
        rules: RulesLike = None,
        **options: Unpack[MergeOptions],
    ) -> MergeManifest: ...
    def merge(
        self,
        output: str | Path | None = None,
        *,
        project: ProjectLike | None = None,
        rules: RulesLike = None,
        **options: Unpack[MergeOptions],
    ) -> Rows | MergeManifest:
        """The datasets of `project`, or else those fitted and registered, as one table."""
        options, members = checked(MergeOptions, options), self._datasets(project)
        self._check_outputs(replaced_files(output, samples=options["samples"]), members)
        ruled = read_rules(rules, self.taxonomies, options["to"])
        merge = Merge(self._space, members, options, ruled)
        self._space = merge.space  # which may have gained its union
        if output:
            warn((done := write_merge(merge, Path(output))).warnings)
            return done
        chunks = list(map(Merged.flat, merge.chunks()))
        warn(merge.warnings)
        return _rows(chunks)

    def review(
        self, to: str, rows: int = 100, *, project: ProjectLike | None = None, seed: int = 0
    ) -> Rows:
        """The rows that are most worth labelling or rating in `to`, with an empty `answer`."""
        return Rows(choose(self._space, self._datasets(project), to, rows, seed=seed), [])

    def apply_review(
        self,
        to: str,
        answers: Any,
        *,
        project: ProjectLike | None = None,
        encoding: str | None = None,
    ) -> Review:
        """Learn from those rows, as a frame or a file, once they have answers."""
        review = apply_answers(
            self._space, self._datasets(project), to, read_sheet(answers, encoding)
        )
        self._append(review)
        return review

    def decode(
        self, at: Mapping[str, decoding.Place], *, like: Any = None, taxonomy: str | None = None
    ) -> Image.Image:
        """A typical image, or the image `like`, moved to some coordinates or labels."""
        return decoding.decode(self._space, at, like=like, taxonomy=taxonomy)

    def traverse(
        self, attribute: str, axis: int = 0, *, steps: int = 9, like: Any = None
    ) -> Image.Image:
        """A strip of images along one axis."""
        return decoding.traverse(self._space, attribute, axis, steps=steps, like=like)

    def report(self, path: str | Path) -> None:
        """Write the report: one HTML file that needs nothing else."""
        self._check_outputs([Path(path)])
        write_report(self._space, Path(path))

    def _datasets(self, project: ProjectLike | None) -> Sequence[Member]:
        members = self._members if project is None else _open_project(project)[1]
        if not members:
            raise InputError("A loaded space does not hold its datasets. Give `project`.")
        return members

    def _check_outputs(self, paths: list[Path], members: Sequence[Member] = ()) -> None:
        check_replaceable(paths, [each.dataset for each in (*members, *self._members)], self._space)

    def _open(self, data: Any, reader: dict[str, Any]) -> Dataset:
        options = validate(ReaderOptions, reader, "The options")
        return open_dataset(data, options, modality=self.modality)

    def _append(self, addition: Addition) -> None:
        warn(addition.warnings, depth=1)
        self._space = self._space.with_addition(addition)


def load(folder: str | Path) -> Space:
    """Open a saved space. It needs no database, and does not import torch."""
    if not Path(folder).exists():
        raise NotFoundError(
            f"{Path(folder).absolute()} is not a space: there is no such folder. Name the folder "
            "that a fit wrote, or open a stored space by its name with `labelspace_service.load`."
        )
    return Space.load(folder)


def fit(
    project: ProjectLike,
    folder: str | Path | None = None,
    *,
    seed: int = 0,
    method: Method = "default",
    keep_leaks: bool = False,
    progress: bool = True,
) -> Space:
    """Fit a project file, or the same as a dictionary whose datasets may hold `data` for `path`.

    Without `folder` the space lasts as long as the object: keep it with `save`. With
    `keep_leaks` it also learns from rows whose sample is in a test split.
    """
    stated, members = _open_project(project)
    from labelspace.training.fitting import fit_space  # a light install has none of its packages

    scratch = None if folder else tempfile.TemporaryDirectory(prefix="labelspace-")
    datasets = {member.name: member.dataset for member in members}
    with progress_bar() if progress else nullcontext(silent) as shown:
        place = scratch.name if scratch else folder or ""
        space = fit_space(
            stated, datasets, place, seed=seed, method=method, keep_leaks=keep_leaks, progress=shown
        )
    warn(fit_warnings(space.manifest))
    fitted = Space(FrozenSpace(space.folder, space.manifest), members)
    fitted._scratch = scratch
    return fitted


def read_project(project: ProjectLike) -> tuple[Project, dict[int, Any]]:
    """With the `data` of those datasets that hold it, by their position."""
    held: dict[int, Any] = {}
    if isinstance(project, Mapping):
        specs = project.get("datasets")
        if isinstance(specs, list | tuple):
            specs = [dict(spec) if isinstance(spec, Mapping) else spec for spec in specs]
            for index, spec in enumerate(specs):
                if isinstance(spec, dict) and "data" in spec:
                    held[index], spec["dataset"] = spec.pop("data"), "in memory"
            project = {**project, "datasets": specs}
        return parse_project({"name": "space", **project}, Path.cwd()), held
    return load_project(project), held


def _open_project(project: ProjectLike) -> tuple[Project, list[Member]]:
    stated, held = read_project(project)
    members = []
    for index, each in enumerate(stated.datasets):
        if index in held:
            dataset = open_dataset(held[index], each.options, modality=stated.modality)
        else:
            dataset = open_spec(each, stated.modality)
        members.append(Member(each.name, each.taxonomy, dataset))
    return stated, members


def _rows(chunks: list[Relabelled], index: Any = None) -> Rows:
    rows = Rows(
        pa.concat_tables(chunk.table for chunk in chunks),
        [row for chunk in chunks for row in chunk.rejected],
        index,
    )
    if faulty := len(rows.rejected) - sum(chunk.dropped for chunk in chunks):
        first = str(rows.rejected[0])
        current_limits().check_rejected(faulty, len(rows) + len(rows.rejected), first)
        warn([f"{faulty:,} rows were rejected; see `.rejected`. {first}"], depth=1)
    return rows
