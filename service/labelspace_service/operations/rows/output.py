"""What relabellings and merges share: how to translate labels, and how to write the rows."""

from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from pydantic import Field, field_validator

from labelspace.backend import (
    Document,
    EditedSpace,
    Prior,
    RelabelSummary,
    Rules,
    Text,
    parse_rules,
    with_stored,
)

Format = Literal["csv", "jsonl", "parquet"]
Summary = TypeVar("Summary", bound=RelabelSummary)


class Translation(Document):
    to: Text | None = Field(default=None, description="Give every row a label of this taxonomy")
    rules: Rules | None = Field(default=None, description="They beat the model, and stored rules")
    abstain_below: float | None = Field(
        default=None, ge=0, le=1, description="Give no label that is less probable"
    )
    prior: Prior = "observed"
    exact: bool = Field(default=False, description="In a CSV, leave formulas unguarded")

    @field_validator("rules", mode="before")
    @classmethod
    def _a_list_will_do(cls, value: object) -> object:
        return parse_rules(value) if isinstance(value, list) else value

    def with_rules_of(self, space: EditedSpace) -> Self:
        rules = with_stored(self.rules, space.edits.rules, self.to)
        return self.model_copy(update={"rules": rules})

    def arguments(self) -> dict[str, Any]:
        """For the library's relabelling and merging, which have the defaults."""
        given = {name: getattr(self, name) for name in ("to", "rules", "abstain_below", "prior")}
        return {name: value for name, value in given.items() if value is not None}


def by_name(summary: Summary) -> Summary:
    """With its files' bare names: where the store keeps them is no business of a client's."""
    paths = {"output": summary.output, "rejected_file": summary.rejected_file}
    return summary.model_copy(update={key: path and Path(path).name for key, path in paths.items()})
