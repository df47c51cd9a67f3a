"""One fit of one scenario, and every figure that is measured on it."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import load_sample_images

from benchmarks.paper.scenarios import Images, scenario
from benchmarks.places import remembered
from labelspace.config.project import parse_project
from labelspace.config.reader_options import ReaderOptions
from labelspace.data.dataset import open_dataset
from labelspace.space.loaded import FrozenSpace
from labelspace.training.fitting import fit_space

_NINETY = 1.645  # standard deviations either side


@dataclass(frozen=True)
class Run:
    scenario: str
    seed: int
    method: str = "default"
    start: str | None = None
    axes: int | None = None

    @property
    def variant(self) -> str:
        return self.method + (f", {self.start} start" if self.start else "")

    def folder(self, out: Path) -> Path:
        parts = (self.scenario, self.method, self.start, self.axes, f"seed{self.seed}")
        return out / "-".join(str(part) for part in parts if part).replace(" ", "_")

    def hidden(self, labels: int) -> np.ndarray:
        """The name that the fit is told for each label: numbers, shuffled."""
        return np.random.default_rng([self.seed, labels]).permutation(labels).astype(str)

    def result(self, out: Path) -> dict[str, Any]:
        return remembered(Path(f"{self.folder(out)}.json"), lambda: self._measure(out))

    def _measure(self, out: Path) -> dict[str, Any]:
        sets = scenario(self.scenario, self.seed)
        began = time.perf_counter()
        space = self._fit([each for each in sets if each.labels], self.folder(out))
        result: dict[str, Any] = {"seconds": time.perf_counter() - began, "axes": space.axes}
        result["verdict"] = space.verdict.grade
        for attribute in space.manifest.attributes:
            result[attribute.name] = self._attribute(space, attribute.name, sets)
            result[attribute.name]["unused"] = [each.mean_kl for each in attribute.unused]
        if self.scenario == "ap+hp":
            result["outliers"] = _outliers(space, sets)
        return result

    def _fit(self, sets: list[Images], folder: Path) -> FrozenSpace:
        if folder.exists():
            return FrozenSpace.load(folder)
        specs, datasets = [], {}
        for each in sets:
            seen = each.splits != "test"
            columns = {
                a: self.hidden(len(own.names))[own.codes[seen]] for a, own in each.labels.items()
            }
            labels = {attribute: attribute for attribute in columns}
            data = {"image": each.pixels[seen], "split": each.splits[seen], **columns}
            options = ReaderOptions(sample="image", split="split", labels=labels)
            datasets[each.taxonomy] = open_dataset(data, options, modality="image")
            specs.append({"name": each.taxonomy, "dataset": each.taxonomy, "labels": labels})
        axes = {a: {"axes": self.axes or "auto"} for each in sets for a in each.labels}
        document = {"name": "paper", "modality": "image", "attributes": axes, "datasets": specs}
        project = parse_project(document, None)
        return fit_space(
            project, datasets, folder, seed=self.seed, method=self.method, start=self.start
        )

    def _attribute(self, space: FrozenSpace, attribute: str, sets: list[Images]) -> dict[str, Any]:
        found: dict[str, Any] = {"layers": {}}
        points, truth = [], []
        for each in sets:
            test = each.splits == "test"
            own = space.project(each.pixels[test]).coordinates[attribute]
            true = each.truth[attribute][test]
            if not each.labels:
                found["unseen shape"] = _r(own[:, 0], true)
                continue
            points.append(own)
            truth.append(true)
            if attribute in each.labels:
                found["layers"][each.taxonomy] = self._layer(space, attribute, each, own, true)
        points, truth = np.concatenate(points), np.concatenate(truth)
        if truth.ndim == 2:  # the worse factor, under the better way to pair factors with axes
            pairs = [
                (a, b) for a in range(points.shape[1]) for b in range(points.shape[1]) if a != b
            ]
            matches = [
                min(_r(points[:, a], truth[:, 0]), _r(points[:, b], truth[:, 1])) for a, b in pairs
            ]
            return found | {"r": max(matches, default=0.0)}
        slope, offset = np.polyfit(points[::2, 0], truth[::2], 1)
        errors = np.abs(slope * points[1::2, 0] + offset - truth[1::2])
        reach = _NINETY * abs(slope) * space.attribute(attribute).sd[0]
        return found | {
            "r": _r(points[:, 0], truth),
            "sign": np.sign(slope),
            "covered": np.mean(errors <= reach),
        }

    def _layer(
        self,
        space: FrozenSpace,
        attribute: str,
        images: Images,
        points: np.ndarray,
        truth: np.ndarray,
    ) -> dict[str, Any]:
        labelling, gaussians = images.labels[attribute], space.gaussians(images.taxonomy, attribute)
        order = [gaussians.find(name) for name in self.hidden(len(labelling.names))]
        if None in order:  # a skewed factor may leave its last range empty
            return {}
        means, sds = gaussians.means[order], gaussians.sds[order]
        found = {"names": labelling.names, "means": means.tolist(), "sds": sds.tolist()}
        found["sample"] = np.column_stack([points[:400], truth[:400]]).round(3).tolist()
        if not labelling.edges:
            return found
        edges, codes = np.array(labelling.edges), labelling.codes[images.splits == "test"]
        inside = [
            _r(points[codes == c, 0], truth[codes == c])
            for c in set(codes)
            if (codes == c).sum() > 2
        ]
        return found | {
            "means r": _r(means[:, 0], edges[:-1] + edges[1:]),
            "inside": np.mean(inside),
            "shares": axis_shares(means[:, 0], sds[:, 0]).tolist(),
            "true shares": (100 * np.diff(edges) / np.ptp(edges)).tolist(),
        }


def _r(first: np.ndarray, second: np.ndarray) -> float:
    return abs(np.corrcoef(first, second)[0, 1])


def axis_shares(means: np.ndarray, sds: np.ndarray) -> np.ndarray:
    """Table 2: the percentage of the axis on which each label is the likeliest.

    The axis ends one standard deviation beyond the outer means.
    """
    low, high = means.argmin(), means.argmax()
    grid = np.linspace(means[low] - sds[low], means[high] + sds[high], 20_000)[:, None]
    likeliest = (-0.5 * ((grid - means) / sds) ** 2 - np.log(sds)).argmax(axis=1)
    return 100 * np.bincount(likeliest, minlength=len(means)) / len(grid)


def _outliers(space: FrozenSpace, sets: list[Images]) -> dict[str, float]:
    rng = np.random.default_rng(0)
    photographs = [
        photograph[top : top + 160, left : left + 160]
        for photograph in load_sample_images().images
        for top, left in rng.integers(0, (260, 480), (100, 2))
    ]
    groups = {
        "noise": rng.integers(0, 256, (200, 64, 64), np.uint8),
        "photographs": photographs,
        "sprites": np.concatenate(
            [each.pixels[each.splits == "test"] for each in sets if each.labels]
        ),
        "hearts": sets[-1].pixels,
    }
    return {name: space.project(images).outlier.mean() for name, images in groups.items()}
