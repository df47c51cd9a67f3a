"""Documents that people write by hand: safe YAML, and models that explain a mistyped key."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from labelspace.config.text_files import read_bytes
from labelspace.errors import InputError, suggest
from labelspace.limits import current_limits

_MOST_NODES = 200_000
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(r"-?\d{1,18}(\.\d+)?(e[-+]\d+)?", re.ASCII)


def _as_text(value: object) -> object:
    return str(value).lower() if isinstance(value, int | float) else value


Text = Annotated[str, BeforeValidator(_as_text)]  # a name that may be written as a number


class Document(BaseModel):
    """A model in which an unknown key is an error that suggests the nearest valid one."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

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


class _Loader(yaml.CBaseLoader):
    """Keys are text, and so is any value that typing would alter (no, 007)."""

    def construct_scalar(self, node: Any) -> Any:
        return node.value if node.style else _typed(node.value)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        found: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise yaml.MarkedYAMLError(None, None, "a key must be a name", key.start_mark)
            if (name := key.value.strip("\xa0")) in found:
                line = key.start_mark.line + 1
                raise InputError(f"line {line}: the key {name!r} is given twice. Remove one.")
            found[name] = self.construct_object(value, deep)
        return found.pop("<<") | found if isinstance(found.get("<<"), dict) else found


def load_yaml(path: str | Path) -> object:
    """Read YAML or JSON."""
    return parse_yaml(read_bytes(Path(path)), Path(path).name)


def parse_yaml(content: str | bytes, name: str) -> object:
    limits, too_deep = current_limits(), f"{name} is nested too deeply"
    try:
        documents = [each for each in yaml.load_all(content, _Loader) if each is not None]
    except InputError as error:
        raise InputError(f"{name}, {error}") from None
    except yaml.reader.ReaderError:
        raise InputError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
    except (yaml.YAMLError, RecursionError) as error:
        if "depth" in str(error):
            raise limits.exceeded("nesting", too_deep) from None
        mark = getattr(error, "problem_mark", None)
        where = f", line {mark.line + 1}" if mark else ""
        raise InputError(
            f"{name}{where} is not valid YAML: {getattr(error, 'problem', error)}. "
            "Indent with spaces, not tabs, and quote any value that holds a colon or a bracket."
        ) from None
    if len(documents) > 1:
        raise InputError(f"{name} holds several documents. Remove the `---` between them.")
    for count, depth in enumerate(_depths(documents)):  # an alias counts each time that it is used
        if depth > limits.nesting:
            raise limits.exceeded("nesting", too_deep)
        if count > _MOST_NODES:
            raise InputError(f"{name} expands to over {_MOST_NODES:,} values. Write fewer.")
    return documents[0] if documents else None


def _depths(value: object, depth: int = 0) -> Iterator[int]:
    yield depth
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _depths(item, depth + 1)


def _typed(text: str) -> object:
    if text in _WORDS:
        return _WORDS[text]
    if _NUMBER.fullmatch(text):
        number = int(text) if text.lstrip("-").isdigit() else float(text)
        if str(number) == text:
            return number
    return text
