"""A stored space as the library's own `Space`, for a program that runs beside the store."""

from contextlib import closing
from pathlib import Path

from labelspace.api import Space
from labelspace_service.operations.catalogue.mappings import member_mappings
from labelspace_service.operations.catalogue.spaces import open_space
from labelspace_service.operations.rows.merging import open_members
from labelspace_service.settings import load_settings
from labelspace_service.store.store import Store


def load_stored(reference: str, home: str | Path | None = None) -> Space:
    settings = load_settings()
    with closing(Store(settings.model_copy(update={"home": Path(home or settings.home)}))) as store:
        stored = open_space(store, reference)
        has_members = member_mappings(store, stored.id, stored.space.revision)
        return Space(stored.space, open_members(store, stored) if has_members else ())
