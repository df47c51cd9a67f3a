"""What every command shares: groups of flags, `--json`, and errors without a traceback.

The library and the store load only when a command needs them: a worker must lower its priority
before NumPy starts its threads.
"""

import dataclasses
import functools
import inspect
import json
import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Annotated, Any, is_typeddict

import typer

from labelspace_service.cli.remedies import with_flags
from labelspace_service.errors import explain

if TYPE_CHECKING:
    from labelspace_service.store.store import Store

_Json = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]


@dataclasses.dataclass(frozen=True)
class Reply:
    """A command's outcome: a document for programs, and a way to show it to people."""

    document: Any
    show: Callable[[], object]


def open_store() -> "Store":
    from labelspace_service.store.store import Store

    return Store()


def command(function: Callable[..., Reply | None]) -> Callable[..., None]:
    """Make `function` fit for Typer. Each field of a dataclass or a TypedDict becomes a flag."""
    parameters: list[inspect.Parameter] = []
    groups, own = {}, dict(inspect.signature(function).parameters)
    prints_itself = own.pop("as_json", None) is not None
    for parameter in own.values():
        if isinstance(parameter.annotation, type) and dataclasses.is_dataclass(
            parameter.annotation
        ):
            groups[parameter.name] = parameter.annotation
            parameters += inspect.signature(parameter.annotation).parameters.values()
        elif is_typeddict(parameter.annotation):
            from labelspace_service.cli.option_flags import flags_of

            groups[parameter.name] = parameter.annotation
            parameters += flags_of(parameter.annotation)
        else:
            parameters.append(parameter)
    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters.append(inspect.Parameter("as_json", keyword, default=False, annotation=_Json))

    @functools.wraps(function)
    def run(*, as_json: bool, **values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{key: values.pop(key) for key in group.__annotations__})
        if prints_itself:
            values["as_json"] = as_json
        try:
            with redirect_stdout(sys.stderr):  # whatever a dependency prints is no part of a reply
                reply = function(**values)
        except Exception as error:
            if os.environ.get("LABELSPACE_DEBUG"):
                raise
            message = _in_words(error)
            print(f"Error: {message}", file=sys.stderr)
            if as_json:
                print(json.dumps({"error": message}))
            raise typer.Exit(1) from None
        if reply and as_json:
            print(json.dumps(reply.document, default=lambda model: model.model_dump(mode="json")))
        elif reply:
            reply.show()

    signature = inspect.Signature([parameter.replace(kind=keyword) for parameter in parameters])
    run.__signature__ = signature  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _in_words(error: Exception) -> str:
    if known := explain(error):
        return with_flags(str(known))
    if isinstance(error, OSError) and error.filename:
        path = error.filename2 or error.filename
        return f"Cannot use {path}: {error.strerror}. Check the path and its permissions."
    return (
        f"{type(error).__name__}: {error}. This is a bug in labelspace. "
        "Set LABELSPACE_DEBUG=1 to see where it happened."
    )
