"""Giving a dataset's rows labels as the user asked, and saying which got none, or only a guess."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self, TypedDict

import numpy as np
from pydantic import Field

from labelspace.config.documents import Text
from labelspace.errors import ConflictError
from labelspace.folders import whole_file
from labelspace.kinds.gaussians import Prior
from labelspace.labels.targets import LabelFinder
from labelspace.progress import Progress
from labelspace.space.loaded import FrozenSpace
from labelspace.space.rows.relabelling import (
    Relabelled,
    Relabeller,
    RelabelSummary,
    write_relabelled,
)
from labelspace.space.translate.answers import overruled_warning
from labelspace.space.translate.crosswalk import crosswalk
from labelspace.space.translate.rules import Rule, Rules
from labelspace.space.translate.stored_rules import with_stored


class LabelOptions(TypedDict, total=False):
    """What a relabelling and a merge may both be asked."""

    to: Annotated[
        Text | None,
        Field(None, description="Give every row a label of this taxonomy.", examples=["TAXONOMY"]),
    ]
    abstain_below: Annotated[
        float | None,
        Field(None, ge=0, le=1, description="Give no label that is less probable.", examples=[0.4]),
    ]
    prior: Annotated[
        Prior,
        Field(
            "observed",
            description="Take labels to be as frequent as they were `observed`, or `uniform`.",
            examples=["uniform"],
        ),
    ]
    exact: Annotated[
        bool, Field(False, description="In a CSV, do not guard cells that look like formulas.")
    ]
    force: Annotated[
        bool, Field(False, description="Go ahead on a space whose verdict is do-not-use.")
    ]


class Written(RelabelSummary):
    abstained: dict[str, int] = Field(
        default={},
        description="Rows that got no label: by a `rule`, as an `outlier`, because their own has "
        "`no counterpart`, or because the model is `unsure`",
    )
    warnings: list[str] = Field(default=[])

    def moved(self, output: Path, rejected: Path) -> Self:
        """The same, with its files elsewhere."""
        paths = {"output": str(output), "rejected_file": self.rejected_file and str(rejected)}
        return self.model_copy(update=paths)


class Labelling:
    """How rows whose labels are `taxonomy`'s are translated: under `rules`, and the stored ones."""

    def __init__(
        self,
        space: FrozenSpace,
        options: LabelOptions,
        rules: Rules | None = None,
        *,
        taxonomy: str | None = None,
        prefix: str = "",
    ) -> None:
        if space.verdict.grade == "do-not-use" and not options.get("force"):
            raise ConflictError(
                f"{space.name}@{space.version} is do-not-use, so nothing was written. "
                f"{' '.join(space.verdict.reasons)} Mend the data and fit again, or go ahead "
                "anyway: --force, or `force`."
            )
        self._space, self._taxonomy, self._prefix = space, taxonomy, prefix
        self._exact = options.get("exact", False)
        self.rules = with_stored(rules, space.edits.rules, options.get("to"))
        self.to = options.get("to") or self.rules.to
        stated: dict[str, Any] = {key: options.get(key) for key in ("to", "prior", "abstain_below")}
        self.relabeller = Relabeller(
            space,
            taxonomy=taxonomy,
            rules=self.rules,
            prefix=prefix,
            **{key: value for key, value in stated.items() if value is not None},
        )
        self._attributes = space.taxonomy(self.to).attributes if self.to else []
        self._ruled: dict[tuple[str, str], Rule | None] = {}

    def write(
        self,
        chunks: Iterable[Relabelled],
        output: Path,
        *,
        in_place: bool = False,
        total: int | None = None,
        progress: Progress | None = None,
        on_chunk: Callable[[Relabelled], None] = lambda _: None,
    ) -> Written:
        """Whole or not at all. With `in_place`, `output` is the table that the rows come from."""
        abstained: Counter[str] = Counter()

        def note(chunk: Relabelled) -> None:
            if in_place and chunk.rejected:
                raise ConflictError(
                    f"Relabelling {output} in place would lose a row, so it was left as it is. "
                    f"Name another output. The row: {chunk.rejected[0]}"
                )
            abstained.update(self.abstentions(chunk))
            on_chunk(chunk)

        with whole_file(output) if in_place else nullcontext(output) as path:
            done = write_relabelled(
                chunks, path, total=total, exact=self._exact, progress=progress, on_chunk=note
            )
            if in_place and done.escaped:
                raise ConflictError(
                    f"Relabelling {output} in place would put an apostrophe before "
                    f"{done.escaped:,} cells that look like formulas, so it was left as it is. "
                    "Name another output, or leave them unguarded: --exact, or `exact`."
                )
        warnings = [overruled_warning(done.overruled)] * bool(done.overruled)
        return Written(
            **dict(done) | {"output": str(output)}, abstained=abstained, warnings=warnings
        )

    def abstentions(self, chunk: Relabelled) -> Counter[str]:
        """How many rows got no label, for each of the reasons that `Written` lists."""
        reasons: dict[int, str] = {}
        outlier = self._column(chunk, "outlier")
        for attribute in self._attributes:
            abstained = self._column(chunk, f"{attribute}_decided_by") == "abstained"
            for row in np.flatnonzero(abstained).tolist():
                own = chunk.batch.labels[attribute][row] if attribute in chunk.batch.labels else ()
                if own and all(self._rule(attribute, label) for label in own):
                    reasons[row] = "rule"
                elif own and all((attribute, label) in self._unmatched for label in own):
                    reasons[row] = "no counterpart"
                else:
                    reasons[row] = "outlier" if outlier[row] else "unsure"
        return Counter(reasons.values())

    def guessed(self, chunk: Relabelled) -> list[bool]:
        """For each row, whether it lacks a label from a person: its own, a rule's or a review's.

        Where a rule allows several labels, the choice among them is still the model's.
        """
        found = np.zeros(len(chunk.batch), bool)
        for attribute in self._attributes:
            decider = self._column(chunk, f"{attribute}_decided_by")
            found |= ~np.isin(decider, ("original", "rule", "review"))
            found |= np.equal(self._column(chunk, f"{attribute}_label"), np.array(None))
            for row in np.flatnonzero(decider == "rule").tolist():
                rules = (self._rule(attribute, own) for own in chunk.batch.labels[attribute][row])
                found[row] |= any(len(rule.allowed) > 1 for rule in rules if rule)
        return list(found)

    def _column(self, chunk: Relabelled, name: str) -> Any:
        """A table of labels alone has no columns for the attributes that it lacks."""
        if self._prefix + name not in chunk.added.column_names:
            return np.full(len(chunk.batch), None)
        return chunk.added[self._prefix + name].to_numpy()

    def _rule(self, attribute: str, label: str) -> Rule | None:
        if (attribute, label) not in self._ruled:
            fitting = (
                rule
                for rule in self.rules.rules
                if rule.taxonomy == self._taxonomy and rule.attribute in (None, attribute)
                if LabelFinder(rule.names)(label) is not None
            )
            self._ruled[attribute, label] = next(fitting, None)
        return self._ruled[attribute, label]

    @cached_property
    def _unmatched(self) -> set[tuple[str, str]]:
        table = crosswalk(self._space, self._taxonomy or "", self.to or "").attributes
        return {(a, name) for a in table for name, entry in table[a].items() if not entry.relations}
