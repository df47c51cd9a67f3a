"""The user's rules for translating labels, which beat the model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from labelspace.config.documents import Document, Text, load_yaml, validate


class Rule(Document):
    taxonomy: Text
    attribute: Text | None = None  # needed only where several attributes have the label
    label: Text | None = None
    labels: list[Text] = Field(default_factory=list)
    rename: Text | None = None
    group: Text | None = None
    restrict: list[Text] | None = Field(default=None, min_length=1)
    drop: bool = False
    abstain: bool = False

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.names:
            raise ValueError("the rule names no label. Add `label` or `labels`.")
        if sum(map(bool, (self.rename, self.group, self.restrict, self.drop, self.abstain))) != 1:
            raise ValueError(
                f"the rule for {self.names[0]!r} needs exactly one of `rename`, `group`, "
                "`restrict`, `abstain` and `drop`."
            )
        return self

    @property
    def names(self) -> list[str]:
        return self.labels if self.label is None else [self.label, *self.labels]

    @property
    def allowed(self) -> list[str]:
        """The target labels that it leaves open; none if it drops or abstains."""
        fixed = self.rename or self.group
        return [fixed] if fixed else self.restrict or []


class Rules(Document):
    to: Text | None = None
    rules: list[Rule] = Field(default_factory=list)


def parse_rules(document: object, name: str = "The rules") -> Rules:
    """Rules from a mapping with `to` and `rules`, or from a bare list of rules."""
    if isinstance(document, Rules):
        return document
    if isinstance(document, Mapping):
        document = {**document, "rules": document.get("rules") or []}
    elif document is None or isinstance(document, list):
        document = {"rules": document or []}
    return validate(Rules, document, name)


def load_rules(path: str | Path) -> Rules:
    return parse_rules(load_yaml(Path(path)), Path(path).name)
