"""A stored space with all that its manifest records."""

from labelspace_service.operations.catalogue.spaces import SpaceSummary, find_space, open_revision
from labelspace_service.schemas.manifest import Manifest
from labelspace_service.store.store import Store


class SpaceDetail(SpaceSummary):
    manifest: Manifest


def show_space(store: Store, reference: str) -> SpaceDetail:
    with store.database.read() as connection:
        row = find_space(connection, reference)
    manifest = open_revision(store, row["id"], row["revision"]).space.manifest
    return SpaceDetail.model_validate({**row, "manifest": manifest})
