"""A trained space set against rows that it did not learn from: scores and findings."""

import numpy as np

from labelspace.evaluation import findings, rival
from labelspace.space.labels.gaussians import Gaussians
from labelspace.space.labels.layers import open_layer
from labelspace.space.labels.scoring import score
from labelspace.space.labels.targets import Floats, Indices, Mask, Targets
from labelspace.space.manifest import DatasetRecord, DatasetScores, Findings
from labelspace.training.trained import Trained, TrainedAxes
from labelspace.training.training_set import Material

_SURVEYED = 20_000
_FOLDS = 3


class Assessment:
    def __init__(self, material: Material, trained: Trained, rng: np.random.Generator) -> None:
        self._material, self._trained, self._rng = material, trained, rng

    def _layers(self, axes: TrainedAxes) -> list[tuple[Targets, Gaussians]]:
        layers = (open_layer(layer, axes.record) for layer in axes.layers)
        return list(zip(axes.targets(self._material), layers, strict=True))

    def datasets(self) -> list[DatasetRecord]:
        material = self._material
        scores: list[list[DatasetScores]] = [[] for _ in material.records]
        for axes in self._trained.attributes:
            source = material.source[axes.rows]
            for targets, layer in self._layers(axes):
                for index in np.unique(source[targets.labelled]):
                    own = targets.labelled & (source == index)
                    held = np.flatnonzero(own & axes.held_out)
                    if len(held) > 1:
                        held = held[:: -(-len(held) // _SURVEYED)]
                        found = layer.probabilities(axes.points[held], sd=axes.sd[held])
                        scores[index].append(
                            DatasetScores(
                                attribute=targets.attribute,
                                space=score(found, targets.take(held).shares(), layer.prior),
                                plain_macro_f1=self._plain(axes, targets, own),
                            )
                        )
        pairs = zip(material.records, scores, strict=True)
        return [record.model_copy(update={"scores": own}) for record, own in pairs]

    def _features(self, axes: TrainedAxes, rows: Indices) -> Floats:
        if axes.kernel:
            return axes.kernel.scaled(self._material.values[axes.rows[rows]]).astype(np.float32)
        assert self._trained.features
        return self._trained.features(axes.rows[rows])

    def _plain(self, axes: TrainedAxes, targets: Targets, own: Mask) -> float:
        """On the dev rows, or where every row was left out in its turn, by cross-validation."""
        rows = np.flatnonzero(own)
        most = rival.MOST_CELLS // self._features(axes, rows[:1]).shape[1]
        held = axes.held_out[rows]
        train, dev = (self._rng.permutation(rows[part])[:most] for part in (~held, held))
        rows = np.concatenate([train, dev])
        folds = np.repeat([-1, 0], [len(train), len(dev)])
        if not len(train):
            folds = (self._material.prints[axes.rows[rows]] % _FOLDS).astype(int)
        return rival.plain_macro_f1(self._features(axes, rows), targets.take(rows).shares(), folds)

    def findings(self) -> Findings:
        material = self._material
        separation, suspects, examples = [], [], []
        for axes in self._trained.attributes:
            layers, rows = self._layers(axes), material.rows.take(axes.rows)
            some = np.sort(self._rng.permutation(len(axes.rows))[:_SURVEYED])
            taken = [(t.take(some), layer) for t, layer in layers if t.labelled[some].any()]
            source = material.source[axes.rows[some]]
            separation.append(findings.separation(axes.points[some], source, taken))
            examples += findings.axis_examples(axes.record.name, axes.points, rows)
            for targets, layer in layers:
                suspects += findings.suspects(axes.points, targets, layer, rows)
        suspects.sort(key=lambda each: each.probability - each.suggested_probability)
        return Findings(
            separation=separation,
            suspects=suspects[: findings.MOST_SUSPECTS],
            axis_examples=examples,
            repeats=material.repeats,
            warnings=material.warnings,
        )
