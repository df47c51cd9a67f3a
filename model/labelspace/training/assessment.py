"""A trained space set against its own dev rows: scores, findings and each attribute's record."""

import numpy as np

from labelspace.evaluation import findings, rival
from labelspace.evaluation.uncertainty import sample_sd
from labelspace.space.gaussians import Gaussians
from labelspace.space.manifest import Attribute, DatasetRecord, DatasetScores, Findings, Taxonomy
from labelspace.space.scoring import score
from labelspace.space.targets import Floats, Indices, Targets
from labelspace.training.learning import Learnt
from labelspace.training.material import Material
from labelspace.training.orientation import between_labels, label_means

_SURVEYED = 20_000


class Assessment:
    def __init__(
        self,
        material: Material,
        learnt: Learnt,
        coordinates: dict[str, Floats],
        taxonomies: list[Taxonomy],
    ) -> None:
        self._material, self._learnt, self._coordinates = material, learnt, coordinates
        self._feeder = learnt.objective.feeder
        named = {taxonomy.name: taxonomy for taxonomy in taxonomies}
        self._layers: dict[str, list[tuple[Targets, Gaussians]]] = {a: [] for a in coordinates}
        for each in material.targets:
            layer = named[each.taxonomy].layer(each.attribute)
            self._layers[each.attribute].append((each, Gaussians(layer)))

    def _taken(self, attribute: str, rows: Indices) -> list[tuple[Targets, Gaussians]]:
        taken = [(targets.take(rows), gaussians) for targets, gaussians in self._layers[attribute]]
        return [layer for layer in taken if layer[0].labelled.any()]

    def attributes(self) -> list[Attribute]:
        some, found = self._feeder.some_train(_SURVEYED), []
        held = self._material.dev if len(self._material.dev) >= 100 else some
        for name, points in self._coordinates.items():
            targets = [each for each, _ in self._taken(name, some)]
            between = between_labels(label_means(points[some], targets)).diagonal()
            rows = held if self._taken(name, held) else some
            found.append(
                Attribute(
                    name=name,
                    axes=points.shape[1],
                    unused=self._learnt.unused[name],
                    sd=[sample_sd(points[rows], self._taken(name, rows))] * points.shape[1],
                    shares=(between / (between.sum() + 1e-12)).tolist(),
                )
            )
        return found

    def datasets(self) -> list[DatasetRecord]:
        material, records = self._material, []
        for index, record in enumerate(material.records):
            scores = []
            for attribute, layers in self._layers.items():
                for targets, gaussians in layers:
                    own = targets.labelled & (material.source == index)
                    train, dev = (rows[own[rows]] for rows in (material.train, material.dev))
                    if len(dev) and len(train):
                        probabilities = gaussians.probabilities(self._coordinates[attribute][dev])
                        ours = score(probabilities, targets.take(dev).shares(), gaussians.prior)
                        plain = self._plain(targets, train, dev)
                        scores.append(
                            DatasetScores(attribute=attribute, space=ours, plain_macro_f1=plain)
                        )
            records.append(record.model_copy(update={"scores": scores}))
        return records

    def _plain(self, targets: Targets, train: Indices, dev: Indices) -> float:
        front = self._feeder.front
        most = rival.MOST_CELLS // front.width
        train = np.sort(self._feeder.rng.permutation(train)[:most])
        fitted, held = (
            np.concatenate(
                [(part / front.scale).cpu().numpy() for part in self._feeder.pieces(rows)]
            )
            for rows in (train, dev)
        )
        return rival.plain_macro_f1(
            fitted, targets.take(train).shares(), held, targets.take(dev).shares()
        )

    def findings(self) -> Findings:
        material, some = self._material, self._feeder.some_train(_SURVEYED)
        separation, suspects, examples = [], [], []
        for name, points in self._coordinates.items():
            layers = self._taken(name, some)
            separation.append(findings.separation(points[some], material.source[some], layers))
            examples += findings.axis_examples(name, points, material.rows)
            for targets, gaussians in self._layers[name]:
                suspects += findings.suspects(points, targets, gaussians, material.rows)
        suspects.sort(key=lambda each: each.probability - each.suggested_probability)
        return Findings(
            separation=separation,
            suspects=suspects[: findings.MOST_SUSPECTS],
            axis_examples=examples,
            repeats=material.repeats,
            warnings=material.warnings,
        )
