"""A trained space set against rows that it did not learn from: scores and findings."""

import numpy as np

from labelspace.arrays import Floats, Indices
from labelspace.evaluation import findings, rival
from labelspace.kinds import KINDS
from labelspace.kinds.gaussians import Gaussians
from labelspace.labels.records import changed
from labelspace.labels.scoring import Predicted, score
from labelspace.labels.targets import Targets
from labelspace.space.manifest import DatasetRecord, DatasetScores, Findings
from labelspace.training.trained import Trained, TrainedAxes
from labelspace.training.training_set import Material

_SURVEYED = 20_000


class Assessment:
    def __init__(self, material: Material, trained: Trained, rng: np.random.Generator) -> None:
        self._material, self._trained, self._rng = material, trained, rng

    def _layers(self, axes: TrainedAxes) -> list[tuple[Targets, Gaussians]]:
        layers = (KINDS[axes.record.kind].open(layer, axes.record) for layer in axes.layers)
        return list(zip(axes.targets(self._material), layers, strict=True))

    def datasets(self) -> list[DatasetRecord]:
        material = self._material
        scores: list[list[DatasetScores]] = [[] for _ in material.records]
        for axes in self._trained.attributes:
            source = material.source[axes.rows]
            for (targets, layer), predicted in zip(self._layers(axes), axes.predicted, strict=True):
                for index in np.unique(source[predicted.rows]):
                    held = predicted.take(source[predicted.rows] == index)
                    shares = targets.take(held.rows).shares()
                    if len(shares) > 1:
                        scores[index].append(
                            DatasetScores(
                                attribute=targets.attribute,
                                space=score(held.probabilities, shares, layer.prior),
                                plain_macro_f1=self._plain(axes, targets, held),
                            )
                        )
        pairs = zip(material.records, scores, strict=True)
        return [changed(record, scores=own) for record, own in pairs]

    def _features(self, axes: TrainedAxes, rows: Indices) -> Floats:
        if axes.kernel:
            return axes.kernel.scaled(self._material.values[axes.rows[rows]]).astype(np.float32)
        assert self._trained.features
        return self._trained.features(axes.rows[rows])

    def _plain(self, axes: TrainedAxes, targets: Targets, held: Predicted) -> float:
        """On the same folds. The rival learns from the taxonomy's other rows, as the space did."""
        rest = np.setdiff1d(np.flatnonzero(targets.labelled), held.rows)
        most = rival.MOST_CELLS // self._features(axes, held.rows[:1]).shape[1]
        rows = np.concatenate([held.rows, self._rng.permutation(rest)[:most]])
        folds = np.pad(held.folds, (0, len(rows) - len(held.rows)), constant_values=-1)
        return rival.plain_macro_f1(self._features(axes, rows), targets.take(rows).shares(), folds)

    def findings(self, *, regions: bool) -> Findings:
        material = self._material
        separation, suspects, examples = [], [], []
        for axes in self._trained.attributes:
            layers, rows = self._layers(axes), material.rows.take(axes.rows)
            some = np.sort(self._rng.permutation(len(axes.rows))[:_SURVEYED])
            taken = [(t.take(some), layer) for t, layer in layers if t.labelled[some].any()]
            source = material.source[axes.rows[some]]
            separation.append(findings.separation(axes.samples.take(some), source, taken))
            examples += findings.axis_examples(axes.record.name, axes.samples.points, rows)
            for targets, layer in layers:
                suspects += findings.suspects(axes.samples, targets, layer, rows)
        suspects.sort(key=lambda each: each.probability - each.suggested_probability)
        labelled = material.records, material.source
        doubts = findings.copies(*labelled, material.prints, material.targets)
        doubts += findings.unannotated(*labelled, material.targets) if regions else []
        return Findings(
            separation=separation,
            suspects=suspects[: findings.MOST_SUSPECTS],
            axis_examples=examples,
            repeats=material.repeats,
            warnings=material.warnings,
            doubts=doubts,
        )
