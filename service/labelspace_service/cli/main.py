"""The `labelspace` command."""

import io
import os
import signal
import sys
from pkgutil import resolve_name
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from labelspace_service import __version__
from labelspace_service.starting import start_quickly

_HELP = """Merge datasets whose label sets disagree, through one learned continuous space.

To see it work, run `labelspace demo`. To merge two tables of your own:

\b
  labelspace inspect first.csv second.csv -o moods.yaml
  labelspace fit moods.yaml
  labelspace merge moods --to first -o merged.parquet

The space is named after the project file, and each taxonomy after its table. Results are kept
in ./.labelspace, or in LABELSPACE_HOME.
"""

_LIGHT = ["inspect"], ["project"], ["relabel"], ["crosswalk"], ["serve"], ["worker"]

# By section: each command's summary, and its function in `groups`, or those of its subcommands.
_COMMANDS: dict[str, dict[str, tuple[str, str | dict[str, str]]]] = {
    "Make a space": {
        "demo": ("Merge two generated datasets, with no network.", "fitting:demo"),
        "inspect": ("Show how files would be read, and write a project file.", "data:inspect"),
        "fit": ("Learn a space from a project's datasets.", "fitting:fit"),
    },
    "Use a space": {
        "merge": ("Write a space's datasets as one.", "relabelling:merge"),
        "relabel": ("Add coordinates and labels to any dataset.", "relabelling:relabel"),
        "project": ("Print where samples or labels lie.", "projection:project"),
        "crosswalk": ("Show what each label means in another taxonomy.", "projection:crosswalk"),
        "review": ("Label a few rows by hand, and learn from them.", "reviewing:review"),
        "calibrate": ("Give coordinates in the units of your ratings.", "additions:calibrate"),
        "decode": ("Draw the image at a point.", "projection:decode"),
        "report": ("Write an HTML page on a space.", "projection:report"),
    },
    "Run the service": {
        "serve": ("Serve the HTTP API and the web explorer.", "serving:serve"),
        "worker": ("Run a server's jobs.", "serving:worker"),
    },
    "Manage": {
        "clean": ("Delete what no version uses.", "versions:clean"),
        "generate": (
            "Draw synthetic datasets whose true factors are known.",
            {"sprites": "data:sprites", "heads": "data:heads"},
        ),
        "space": (
            "List, show, refit, compare, move and delete spaces.",
            {
                "list": "stored:list_spaces",
                "show": "stored:show_space",
                "refit": "versions:refit",
                "compare": "versions:compare",
                "export": "stored:export_space",
                "import": "stored:import_space",
                "delete": "stored:delete_space",
            },
        ),
        "taxonomy": (
            "Add, list, show, rename and delete a space's taxonomies.",
            {
                "add": "additions:add_taxonomy",
                "list": "additions:list_taxonomies",
                "show": "additions:show_taxonomy",
                "rename": "taxonomy_changes:rename_taxonomy",
                "delete": "taxonomy_changes:delete_taxonomy",
            },
        ),
        "rule": (
            "Correct a crosswalk, for every later merge.",
            {
                "set": "taxonomy_changes:set_rule",
                "list": "taxonomy_changes:list_rules",
                "delete": "taxonomy_changes:delete_rule",
            },
        ),
        "dataset": (
            "Store, change, export and delete datasets.",
            {
                "add": "dataset_changes:add_dataset",
                "list": "stored:list_datasets",
                "show": "stored:show_dataset",
                "inspect": "dataset_changes:inspect_dataset",
                "append": "dataset_changes:append_rows",
                "replace": "dataset_changes:replace_dataset",
                "rename": "dataset_changes:rename_dataset",
                "export": "dataset_changes:export_dataset",
                "delete": "stored:delete_dataset",
            },
        ),
        "job": (
            "List, show and cancel the service's jobs.",
            {"list": "stored:list_jobs", "show": "stored:show_job", "cancel": "stored:cancel_job"},
        ),
    },
}


class _LazyCommands(TyperGroup):
    """Imports a command only when it is called for, so that `labelspace --help` is quick."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        for commands in _COMMANDS.values():
            if args[0] in commands:
                self.commands[args[0]] = _load(args[0], *commands[args[0]])
        return super().resolve_command(ctx, args)


def _load(name: str, summary: str, functions: str | dict[str, str]) -> Any:
    command = resolve_name(f"{__package__}.commands:command")
    app = typer.Typer(name=name, help=summary, no_args_is_help=True, add_completion=False)
    for word, function in ({name: functions} if isinstance(functions, str) else functions).items():
        app.command(word)(command(resolve_name(f"{__package__}.groups.{function}")))
    return typer.main.get_command(app)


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
        cls=_LazyCommands,
        help=_HELP,
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    for section, commands in _COMMANDS.items():
        for name, (summary, _) in commands.items():  # to be listed, until it is loaded
            app.command(name, help=summary, rich_help_panel=section)(lambda: None)
    return app


def main() -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # Arrow's own keeps what it frees
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # and so clean up
    for stream in (sys.stdout, sys.stderr):  # a label may be more than the locale can spell
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    is_light = sys.argv[1:2] in _LIGHT and not any(each.startswith("--ray") for each in sys.argv)
    start_quickly(needs_pandas=not is_light)
    build()()
