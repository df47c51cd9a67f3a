"""The Python reference, as Markdown made from the public signatures and docstrings."""

import ast
import dataclasses
import inspect
import textwrap
import typing

import labelspace
import labelspace_service
from labelspace.client.client import Client
from labelspace.client.remote_space import RemoteSpace
from labelspace.client.uploads import RemoteDataset
from labelspace.outputs.options import model_of
from labelspace.results import Crosswalk

_HEADING = """\
# Python reference

Every public name, with its signature and its docstring. [Python](../python.md) shows them in use.
`Crosswalk`, `Client`, `RemoteSpace` and `RemoteDataset` come only from other calls.

<!-- To renew this page: LABELSPACE_TEST_UPDATE=1 pytest tests/docs/test_reference.py -->"""


def public():
    """By name: functions, then classes, then errors."""
    found = {f"labelspace.{name}": getattr(labelspace, name) for name in labelspace.__all__}
    found["labelspace_service.load"] = labelspace_service.load
    found |= {each.__name__: each for each in (Crosswalk, Client, RemoteSpace, RemoteDataset)}
    return dict(sorted(found.items(), key=lambda item: _rank(item[1])))


def _rank(value):
    return inspect.isclass(value) + (inspect.isclass(value) and issubclass(value, Exception))


def members(owner):
    """The public methods and properties that labelspace gives a class, as functions."""
    found = {}
    for base in reversed(owner.__mro__):
        for name, value in list(vars(base).items()):
            function = getattr(value, "fget", None) or getattr(value, "__func__", value)
            ours = inspect.isfunction(function) and function.__module__.startswith("labelspace")
            if ours and not name.startswith(("_", "model_")):
                found[name] = inspect.unwrap(function)
    return found


def page():
    parts = [_HEADING]
    for name, value in public().items():
        parts.append(f"## {name}")
        parts += _class(value) if inspect.isclass(value) else _function(value.__name__, value)
    return "\n\n".join(parts) + "\n"


def _class(owner):
    parts = [inspect.getdoc(owner)]
    if issubclass(owner, Exception):
        parts.append(f"A kind of {_listed(base.__name__ for base in owner.__bases__)}.")
    if typing.is_typeddict(owner):
        options = model_of(owner).model_fields.items()
        rows = (
            f"| `{name}` | `{field.default!r}` | {field.description} |" for name, field in options
        )
        parts.append("\n".join(["| keyword | default | meaning |", "| --- | --- | --- |", *rows]))
    if dataclasses.is_dataclass(owner):
        names = [each.name for each in dataclasses.fields(owner)]
    else:
        names = getattr(owner, "model_fields", ())
    if fields := _listed(name for name in names if not name.startswith("_")):
        parts.append(f"Fields: {fields}.")
    for name, function in members(owner).items():
        parts.append(f"### {owner.__name__}.{name}")
        parts += _function(name, function, isinstance(getattr(owner, name), property))
    return parts


def _function(name, function, is_property=False):
    """The result's type is quoted from the source, so that every Python version gives the same."""
    result = ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(function))).body[0].returns)
    given = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in given if p.name not in ("self", "cls")]
    call = f"{name}: " if is_property else f"{name}{inspect.Signature(bare)} -> "
    line = textwrap.fill(call + result.strip("'"), 100, subsequent_indent="    ")
    return [f"```text\n{line}\n```", inspect.getdoc(function) or ""]


def _listed(names):
    return ", ".join(f"`{name}`" for name in names)
