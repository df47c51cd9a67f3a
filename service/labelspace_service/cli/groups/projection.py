"""Commands that look into a space and change nothing."""

from pathlib import Path
from typing import Annotated, Any

import typer

from labelspace.errors import InputError, SampleError
from labelspace.folders import write_whole
from labelspace.modalities.text import Texts
from labelspace.modalities.vector import Vectors
from labelspace.outputs.rule_files import write_rules
from labelspace.overwriting import refusal
from labelspace.space.translate.crosswalk import crosswalk as crosswalk_of
from labelspace_service.cli.commands import Reply, open_store
from labelspace_service.cli.flags import Prior, SpaceName, numbers, pairs
from labelspace_service.cli.terminal import say, show_table
from labelspace_service.operations.catalogue.spaces import open_space
from labelspace_service.operations.records import pins
from labelspace_service.operations.rows import projection
from labelspace_service.operations.rows.overwriting import check_outputs

_RUNNERS_UP = 4
_RELATIONS = {
    "same": "same as",
    "broader": "broader than",
    "narrower": "narrower than",
    "overlaps": "overlaps",
}


def project(
    space: SpaceName,
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE]...", help="Images, sounds, text files, or tables of vectors or rows."
        ),
    ] = None,
    text: Annotated[list[str] | None, typer.Option(help="A text. Repeatable.")] = None,
    vector: Annotated[
        list[str] | None, typer.Option(metavar="1,2,3", help="A vector. Repeatable.")
    ] = None,
    taxonomy: Annotated[
        str | None, typer.Option(help="Add its labels' probabilities, or say whose --label it is.")
    ] = None,
    label: Annotated[
        list[str] | None,
        typer.Option(metavar="ATTR=LABEL", help="A label in place of a sample. Repeatable."),
    ] = None,
    prior: Prior = "observed",
) -> Reply:
    """Print the coordinates of samples or labels."""

    if sum(map(bool, (files, text, vector, label))) != 1:
        raise InputError("Give one kind of input: files, --text, --vector or --label.")
    opened = open_space(open_store(), space).space
    if label:
        if taxonomy is None:
            raise InputError(f"--label needs --taxonomy: {' or '.join(opened.taxonomies)}.")
        replies = [
            opened.project_labels(taxonomy, attribute, [name]).to_json()
            for attribute, name in pairs("--label", label)
        ]
        names, reply = label, replies[0] | {"results": [each["results"][0] for each in replies]}
    else:
        samples: list[Any]
        if files:
            names, samples = projection.read_files(opened, files)
        elif vector:
            names, samples = vector, [numbers(each) or each for each in vector]
            projection.check_samples(opened, Vectors.name, samples)
        else:
            names = samples = projection.check_samples(opened, Texts.name, text or [])
        try:
            reply = opened.project(samples, taxonomy=taxonomy, prior=prior).to_json()
        except SampleError as error:
            raise InputError(f"Cannot use {names[error.index][:200]!r}: {error.reason}.") from None
    return Reply(reply, lambda: _show_results(names, reply["results"]))


def _show_results(names: list[str], results: list[dict[str, Any]]) -> None:
    rows = []
    for name, result in zip(names, results, strict=True):
        for attribute, point in result["coordinates"].items():
            notes = {**result.get("ratings", {}).get(attribute, {})}
            if top := result.get("labels", {}).get(attribute):
                notes[top] = f"{result['probabilities'][attribute][top]:.0%}"
            outlier = "outlier" if result["outlier"] else ""
            rows.append([name[-60:], attribute, point, result["sd"][attribute], notes, outlier])
    show_table(["", "attribute", "coordinates", "sd", "", ""], rows)


def crosswalk(
    space: SpaceName,
    source: Annotated[str, typer.Argument(metavar="FROM", help="A taxonomy.")],
    target: Annotated[str, typer.Argument(metavar="TO", help="Another taxonomy.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="OUT", help="Rules to edit (.yaml), or SSSOM (.sssom.tsv)."
        ),
    ] = None,
) -> Reply:
    """Show what each label of one taxonomy means in another."""

    opened = open_space(open_store(), space).space
    table, labelled = crosswalk_of(opened, source, target), target in opened.taxonomies
    if output:
        write_rules(table, output)

    def show() -> None:
        for attribute, entries in table.attributes.items():
            rows = []
            for name, entry in entries.items():
                ranked = sorted(entry.probabilities.items(), key=lambda item: -item[1])
                likely = [f"{each} {p:.0%}" for each, p in ranked[:_RUNNERS_UP] if p >= 0.01]
                related = "\n".join(
                    f"{_RELATIONS[relation]} {other} ({entry.evidence[other].confidence:.0%} sure)"
                    for other, relation in entry.relations.items()
                )
                none = f"no counterpart ({entry.missing:.0%} sure)"
                closest = entry.best or "(none)"
                rated = [
                    f"{each.mean:.4g} ({each.low:.4g} to {each.high:.4g})"
                    for each in entry.ratings.values()
                ]
                shown = closest, related or none, likely if related else ""
                rows.append([name, entry.count, *shown * labelled, *rated])
            ratings = max((entry.ratings for entry in entries.values()), key=len)
            about = [f"closest in {target}", "relations", "distribution"] * labelled
            show_table([source, "rows", *about, *ratings], rows, attribute)
        if output:
            say(f"\nWrote {output}. Edit it, and give it to `merge` or `relabel` as --rules.")

    return Reply(table, show)


def decode(
    space: SpaceName,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT.png", help="The picture.")],
    at: Annotated[
        list[str] | None,
        typer.Option(metavar="ATTR=VALUE", help="Coordinates such as 0.5,-1, or a label."),
    ] = None,
    like: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An image that gives all the rest.")
    ] = None,
    taxonomy: Annotated[
        str | None, typer.Option(help="Read each VALUE that it has as one of its labels.")
    ] = None,
    traverse: Annotated[
        str | None, typer.Option(metavar="ATTR", help="Draw a strip along this attribute.")
    ] = None,
    axis: Annotated[int, typer.Option(help="The axis to traverse.")] = 0,
    steps: Annotated[int, typer.Option(help="The pictures in a strip.")] = 9,
) -> Reply:
    """Draw the image at a point of an image space, or move an image there."""

    if output.suffix.lower() != ".png":
        raise InputError(f"Cannot write {output.name}. End its name in .png.")
    if like and like.exists() and output.exists() and output.samefile(like):
        raise refusal(output, "the image given as --like")
    store = open_store()
    opened = open_space(store, space).space
    check_outputs(store, [output], opened)
    places: dict[str, float | list[float] | str] = {}
    for attribute, value in pairs("--at", at or []):
        is_label = taxonomy and opened.gaussians(taxonomy, attribute).find(value) is not None
        places[attribute] = value if is_label else numbers(value) or value
    image = projection.decode(
        opened, places, like=like, taxonomy=taxonomy, traverse=traverse, axis=axis, steps=steps
    )
    write_whole(output, projection.as_png(image))
    return Reply(pins(opened) | {"output": str(output)}, lambda: say(f"Wrote {output}."))


def report(
    space: SpaceName,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="OUT.html", help="The file to write.")
    ] = Path("report.html"),
) -> Reply:
    """Write one self-contained HTML file that shows a space and how far to trust it."""
    from labelspace.report import write_report  # and so Jinja, which `project` can do without

    store = open_store()
    opened = open_space(store, space).space
    check_outputs(store, [output], opened)
    write_report(opened, output)
    return Reply(pins(opened) | {"output": str(output)}, lambda: say(f"Wrote {output}."))
