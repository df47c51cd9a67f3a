"""Options that are declared once, as a TypedDict, for Python, the command line and HTTP alike."""

from collections.abc import Mapping
from functools import cache
from typing import Any, TypeVar, cast, get_type_hints

from pydantic import create_model, model_validator

from labelspace.config.documents import Document, validate

Options = TypeVar("Options", bound=Mapping[str, object])


class _Stated(Document):
    @model_validator(mode="before")
    @classmethod
    def _null_is_the_default(cls, value: object) -> object:
        if not isinstance(value, Mapping):
            return value
        return {k: v for k, v in value.items() if v is not None or k not in cls.model_fields}


@cache
def model_of(kind: type) -> type[Document]:
    """The model that checks them, whose fields give a request's schema and a command's flags."""
    fields: dict[str, Any] = get_type_hints(kind, include_extras=True)
    return create_model(kind.__name__, __base__=_Stated, **fields)


def checked(kind: type[Options], given: Mapping[str, object]) -> Options:
    """With the defaults filled in. Raises an InputError that names the option at fault."""
    return cast(Options, dict(validate(model_of(kind), given, "The options")))


def picked(kind: type[Options], request: Document) -> Options:
    """The options of `kind`, from a model that has them among others."""
    return cast(Options, {k: v for k, v in request if k in model_of(kind).model_fields})
