"""The `labelspace` command."""

import os
import signal
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from labelspace_service import __version__
from labelspace_service.cli.commands import Reply, command
from labelspace_service.cli.groups import (
    additions,
    data,
    dataset_changes,
    fitting,
    projection,
    relabelling,
    reviewing,
    serving,
    stored,
    taxonomy_changes,
    versions,
)

_HELP = """Merge datasets whose label sets disagree, through one learned continuous space.

To see it work, run `labelspace demo`. To merge two tables of your own:

\b
  labelspace inspect first.csv second.csv -o moods.yaml
  labelspace fit moods.yaml
  labelspace merge moods --to first -o merged.csv

The space is named after the project file, and each taxonomy after its table. Results are kept
in ./.labelspace, or in LABELSPACE_HOME.
"""

_Commands = dict[str, Callable[..., Reply | None]]

_SECTIONS: dict[str, _Commands] = {
    "Make a space": {"demo": fitting.demo, "inspect": data.inspect, "fit": fitting.fit},
    "Use a space": {
        "merge": relabelling.merge,
        "relabel": relabelling.relabel,
        "project": projection.project,
        "crosswalk": projection.crosswalk,
        "review": reviewing.review,
        "calibrate": additions.calibrate,
        "decode": projection.decode,
        "report": projection.report,
    },
    "Run the service": {"serve": serving.serve, "worker": serving.worker},
    "Manage": {"clean": versions.clean},
}
_GROUPS: dict[tuple[str, str], _Commands] = {
    ("generate", "Draw synthetic datasets whose true factors are known."): {
        "sprites": data.sprites,
        "heads": data.heads,
    },
    ("space", "List, show, refit, compare, move and delete spaces."): {
        "list": stored.list_spaces,
        "show": stored.show_space,
        "refit": versions.refit,
        "compare": versions.compare,
        "export": stored.export_space,
        "import": stored.import_space,
        "delete": stored.delete_space,
    },
    ("taxonomy", "Add, list, show, rename and delete a space's taxonomies."): {
        "add": additions.add_taxonomy,
        "list": additions.list_taxonomies,
        "show": additions.show_taxonomy,
        "rename": taxonomy_changes.rename_taxonomy,
        "delete": taxonomy_changes.delete_taxonomy,
    },
    ("rule", "Correct a crosswalk, for every later merge."): {
        "set": taxonomy_changes.set_rule,
        "list": taxonomy_changes.list_rules,
        "delete": taxonomy_changes.delete_rule,
    },
    ("dataset", "Store, change, export and delete datasets."): {
        "add": dataset_changes.add_dataset,
        "list": stored.list_datasets,
        "show": stored.show_dataset,
        "inspect": dataset_changes.inspect_dataset,
        "append": dataset_changes.append_rows,
        "replace": dataset_changes.replace_dataset,
        "rename": dataset_changes.rename_dataset,
        "export": dataset_changes.export_dataset,
        "delete": stored.delete_dataset,
    },
    ("job", "List, show and cancel the service's jobs."): {
        "list": stored.list_jobs,
        "show": stored.show_job,
        "cancel": stored.cancel_job,
    },
}


def _print_version(asked: bool) -> None:
    if asked:
        print(f"labelspace {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def build() -> typer.Typer:
    app = typer.Typer(
        name="labelspace",
        help=_HELP,
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    for section, commands in _SECTIONS.items():
        for name, function in commands.items():
            app.command(name, rich_help_panel=section)(command(function))
    for (title, summary), commands in _GROUPS.items():
        group = typer.Typer(help=summary, no_args_is_help=True)
        for name, function in commands.items():
            group.command(name)(command(function))
        app.add_typer(group, name=title, rich_help_panel="Manage")
    return app


def main() -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # Arrow's own keeps what it frees
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # and so clean up
    build()()
