"""A flag for each of the library's options, so that a new option needs no line in the service."""

import inspect
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from labelspace.outputs.options import model_of
from labelspace.outputs.rule_files import read_rules
from labelspace.space.loaded import FrozenSpace
from labelspace.space.translate.rules import Rules
from labelspace_service.cli.terminal import warn

RulesFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Your rules, which beat the model. See `crosswalk -o`."),
]


def flags_of(options: type) -> Iterator[inspect.Parameter]:
    """Each is None unless it is given. Its text is left for the library to check."""
    for name, field in model_of(options).model_fields.items():
        flag, example = name.replace("_", "-"), (field.examples or ["N"])[0]
        kind: Any = list[str] if isinstance(field.default, list) else str
        names, shown = f"--{flag}", example if isinstance(example, list) else [example]
        if field.annotation is bool:
            kind, shown = bool, []
            names += f"/--no-{flag}" * field.default
        option = typer.Option(
            names,
            help=f"{field.description}{' Repeatable.' * (kind == list[str])}",
            metavar=",".join(map(str, shown)) or None,
            hidden=bool(field.deprecated),
            show_default=False,
        )
        keyword = inspect.Parameter.KEYWORD_ONLY
        yield inspect.Parameter(
            name, keyword, default=None, annotation=Annotated[kind | None, option]
        )


def rules_in(file: Path | None, space: FrozenSpace, options: Mapping[str, Any]) -> Rules:
    with warnings.catch_warnings(record=True) as caught:
        rules = read_rules(file, space.taxonomies, options["to"])
    warn(str(each.message) for each in caught)
    return rules
