"""Commands that fit a space again, compare its versions, and clear away what none uses."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from labelspace.config.documents import validate
from labelspace_service.cli.commands import Reply, open_store
from labelspace_service.cli.confirming import Consent, at_terminal
from labelspace_service.cli.flags import SpaceName, pairs
from labelspace_service.cli.scores import show_manifest
from labelspace_service.cli.terminal import progress_bars, say, show_next, show_table, warn
from labelspace_service.operations.catalogue import spaces
from labelspace_service.operations.upkeep import unused
from labelspace_service.operations.versions import comparison, details, refitting
from labelspace_service.operations.versions.comparison import Comparison
from labelspace_service.operations.watcher import Watcher


def refit(
    space: SpaceName,
    without: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A taxonomy or a dataset to leave out. Repeatable."),
    ] = None,
    rename: Annotated[
        list[str] | None, typer.Option(metavar="OLD=NEW", help="For a taxonomy. Repeatable.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="By default, as before.")] = None,
    method: Annotated[
        Literal["default", "paper", "baseline"] | None, typer.Option(help="By default, as before.")
    ] = None,
) -> Reply:
    """Fit a new version from the stored datasets, and carry over what was added to the space."""

    stated = {"without": without or [], "rename": dict(pairs("--rename", rename or []))}
    request = validate(
        refitting.RefitRequest, stated | {"seed": seed, "method": method}, "The flags"
    )
    store = open_store()
    old = spaces.open_space(store, space)
    with progress_bars() as progress:
        fitted = refitting.refit(store, old, request, Watcher(progress))
    reference = f"{fitted.space}@{fitted.version}"
    manifest = details.show_space(store, reference).manifest
    warn(each for each in fitted.warnings if each not in manifest.findings.warnings)

    def show() -> None:
        show_manifest(manifest, fitted.not_carried_over)
        show_next(["space", "compare", f"{fitted.space}@{old.space.version}", reference])

    return Reply(fitted, show)


def compare(
    before: Annotated[str, typer.Argument(metavar="BEFORE", help="A version, as NAME@1.")],
    after: Annotated[str, typer.Argument(metavar="AFTER", help="A later one.")],
    to: Annotated[
        str | None,
        typer.Option(metavar="TAXONOMY", help="By default, the first but a dataset's own."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="OUT", help="List the changed rows.")
    ] = None,
) -> Reply:
    """Show which labels, counterparts and rows differ between two versions."""

    store, request = open_store(), comparison.ComparisonRequest(before=before, to=to)
    with progress_bars() as progress:
        done = comparison.compare(store, spaces.open_space(store, after), request, output, progress)
    return Reply(done, lambda: _show_comparison(done))


def _show_comparison(done: "Comparison") -> None:
    say(f"From {done.before} ({done.verdicts[0]}) to {done.after} ({done.verdicts[1]}).")
    if done.labels:
        rows = ([each.taxonomy, each.attribute, each.added, each.removed] for each in done.labels)
        show_table(["taxonomy", "attribute", "added", "removed"], rows, "Labels")
    if done.counterparts:
        show_table(
            ["taxonomy", "label", "in", "before", "after"],
            (
                [each.taxonomy, each.label, each.target, each.before or "-", each.after or "-"]
                for each in done.counterparts
            ),
            "Closest labels that changed",
        )
    else:
        say("No label's closest counterpart changed.")
    show_table(
        ["dataset", "merged into", "compared", "changed", "with a new label", "added"],
        ([e.dataset, e.to, e.compared, e.changed, e.new, e.added] for e in done.rows),
        "Rows",
    )
    if done.output:
        say(f"\nWrote the changed rows to {done.output}.")


def clean(consent: Consent) -> Reply:
    """Delete the datasets that no version uses, and folders that a killed process left.

    With no terminal and no --yes, it only lists them.
    """

    store = open_store()
    found = unused.list_unused(store).items
    lines = [f"{each.kind} {each.name} ({each.bytes / 1e6:,.1f} MB)" for each in found]
    deleting = consent.yes or at_terminal()
    if found and deleting:
        consent.require("what no version uses", lambda: lines)
        for each in found:
            unused.remove_unused(store, each.id)

    def show() -> None:
        for line in lines:
            say(f"{'Deleted' if deleting else 'Unused:'} {line}")
        if not found:
            say("Nothing is unused.")
        elif not deleting:
            show_next(["clean", "--yes"])

    return Reply({"unused": found, "deleted": [each.id for each in found if deleting]}, show)
