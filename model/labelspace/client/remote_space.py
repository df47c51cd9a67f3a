"""One version of a space on a service, with the methods of a `Space`."""

import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self, Unpack, cast
from urllib.parse import quote

import pyarrow as pa

from labelspace.client.connection import Connection
from labelspace.client.job_results import collect_files, collect_merge, collect_rows, with_maps
from labelspace.client.uploads import RemoteDataset, upload
from labelspace.config.documents import validate
from labelspace.config.reader_options import ReaderOptions
from labelspace.errors import InputError, SampleError
from labelspace.kinds.gaussians import Prior
from labelspace.modalities import modality_named
from labelspace.outputs.export import CONTENTS_FILE
from labelspace.outputs.merging import MergeOptions
from labelspace.outputs.options import checked
from labelspace.outputs.records import MergeManifest
from labelspace.outputs.relabelling import Written
from labelspace.outputs.rule_files import RulesLike, read_rules
from labelspace.outputs.writing import replaced_files
from labelspace.overwriting import check_replaceable, refusal
from labelspace.results import Crosswalk, Projection, Rows, fit_warnings, index_of, warn
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Calibration, Manifest, Method, Review, Taxonomy, Verdict
from labelspace.space.review.sheet import SCHEMA, read_sheet

_FILES_AT_ONCE, _AT_ONCE = 8, 128  # samples in one request


class RemoteSpace:
    """A version of a space on a service, from `Client.space` or `Client.fit`."""

    name: str
    version: int
    revision: int
    modality: str
    axes: dict[str, int]
    taxonomies: dict[str, Taxonomy]
    verdict: Verdict
    manifest: Manifest

    def __init__(self, connection: Connection, reference: str) -> None:
        self._connection, self._path = connection, f"spaces/{quote(reference, safe='')}"
        self._refresh()

    @classmethod
    def _fitted(cls, connection: Connection, job: dict[str, Any]) -> Self:
        result = connection.wait(job)["result"]
        space = cls(connection, f"{result['space']}@{result['version']}")
        warn(dict.fromkeys([*fit_warnings(space.manifest), *result["warnings"]]), depth=1)
        if lost := result["not_carried_over"]:
            warn([f"Not carried over: {', '.join(lost)}."], depth=1)
        return space

    def _refresh(self) -> None:
        found = self._connection.request("GET", self._path)
        self.name, self.version, self.revision = found["name"], found["version"], found["revision"]
        self.manifest = manifest = Manifest.model_validate(found["manifest"])
        self.modality, self.axes, self.verdict = manifest.modality, found["axes"], manifest.verdict
        every = (*manifest.taxonomies, *manifest.additions)
        self.taxonomies = {each.name: each for each in every if isinstance(each, Taxonomy)}
        self._path = f"spaces/{quote(self.name, safe='')}@{self.version}"

    def __repr__(self) -> str:
        return (
            f"<Space {self.name}@{self.version} at {self._connection.url}, {self.verdict.grade}: "
            f"axes {self.axes}, taxonomies {list(self.taxonomies)}>"
        )

    def project(
        self, samples: Any, *, taxonomy: str | None = None, prior: Prior = "observed"
    ) -> Projection:
        """As `Space.project`. Many samples are sent in several requests."""
        modality, results = modality_named(self.modality), []
        every = modality.as_batch(samples, self.manifest.inputs)
        size = _FILES_AT_ONCE if modality.suffixes and not modality.has_regions else _AT_ONCE
        for start in range(0, len(every) or 1, size):
            try:
                body = {modality.plural: modality.to_request(every[start : start + size])}
                reply = self._ask("POST", "project", body, taxonomy=taxonomy, prior=prior)
            except SampleError as error:
                raise SampleError(start + error.index, error.reason) from None
            results += reply["results"]
        return Projection._from_json(reply | {"results": results}, index_of(samples))

    def project_labels(self, taxonomy: str, attribute: str, labels: Sequence[str]) -> Projection:
        """As `Space.project_labels`."""
        names = _as_list(labels)
        body = {"taxonomy": taxonomy, "attribute": attribute, "labels": names}
        return Projection._from_json(self._ask("POST", "project-labels", body), names)

    def crosswalk(self, source: str, target: str) -> Crosswalk:
        """As `Space.crosswalk`."""
        query = {"from": source, "to": target}
        return Crosswalk.model_validate(self._ask("GET", "crosswalk", None, **query))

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
        replace: bool = False,
        **reader: Any,
    ) -> Taxonomy:
        """As `Space.register`, stored at once. `replace` lets it take a used name."""
        body = {"name": name, "links": links, "gaussians": gaussians, "replace": replace}
        body |= {"definitions": definitions, "order": order, "ranges": ranges, "parents": parents}
        examples = {} if data is None else self._upload(data, name, reader)._request()
        reply = self._ask("POST", "taxonomies", body | examples)
        reply = self._connection.wait(reply)["result"] if "state" in reply else reply
        return Taxonomy.model_validate(self._added(reply))

    def calibrate(
        self, data: Any, *, attribute: str, ratings: str | Sequence[str], **reader: Any
    ) -> Calibration:
        """As `Space.calibrate`, stored at once."""
        body = {"attribute": attribute, "ratings": _as_list(ratings)}
        body |= self._upload(data, f"{attribute}-ratings", reader)._request()
        return Calibration.model_validate(self._added(self._ask("POST", "calibrations", body)))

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
        """Data that is uploaded for it is deleted from the service afterwards."""
        stated = {"to": to, "prior": prior, "abstain_below": abstain_below, "exact": exact}
        asked = self._request(output, rules, stated | {"force": force})
        source = Path(data).resolve() if isinstance(data, str | Path) else None
        if output and Path(output).resolve() == source:
            raise refusal(Path(output), "the source of a dataset")
        sent = self._upload(data, None, reader)
        try:
            reading = sent._request()
            if taxonomy is None and "labels" not in reader:  # those that it was uploaded with
                reading.pop("labels", None)
            body = {"taxonomy": taxonomy, "prefix": prefix, **reading, **asked}
            job = self._connection.wait(self._ask("POST", "relabellings", body))
            if output is None:
                return collect_rows(self._connection, job, sent._unsent, index_of(data))
            summary = Written.model_validate(job["result"])
            summary = collect_files(self._connection, job, summary, Path(output))
            if sent._unsent:
                warn([f"{len(sent._unsent):,} rows could not be sent. {sent._unsent[0]}"])
            return summary
        finally:
            if not isinstance(data, RemoteDataset):
                self._connection.request("DELETE", f"datasets/{sent.id}", mappings=True)

    def merge(
        self,
        output: str | Path | None = None,
        *,
        rules: RulesLike = None,
        **options: Unpack[MergeOptions],
    ) -> Rows | MergeManifest:
        """As `Space.merge`, of the datasets that the service holds for this space."""
        options = checked(MergeOptions, options)
        asked = self._request(output, rules, options)
        job = self._connection.wait(self._ask("POST", "merges", asked))
        self._refresh()
        warn(job["result"]["warnings"])
        if output:
            return collect_merge(self._connection, job, Path(output), options["samples"])
        rows = collect_rows(self._connection, job)
        if options["top_probabilities"]:
            return Rows(with_maps(rows.table, self.axes), rows.rejected)
        return rows

    def review(self, to: str, rows: int = 100, *, seed: int = 0) -> Rows:
        """As `Space.review`."""
        found = self._ask("GET", "review", None, to=to, rows=rows, seed=seed)["rows"]
        return Rows(pa.Table.from_pylist(found, SCHEMA), [])

    def apply_review(self, to: str, answers: Any, *, encoding: str | None = None) -> Review:
        """As `Space.apply_review`, stored at once."""
        body = {"to": to, "rows": [each.model_dump() for each in read_sheet(answers, encoding)]}
        self._added(self._ask("POST", "review", body))
        return next(each for each in self.manifest.additions[::-1] if isinstance(each, Review))

    def set_rule(
        self,
        source: str,
        target: str,
        label: str,
        becomes: str | Sequence[str] | None,
        *,
        attribute: str | None = None,
    ) -> None:
        """Say what a label becomes in every later merge. None lets the model decide again."""
        named = {"from": source, "to": target, "label": label, "attribute": attribute}
        if becomes is None:
            self._ask("DELETE", "rules", None, **named)
        else:
            self._ask("POST", "rules", {**named, "becomes": _as_list(becomes)})
        self._refresh()

    def rename_taxonomy(self, name: str, new: str) -> None:
        """Give a taxonomy another name, as a new revision."""
        self._ask("POST", f"taxonomies/{quote(name, safe='')}/rename", {"name": new})
        self._refresh()

    def delete_taxonomy(self, name: str) -> None:
        """Remove a taxonomy that was added after the fit, as a new revision."""
        self._ask("DELETE", f"taxonomies/{quote(name, safe='')}", None)
        self._refresh()

    def refit(
        self,
        *,
        without: Sequence[str] = (),
        rename: Mapping[str, str] | None = None,
        seed: int | None = None,
        method: Method | None = None,
    ) -> Self:
        """A new version from the stored datasets, with what was added to this one."""
        left_out = _as_list(without)
        body = {"without": left_out, "rename": dict(rename or {}), "seed": seed, "method": method}
        return self._fitted(self._connection, self._ask("POST", "fits", body))

    def report(self, path: str | Path) -> None:
        """As `Space.report`."""
        self._download("report", Path(path), ".html")

    def export(self, path: str | Path, *, whole: bool = False) -> list[str]:
        """As `Space.export`, to a new zip."""
        if Path(path).exists():
            raise refusal(Path(path), "there already")
        self._download("export", Path(path), ".zip", whole=whole)
        return zipfile.Path(path, CONTENTS_FILE).read_text("utf-8").splitlines()

    def _download(self, route: str, path: Path, suffix: str, **query: object) -> None:
        if path.suffix.lower() != suffix:
            raise InputError(f"Cannot write {path.name}. End its name in {suffix}.")
        self._connection.download(f"{self._path}/{route}", path, **query)

    def _ask(self, method: str, route: str, body: object, /, **query: object) -> Any:
        return self._connection.request(method, f"{self._path}/{route}", body, **query)

    def _upload(self, data: Any, name: str | None, reader: dict[str, Any]) -> RemoteDataset:
        options = validate(ReaderOptions, reader, "The options")
        return upload(self._connection, data, name, options, self.modality)

    def _added(self, reply: dict[str, Any]) -> dict[str, Any]:
        warn(reply["warnings"], depth=1)
        self._refresh()
        return reply

    def _request(
        self, output: str | Path | None, rules: RulesLike, options: Mapping[str, Any]
    ) -> dict[str, Any]:
        """For a job that writes rows, once it is known that `output` can take them."""
        samples = options.get("samples", False)
        check_replaceable(replaced_files(output, samples=samples), space=cast(FrozenSpace, self))
        ruled = read_rules(rules, self.taxonomies, options["to"])
        rows = Path(output).suffix.lower()[1:] if output and not samples else "parquet"
        return {
            **options,
            "rules": ruled.model_dump(mode="json", exclude_unset=True),
            "exact": options["exact"] or not output,
            "format": options.get("format") or rows,
        }


def _as_list(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
