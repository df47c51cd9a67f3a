"""Showing how good a space or a taxonomy is."""

from collections.abc import Sequence

from labelspace.modalities import modality_named
from labelspace.modalities.inputs import Inputs
from labelspace_service.cli.terminal import say, show_table, warn
from labelspace_service.schemas.manifest import Manifest
from labelspace_service.schemas.taxonomies import Taxonomy
from labelspace_service.schemas.translations import TranslationScore

_COLOURS = {"good": "green", "weak": "yellow", "do-not-use": "red"}
_AXES_SHOWN = 3


def show_manifest(manifest: "Manifest", not_carried_over: Sequence[str] = ()) -> None:

    grade = manifest.verdict.grade
    say(f"{manifest.name}@{manifest.version}: {grade}", f"bold {_COLOURS[grade]}")
    for reason in manifest.verdict.reasons:
        say(f"  {reason}")
    inputs = Inputs.model_validate(manifest.inputs.model_dump())
    for sentence in modality_named(inputs.modality).describe(inputs):
        say(sentence)
    show_translations([each.score for t in manifest.taxonomies for each in t.translations])
    show_table(
        ["attribute", "in use", "unused", "mean KL between labels on each unused axis"],
        (
            [each.name, each.axes, len(each.unused), [axis.mean_kl for axis in each.unused[:6]]]
            for each in manifest.attributes
        ),
        "Axes",
    )
    show_table(
        ["dataset", "taxonomy", "attribute", "rows", "accuracy", "macro-F1", "plain classifier's"],
        (
            [
                *(dataset.name, dataset.taxonomy, each.attribute, each.space.rows),
                *(each.space.accuracy, each.space.macro_f1, each.plain_macro_f1),
            ]
            for dataset in manifest.datasets
            for each in dataset.scores
        ),
        "Scores on held-out rows",
    )
    if not_carried_over:
        say()
        say(f"Not carried over from the version before: {', '.join(not_carried_over)}.")
    warn(manifest.findings.warnings)


def show_translations(scores: Sequence["TranslationScore"]) -> None:
    if scores:
        show_table(
            ["from", "to", "attribute", "expected right", "abstaining"],
            (
                [
                    e.source,
                    e.target,
                    e.attribute,
                    f"{e.expected_accuracy:.0%}",
                    f"{e.abstaining:.0%}",
                ]
                for e in scores
            ),
            "What a merge gives",
        )


def show_labels(taxonomy: "Taxonomy") -> None:
    for layer in taxonomy.layers:
        cut = f" (first {_AXES_SHOWN} axes)" if layer.labels[0].mean[_AXES_SHOWN:] else ""
        show_table(
            ["label", "examples", f"mean{cut}", "sd", "held-out F1"],
            (
                [each.name, each.count, each.mean[:_AXES_SHOWN], each.sd[:_AXES_SHOWN], each.f1]
                for each in layer.labels
            ),
            f"{taxonomy.name}: {layer.attribute}",
        )
    show_translations([each.score for each in taxonomy.translations])
    warn(taxonomy.warnings)
