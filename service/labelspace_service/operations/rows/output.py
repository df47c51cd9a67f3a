"""What relabellings and merges share: how to translate labels, and how to write the rows."""

from pathlib import Path
from typing import TypeVar

from pydantic import Field, field_validator

from labelspace.outputs.options import model_of
from labelspace.outputs.relabelling import LabelOptions, Written
from labelspace.space.translate.rules import Rules, parse_rules

Summary = TypeVar("Summary", bound=Written)


class Translation(model_of(LabelOptions)):  # type: ignore[misc]
    rules: Rules | None = Field(default=None, description="They beat the model, and stored rules")

    @field_validator("rules", mode="before")
    @classmethod
    def _a_list_will_do(cls, value: object) -> object:
        return parse_rules(value) if isinstance(value, list) else value


def by_name(summary: Summary) -> Summary:
    """With its files' bare names: where the store keeps them is no business of a client's."""
    paths = {"output": summary.output, "rejected_file": summary.rejected_file}
    return summary.model_copy(update={key: path and Path(path).name for key, path in paths.items()})
