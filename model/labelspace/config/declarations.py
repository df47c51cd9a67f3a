"""What the user knows of a taxonomy's labels. Unlike names, samples cannot outweigh it."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations, pairwise
from typing import Annotated, Any, Self

from pydantic import Field, FiniteFloat, field_validator

from labelspace.config.documents import Document, Text
from labelspace.config.spelling import fold
from labelspace.errors import InputError, suggest

_End = FiniteFloat | None
_Bounds = Annotated[list[_End], Field(min_length=2, max_length=2)]


class Declared(Document):
    """Of one taxonomy's labels for one attribute."""

    definitions: dict[Text, Text] = Field(default={}, description="Of labels, or of their parents")
    order: list[Text] = Field(default=[], description="Every label, from the lowest to the highest")
    ranges: dict[Text, _Bounds] = Field(
        default={}, description="From, and up to but not including. Null is an open end"
    )
    parents: dict[Text, Text] = Field(default={}, description="The wider label or group of each")

    @field_validator("*", mode="before")
    @classmethod
    def _left_empty(cls, value: Any, field: Any) -> Any:
        return ([] if field.field_name == "order" else {}) if value is None else value

    def __bool__(self) -> bool:
        return bool(self.definitions or self.order or self.ranges or self.parents)

    def bounds(self, label: str) -> tuple[float, float]:
        low, high = self.ranges[label]
        return -math.inf if low is None else low, math.inf if high is None else high

    def lineage(self, label: str) -> list[str]:
        """The label, its parent, that one's parent and so on, until one comes again."""
        found = [label]
        while (parent := self.parents.get(found[-1])) and len(set(found)) == len(found):
            found.append(parent)
        return found

    def ranking(self, names: Sequence[str]) -> list[int] | None:
        """Positions in `names` from the lowest to the highest, if that is declared."""
        ranked = self.order or sorted(self.ranges, key=self.bounds)
        return list(map(names.index, ranked)) if len(ranked) == len(names) else None

    def checked(self, names: Sequence[str], where: str, period: float | None = None) -> Self:
        """With its labels spelt as in `names`. What contradicts itself is refused.

        With a `period`, the attribute is circular, and a range may run through its end.
        """
        try:
            spelt = self._spelt_as(names)
            spelt._check_parents()
            spelt._check_ranges(period)
            spelt._check_order(names, circular=period is not None)
        except ValueError as error:
            raise InputError(f"What is declared of {where} cannot hold: {error}") from None
        return spelt

    def _spelt_as(self, names: Sequence[str]) -> Self:
        labels = {fold(name): name for name in names} | {name: name for name in names}
        groups = {fold(name): name for name in self.parents.values()} | labels

        def spelt(key: str, listed: Any, known: Mapping[str, str]) -> list[str]:
            found: dict[str, None] = {}
            for name in listed:
                if (usual := known.get(name) or known.get(fold(name))) is None:
                    raise ValueError(
                        f"`{key}` names {name!r}, which is no label of it. {suggest(name, names)}"
                    )
                if usual in found:
                    raise ValueError(f"`{key}` names {usual!r} twice. Remove one.")
                found[usual] = None
            return list(found)

        changes: dict[str, Any] = {"order": spelt("order", self.order, labels)}
        parents = {label: labels.get(p) or groups[fold(p)] for label, p in self.parents.items()}
        for key, entries, known in (
            ("definitions", self.definitions, groups),
            ("ranges", self.ranges, labels),
            ("parents", parents, groups),
        ):
            changes[key] = dict(zip(spelt(key, entries, known), entries.values(), strict=True))
        return self.model_copy(update=changes)

    def _check_parents(self) -> None:
        for label in self.parents:
            if (line := self.lineage(label))[-1] in line[:-1]:
                cycle = ", ".join(map(repr, line[line.index(line[-1]) :]))
                raise ValueError(f"the `parents` form a cycle: {cycle}. Remove one of them.")

    def _check_ranges(self, period: float | None) -> None:
        for label in self.ranges:
            low, high = self.bounds(label)
            if period and not math.isfinite(high - low):
                raise ValueError(
                    f"{label!r} has an open end, which a circle lacks. Give both ends."
                )
            if low == high or (low > high and not period):
                raise ValueError(
                    f"the range of {label!r}, {low:g} up to {high:g}, holds nothing. Give its "
                    "lowest value, and then the first value past it."
                )
        ranked = sorted(self.ranges, key=self.bounds)
        for first, second in combinations(ranked, 2) if period else pairwise(ranked):
            if shared_length(self.bounds(first), self.bounds(second), period):
                raise ValueError(
                    f"the ranges of {first!r} and {second!r} overlap. Let one end where the "
                    "other begins."
                )

    def _check_order(self, names: Sequence[str], *, circular: bool) -> None:
        if self.order and (left := [repr(name) for name in names if name not in self.order]):
            raise ValueError(
                f"`order` leaves out {', '.join(left[:8])}. List every label, or state which "
                "are `unlabelled`."
            )
        ranged = [] if circular else [name for name in self.order if name in self.ranges]
        for first, second in pairwise(ranged):
            if self.bounds(first) > self.bounds(second):
                raise ValueError(
                    f"`order` puts {first!r} before {second!r}, but `ranges` after it. "
                    "List the lowest first."
                )


class Declarations(Document):
    """The same for a taxonomy that is being registered. Each is by attribute."""

    definitions: dict[Text, dict[Text, Text | None] | list[Text]] | None = Field(
        default=None,
        description="{attribute: {label: definition}}, or a list of names",
        examples=[
            {"topic": {"billing": "Invoices and refunds", "delivery": "Late or lost parcels"}}
        ],
    )
    order: dict[Text, list[Text]] | None = Field(default=None, description="{attribute: labels}")
    ranges: dict[Text, dict[Text, _Bounds]] | None = Field(
        default=None, description="{attribute: {label: [from, up to]}}"
    )
    parents: dict[Text, dict[Text, Text]] | None = Field(
        default=None, description="{attribute: {label: parent}}"
    )

    def declared(self, before: Mapping[str, Declared] | None = None) -> dict[str, Declared]:
        """By attribute. What is not stated here stays as it was `before`."""
        found = {attribute: dict(each) for attribute, each in (before or {}).items()}
        for key in Declared.model_fields:
            for attribute, stated in (getattr(self, key) or {}).items():
                if key == "definitions":
                    pairs = stated if isinstance(stated, dict) else dict.fromkeys(stated)
                    stated = {label: text or "" for label, text in pairs.items()}
                found.setdefault(attribute, {})[key] = stated
        return {attribute: Declared(**each) for attribute, each in found.items()}


def shared_length(
    first: tuple[float, float], second: tuple[float, float], period: float | None = None
) -> float:
    """How much two ranges have in common, on a line or on a circle."""
    if not period:
        return max(0.0, min(first[1], second[1]) - max(first[0], second[0]))
    (low, high), (start, end) = (arc(each, period) for each in (first, second))
    return sum(shared_length((low, high), (start + t, end + t)) for t in (-period, 0, period))


def arc(bounds: tuple[float, float], period: float) -> tuple[float, float]:
    """A range on a circle, as one that starts in the first turn and rises."""
    start = bounds[0] % period
    return start, start + ((bounds[1] - bounds[0]) % period or period)
