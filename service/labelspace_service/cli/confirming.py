"""Asking before a deletion. Where nobody can be asked, it needs `--yes`."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated

import typer

from labelspace.errors import LabelspaceError
from labelspace_service.cli.terminal import say

_SHOWN = 20


def at_terminal() -> bool:
    streams = sys.stdin, sys.__stdout__  # a command's `sys.stdout` is its stderr
    return "--json" not in sys.argv and all(each and each.isatty() for each in streams)


@dataclass
class Consent:
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Do not ask first. A script needs it.")
    ] = False

    def require(self, what: str, dependents: Callable[[], Sequence[str]] = list) -> None:
        if self.yes:
            return
        found = dependents()
        if not at_terminal():
            along = f", and with it: {'; '.join(found[:_SHOWN])}" if found else ""
            raise LabelspaceError(
                f"Nothing was deleted. To delete {what} for good{along}, add --yes."
            )
        say(f"This deletes {what} for good{', and with it:' if found else '.'}")
        for each in found[:_SHOWN]:
            say(f"  {each}")
        if found[_SHOWN:]:
            say(f"  and {len(found) - _SHOWN:,} more")
        print("Delete? [y/N] ", end="", flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise LabelspaceError("Nothing was deleted.")
