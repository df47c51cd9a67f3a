"""The user's rules for translating labels, which beat the model."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from labelspace.config.documents import Document, Text, load_yaml, validate
from labelspace.space.translate.crosswalk import Crosswalk
from labelspace.space.translate.sssom import holds_sssom, sssom_rules

_HEADER = """\
# Rules for relabelling. Each names a taxonomy's `label` (or `labels`) and one action:
#   rename: NAME       the label always becomes NAME
#   group: NAME        the same, for several labels
#   restrict: [A, B]   the model chooses among these only
#   abstain: true      rows with this label get none
#   drop: true         rows with only this label go to the rejected file
# The model decides for a label with no rule. A rule on the target taxonomy itself may
# introduce a new name, and then applies to every row.
"""
_CHECKSUM = "# `crosswalk` replaces this file only while it is as written. Checksum: "
PLAUSIBLE = 0.1  # a counterpart less probable than this is left out of a written rule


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
    """From YAML, or from a mapping in SSSOM's table."""
    path = Path(path)
    return parse_rules(sssom_rules(path) if holds_sssom(path) else load_yaml(path), path.name)


def rules_text(crosswalk: Crosswalk) -> str:
    """A crosswalk as a rules file to edit. Only labels that are the same are renamed."""
    lines = [_HEADER + f"to: {_flow(crosswalk.target)}", "rules:"]
    for attribute, entries in crosswalk.attributes.items():
        for label, entry in entries.items():
            ranked = sorted(entry.probabilities.items(), key=lambda item: -item[1])
            note = ", ".join(
                f"{_flow(name)} {p:.0%}"
                + f" ({entry.relations.get(name)})" * (name in entry.relations)
                for name, p in ranked[:4]
                if p >= 0.01
            )
            allowed = [name for name, p in ranked if p >= PLAUSIBLE or name in entry.relations]
            if not entry.relations:
                note, action = f"No counterpart. The nearest: {note}", "abstain: true"
            elif [entry.relations.get(name) for name in allowed] == ["same"]:
                action = f"rename: {_flow(allowed[0])}"
            else:
                action = f"restrict: {_flow(allowed)}"
            lines += [
                f"  # {note}",
                f"  - {{taxonomy: {_flow(crosswalk.source)}, attribute: {_flow(attribute)}, "
                f"label: {_flow(label)}, {action}}}",
            ]
    return "\n".join(lines) + "\n"


def with_checksum(text: str) -> str:
    return f"{_CHECKSUM}{hashlib.sha256(text.encode()).hexdigest()[:16]}\n{text}"


def has_own_checksum(text: str) -> bool:
    """Whether `with_checksum` wrote `text`, and nobody has changed it since."""
    return text == with_checksum(text.partition("\n")[2])


def _flow(value: object) -> str:
    """JSON is YAML, once the characters that YAML treats as breaks or refuses are escaped."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in text)
