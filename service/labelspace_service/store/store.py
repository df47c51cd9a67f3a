"""One process's handle on the store."""

from functools import lru_cache

from labelspace.space.loaded import FrozenSpace
from labelspace_service.settings import Settings, load_settings
from labelspace_service.store.artefacts import Artefacts
from labelspace_service.store.database import Database


class Store:
    """Created and migrated on first use."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or load_settings()
        home = self.settings.home.expanduser().resolve()
        self.database = Database(self.settings.database_url, home)
        self.artefacts = Artefacts(home)
        self.database.migrate()
        # A space's folder never changes and its id is never reused, so nothing here goes stale.
        self.load_space = lru_cache(self.settings.max_loaded_spaces)(self._load_space)

    def close(self) -> None:
        self.database.engine.dispose()

    def _load_space(self, space_id: str) -> FrozenSpace:
        return FrozenSpace.load(
            self.artefacts.path("spaces", space_id), threads=self.settings.threads
        )
