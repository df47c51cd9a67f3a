"""Reviews: choosing rows for a person to label, and keeping the answers as a revision."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
from pydantic import Field

from labelspace.config.documents import Document, Text
from labelspace.errors import ConflictError
from labelspace.formats.writing import RowWriter, check_output
from labelspace.overwriting import with_companions
from labelspace.progress import Progress, silent
from labelspace.space.review.applying import apply_answers
from labelspace.space.review.choosing import choose
from labelspace.space.review.sheet import SCHEMA, Reply, no_label
from labelspace.space.review.target import find_target
from labelspace_service.operations.catalogue import spaces
from labelspace_service.operations.records import Pinned, pins
from labelspace_service.operations.rows.merging import open_members
from labelspace_service.operations.rows.overwriting import check_outputs
from labelspace_service.schemas.additions import Measured
from labelspace_service.schemas.translations import TranslationScore
from labelspace_service.store.store import Store


class Asking(Document):
    to: Text = Field(description="The taxonomy that the answers are labels of, or their rating")
    rows: int = Field(default=100, ge=1)
    seed: int = Field(default=0, ge=0, lt=2**32)


class Answering(Document):
    to: Text
    rows: list[Reply] = Field(description="Rows of the review, each with its `answer`")


class Question(Reply):
    sample: str
    original: str
    suggested: str
    probability: float
    alternatives: str


class Sheet(Pinned):
    to: str
    labels: dict[str, list[str]] = Field(description="By attribute, the answers that can be given")
    none: dict[str, str] = Field(description="By attribute, the answer that no label fits")
    scale: tuple[float | None, float | None] | None = Field(description="Of a rating")
    rows: list[Question]


class Reviewed(Pinned):
    to: str
    answers: int
    measured: list[Measured]
    translations: list[TranslationScore]
    warnings: list[str]


def ask(store: Store, reference: str, asking: Asking, progress: Progress = silent) -> Sheet:
    stored = spaces.open_space(store, reference)
    space, members = stored.space, open_members(store, stored)
    table = choose(space, members, asking.to, asking.rows, seed=asking.seed, progress=progress)
    target = find_target(space, asking.to)
    layers = [] if target.rating else space.taxonomy(asking.to).layers
    return Sheet(
        **pins(space),
        to=target.name,
        scale=target.rating and (target.rating.span.low, target.rating.span.high),
        labels={layer.attribute: [label.name for label in layer.labels] for layer in layers},
        none={each.attribute: no_label([label.name for label in each.labels]) for each in layers},
        rows=table.to_pylist(),
    )


def write_sheet(
    store: Store, reference: str, asking: Asking, output: Path, progress: Progress = silent
) -> Sheet:
    check_output(output)
    check_outputs(store, with_companions(output), spaces.open_space(store, reference).space)
    sheet = ask(store, reference, asking, progress)
    with RowWriter(output) as writer:
        writer.write(pa.Table.from_pylist([row.model_dump() for row in sheet.rows], SCHEMA))
    return sheet


def apply(
    store: Store, reference: str, to: str, replies: Sequence[Reply], progress: Progress = silent
) -> Reviewed:
    stored = spaces.open_space(store, reference)
    space = stored.space
    review = apply_answers(space, open_members(store, stored), to, replies, progress)
    with store.database.write() as connection:
        # It rests on every earlier answer, so none may have come in between.
        if spaces.require_space(connection, stored.id)["revision"] != space.revision:
            raise ConflictError(
                f"{space.name}@{space.version} changed in the meantime. Nothing was stored. "
                "Apply the answers again."
            )
        revision = spaces.add_revision(connection, stored.id, review)
        spaces.regrade(connection, stored.id, space.with_addition(review).verdict.grade)
    scores = (each.score for each in review.translations if each.score.target == to)
    return Reviewed(
        **pins(space, revision),
        to=review.to,
        answers=len(review.answers),
        measured=list(map(Measured.model_validate, review.measured)),
        translations=list(map(TranslationScore.model_validate, scores)),
        warnings=review.warnings,
    )
