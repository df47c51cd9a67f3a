"""Documents that people write by hand: safe YAML, and models that explain a mistyped key."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from labelspace.config.text_files import read_text
from labelspace.errors import InputError, suggest
from labelspace.limits import current_limits

_MOST_NODES = 200_000  # counting what aliases expand to
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(r"-?\d{1,18}(\.\d+)?(e[-+]\d+)?", re.ASCII)


def _as_text(value: object) -> object:
    return str(value).lower() if isinstance(value, int | float) else value


Text = Annotated[str, BeforeValidator(_as_text)]  # a name that may be written as a number


class Document(BaseModel):
    """A model in which an unknown key is an error that suggests the nearest valid one."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, value: object) -> object:
        for key in value if isinstance(value, Mapping) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}. {suggest(str(key), cls.model_fields, 30)}")
        return value


Model = TypeVar("Model", bound=BaseModel)


def validate(model: type[Model], document: object, name: str) -> Model:
    """Build `model`, or raise an InputError that says where in `name` the mistake is."""
    try:
        return model.model_validate(document)
    except ValidationError as error:
        # A union reports once per branch. Our own message, else the deepest, is the useful one.
        worst = max(error.errors(), key=lambda e: (e["type"] == "value_error", len(e["loc"])))
    place, value = "", document
    for part in worst["loc"]:
        if isinstance(value, list) and isinstance(part, int):
            place, value = f"{place}[{part}]", value[part]
        elif isinstance(value, Mapping) and part in value:
            place, value = f"{place}.{part}", value[part]
    if worst["type"] == "missing":
        problem = f"the key {worst['loc'][-1]!r} is missing. Add it."
    elif worst["type"] == "value_error":
        problem = worst["msg"].removeprefix("Value error, ")
    elif worst["type"] == "model_type":
        problem = f"expected keys with values, not {value!r:.60}."
    else:
        problem = f"{worst['msg'].replace('Input should', 'should')}, not {value!r:.60}."
    raise InputError(f"{name}{', at ' + place.lstrip('.') if place else ''}: {problem}")


def load_yaml(path: str | Path) -> object:
    """Read YAML or JSON. Keys are text, and so is any value that typing would alter (no, 007)."""
    path = Path(path)
    try:
        return _build(read_text(path), path.name)
    except yaml.YAMLError as error:
        if "nesting depth" in str(error):  # the parser's own bound, where it reads far ahead
            raise current_limits().exceeded(
                "nesting", f"{path.name} is nested too deeply"
            ) from None
        mark = getattr(error, "problem_mark", None)
        where = f", line {mark.line + 1}" if mark else ""
        raise InputError(
            f"{path.name}{where} is not valid YAML: {getattr(error, 'problem', error)}. "
            "Indent with spaces, not tabs, and quote any value that holds a colon or a bracket."
        ) from None


def _build(text: str, name: str) -> object:
    """Build from parser events, so that depth and aliases are counted before they cost anything."""
    limits = current_limits()
    events = yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    anchors: dict[str, tuple[object, int]] = {}
    nodes = 0

    def node(event: Any, depth: int) -> object:
        nonlocal nodes
        before = nodes
        where = f"{name}, line {event.start_mark.line + 1}"
        value: Any
        if depth > limits.nesting:
            raise limits.exceeded("nesting", f"{where} is nested too deeply")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise InputError(
                    f"{where}: *{event.anchor} is not defined. Quote it if it is text."
                )
            value, size = anchors[event.anchor]
            nodes += size
        elif isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style else _typed(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(events), yaml.SequenceEndEvent):
                value.append(node(item, depth + 1))
        else:
            value, merged = {}, dict[str, object]()
            while not isinstance(item := next(events), yaml.MappingEndEvent):
                if not isinstance(item, yaml.ScalarEvent):
                    raise InputError(f"{where}: a key must be a name. Quote it if it is text.")
                key, entry = item.value.strip("\xa0"), node(next(events), depth + 1)
                if key == "<<" and isinstance(entry, dict):
                    merged |= entry
                elif key in value:
                    raise InputError(f"{where}: the key {key!r} is given twice. Remove one.")
                else:
                    value[key] = entry
            value = merged | value
        nodes += 1
        if nodes > _MOST_NODES:
            raise InputError(f"{name} expands to over {_MOST_NODES:,} values. Write a smaller one.")
        if event.anchor and not isinstance(event, yaml.AliasEvent):
            anchors[event.anchor] = value, nodes - before
        return value

    documents = [node(next(events), 1) for e in events if isinstance(e, yaml.DocumentStartEvent)]
    documents = [document for document in documents if document is not None]
    if len(documents) > 1:
        raise InputError(f"{name} holds several YAML documents. Remove the `---` between them.")
    return documents[0] if documents else None


def _typed(text: str) -> object:
    if text in _WORDS:
        return _WORDS[text]
    if _NUMBER.fullmatch(text):
        number = int(text) if text.lstrip("-").isdigit() else float(text)
        if str(number) == text:
            return number
    return text
