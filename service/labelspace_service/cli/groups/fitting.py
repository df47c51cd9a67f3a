"""Commands that make a space."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from labelspace.config.project import load_project
from labelspace_service.cli.commands import Reply, open_store
from labelspace_service.cli.flags import Seed
from labelspace_service.cli.scores import show_manifest
from labelspace_service.cli.terminal import progress_bars, say, show_next, show_table, warn
from labelspace_service.operations.versions import details, fitting
from labelspace_service.operations.versions.demo import run_demo
from labelspace_service.operations.watcher import Watcher


def fit(
    project: Annotated[
        Path,
        typer.Argument(metavar="PROJECT.yaml", help="A project file. `inspect -o` writes one."),
    ],
    seed: Seed = 0,
    method: Annotated[
        Literal["default", "paper", "baseline"],
        typer.Option(help="Ours, the paper's, or the one that the paper compares itself with."),
    ] = "default",
    keep_leaks: Annotated[
        bool, typer.Option("--keep-leaks", help="Also learn from samples that a test split has.")
    ] = False,
) -> Reply:
    """Learn one space from a project's datasets, and store it as a new version."""

    loaded = load_project(project)
    store = open_store()
    with progress_bars() as progress:
        options = fitting.FitOptions(seed=seed, method=method, keep_leaks=keep_leaks)
        fitted = fitting.fit(store, loaded, options, Watcher(progress))
    reference = f"{fitted.space}@{fitted.version}"
    if not (usable := fitted.verdict != "do-not-use"):
        warn([f"{reference} is stored, but is not fit for use. {' '.join(fitted.reasons)}"])

    def show() -> None:
        manifest = details.show_space(store, reference).manifest
        show_manifest(manifest, fitted.not_carried_over)
        names = [taxonomy.name for taxonomy in manifest.taxonomies]
        show_next(
            *([["merge", reference, "--to", names[0], "-o", "merged.parquet"]] if usable else []),
            *([["crosswalk", reference, names[1], names[0]]] if names[1:] else []),
            ["report", reference, "-o", "report.html"],
        )

    return Reply(fitted, show)


def demo(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Where to write its files.")
    ] = Path("labelspace-demo"),
    count: Annotated[int, typer.Option(min=100, help="Images of each shape.")] = 8000,
    seed: Seed = 0,
) -> Reply:
    """Merge two generated datasets, and measure the result. It needs no network."""

    say("Ellipses are labelled with 3 ranges of position, squares with 5. None has a number.")
    with progress_bars() as progress:
        done = run_demo(open_store(), output, count, seed, progress)

    def show() -> None:
        show_table(
            ["attribute", "r"],
            ([attribute, f"{r:.4f}"] for attribute, r in done.correlation.items()),
            f"Correlation with the true position: {done.unseen:,} unseen images, shapes pooled",
        )
        say()
        say(f"Stored the space {done.space}@{done.version}: {done.verdict}.")
        say(f"Merged {done.rows:,} rows into {done.output}. Open {done.report} to see the space.")
        show_next(
            ["project", done.space, done.example, "--taxonomy", "hp"],
            ["crosswalk", done.space, "hp", "ap"],
            ["decode", done.space, "--at", "x=1", "--like", done.example, "-o", "moved.png"],
            ["serve"],
        )

    return Reply(done, show)
