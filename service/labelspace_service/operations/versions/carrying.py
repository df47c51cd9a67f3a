"""Adding to a new version what had been added to an old one, each from its own evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from labelspace.errors import ConflictError, InputError, NotFoundError
from labelspace.progress import Progress
from labelspace.space.edits.taxonomies import Entry, renaming
from labelspace.space.extend.calibration import calibrate
from labelspace.space.extend.placing import declared_of, place_taxonomy
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Calibration, Edits, Review, StoredRule, Taxonomy
from labelspace.space.members import Member, as_examples
from labelspace.space.review.applying import carry_answers
from labelspace.space.review.sheet import NO_LABEL
from labelspace.space.translate.stored_rules import by_target, checked_rule
from labelspace.space.translate.union import union_of
from labelspace_service.operations.catalogue.mappings import member_mappings
from labelspace_service.operations.catalogue.revisions import note_dataset, read_entries, title
from labelspace_service.operations.catalogue.spaces import StoredSpace, require_space
from labelspace_service.operations.data.dataset_names import open_newest
from labelspace_service.operations.data.datasets import Source
from labelspace_service.operations.data.members import MappedMember, map_member
from labelspace_service.store.changes import Change
from labelspace_service.store.store import Store
from labelspace_service.store.tables import additions


@dataclass
class Carrier:
    """Call it with the new fit, and then `record` it with the new version."""

    store: Store
    old: StoredSpace
    without: Sequence[str]
    rename: Mapping[str, str]
    progress: Progress
    lost: list[str] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)
    _members: dict[int, MappedMember] = field(default_factory=dict)  # by their new revision
    _merged: list[Member] = field(default_factory=list)  # the datasets that answers are about
    _rated: dict[int, Source] = field(default_factory=dict)

    def __call__(self, change: Change, space: FrozenSpace, fitted: list[Member]) -> FrozenSpace:
        self._merged = list(fitted)
        with self.store.database.read() as connection:
            entries = read_entries(connection, self.old.id, self.old.space.revision)
        added = [(at, each) for at, each in entries.items() if not isinstance(each, StoredRule)]
        for revision, entry in [*added, *((0, rule) for rule in self.old.space.edits.rules)]:
            if isinstance(entry, Taxonomy) and entry.name in self.without:
                continue
            try:
                space = self._carry(change, space, revision, self._renamed(entry))
            except (InputError, NotFoundError, ConflictError) as error:
                self.lost.append(title(entry))
                self.reasons.append(f"The {title(entry)} was not carried over. {error}")
        return space

    @property
    def earlier_fit(self) -> dict[str, Taxonomy]:
        """The old version's fitted taxonomies, by their new names. The new axes follow them."""
        fitted = self.old.space.manifest.taxonomies
        return {self.rename.get(each.name, each.name): each for each in fitted}

    def lost_by_now(self, connection: sa.Connection) -> list[str]:
        """A fit takes long, and the old version may have been added to in the meantime."""
        now = require_space(connection, self.old.id)["revision"]
        for revision, entry in read_entries(connection, self.old.id, now).items():
            if revision > self.old.space.revision:
                self.lost.append(title(entry))
                self.reasons.append(f"The {title(entry)} changed during the fit. Fit again.")
        return self.lost

    def record(self, connection: sa.Connection, change: Change, space_id: str) -> None:
        for revision, member in self._members.items():
            member.record(connection, change, space_id, revision)
        for revision, source in self._rated.items():
            note_dataset(connection, space_id, revision, source.id, source.options)

    def _renamed(self, entry: Entry) -> Entry:
        for old, new in self.rename.items():
            entry = renaming(old, new)(entry) or entry
        return entry

    def _carry(
        self, change: Change, space: FrozenSpace, revision: int, entry: Entry
    ) -> FrozenSpace:
        if isinstance(entry, StoredRule):
            rules = [*space.edits.rules, checked_rule(space, **dict(entry))]
            return space.with_edits(Edits(count=len(rules), rules=rules))
        if isinstance(entry, Review):
            review, gone = carry_answers(space, self._merged, entry, self.progress)
            if gone:
                self.lost.append(f"{len(gone):,} of the answers in the {title(entry)}")
                said = (a.label or NO_LABEL if a.value is None else a.value for a in gone)
                listed = "; ".join(map("{0.dataset} id {0.id}: {1}".format, gone, said))
                self.reasons.append(f"The sample or the label of these answers is gone. {listed}")
            return space.with_addition(review) if review else space
        if isinstance(entry, Calibration):
            return self._calibrate(space, revision, entry)
        return self._register(change, space, revision, entry)

    def _register(
        self, change: Change, space: FrozenSpace, revision: int, old: Taxonomy
    ) -> FrozenSpace:

        links: dict[str, Any] = {}
        for link in old.links:
            by_taxonomy = links.setdefault(link.attribute, {}).setdefault(link.label, {})
            by_taxonomy.setdefault(link.taxonomy, []).append(link.same_as)
        declared = declared_of(old)
        if old.origin == "union":
            rules = by_target(self.old.space.edits.rules)
            joined = [link.taxonomy for link in old.links]
            return space.with_addition(union_of(space, joined, rules, name=old.name))
        if old.origin in ("links", "names"):
            return space.with_addition(
                place_taxonomy(space, old.name, links=links or None, declared=declared)
            )
        if old.origin != "examples":
            raise InputError("It was stated in the old version's coordinates. State it again.")
        mapping = member_mappings(self.store, self.old.id, revision)[-1]
        source = open_newest(self.store, mapping, space.modality, old.name)
        examples = as_examples(space, source.dataset)
        taxonomy = place_taxonomy(
            space, old.name, examples, links=links, declared=declared, progress=self.progress
        )
        space = space.with_addition(taxonomy)
        self._merged.append(Member(old.name, old.name, source.dataset))
        self._members[space.revision] = map_member(
            change, space, source, old.name, "registration", self.progress
        )
        return space

    def _calibrate(self, space: FrozenSpace, revision: int, old: Calibration) -> FrozenSpace:

        own = additions.c.space_id == self.old.id, additions.c.revision == revision
        with self.store.database.read() as connection:
            row = connection.execute(additions.select().where(*own)).mappings().one()
        try:
            source = open_newest(self.store, row, space.modality, "ratings")
        except NotFoundError:
            raise NotFoundError("The store lacks its rated dataset. Calibrate again.") from None
        ratings = [rating.name for rating in old.ratings]
        space = space.with_addition(calibrate(space, source.dataset, old.attribute, ratings))
        self._rated[space.revision] = source
        return space
