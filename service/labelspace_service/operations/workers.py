"""Heartbeats, by which workers tell a dead peer from a busy one."""

import time

import sqlalchemy as sa

from labelspace_service.store.artefacts import new_id
from labelspace_service.store.store import Store
from labelspace_service.store.tables import workers


class Heartbeat:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.id = new_id()  # new for each process: two with one id would run every step twice
        self._changed: dict[str, tuple[int, float]] = {}  # each peer's count, and when it changed

    def beat(self) -> set[str]:
        """Say that this worker lives, strike off those that have gone silent, return the rest."""
        # Should the database fail, the watch starts afresh: an outage silences everyone.
        before, self._changed = self._changed, {}
        with self.store.database.write() as connection:
            mine = workers.update().where(workers.c.id == self.id)
            if not connection.execute(mine.values(beats=workers.c.beats + 1)).rowcount:
                connection.execute(workers.insert().values(id=self.id, beats=0))
            now, alive = time.monotonic(), {}
            for key, beats in connection.execute(sa.select(workers.c.id, workers.c.beats)).all():
                seen, since = before.get(key, (None, now))
                if seen != beats:
                    alive[key] = (beats, now)
                elif now - since < self.store.settings.worker_timeout:
                    alive[key] = (beats, since)
                else:
                    connection.execute(workers.delete().where(workers.c.id == key))
        self._changed = alive
        return set(alive)

    def retire(self) -> None:
        """Hand this worker's jobs over now, without the wait for a timeout."""
        with self.store.database.write() as connection:
            connection.execute(workers.delete().where(workers.c.id == self.id))


def count_workers(store: Store) -> int:
    with store.database.read() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(workers)) or 0
