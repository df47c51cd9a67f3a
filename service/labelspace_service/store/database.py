"""Connections to SQLite or PostgreSQL, with one writer at a time on both."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sa

from labelspace.errors import InputError
from labelspace_service.errors import StorageError, UnavailableError

HEAD = "0003"
"""The newest revision. A store that has it opens without importing Alembic, which is slow."""

_WRITE_LOCK = 0x6C6162656C  # "label", as the key of a PostgreSQL advisory lock
_PATIENCE = 60  # seconds to wait for a lock or a connection


class Database:
    def __init__(self, url: str | None, home: Path) -> None:
        self.url = _parse(url) if url else sa.URL.create("sqlite", database=str(home / "store.db"))
        self.home = home
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.engine = sa.create_engine(
            self.url,
            pool_size=8,
            max_overflow=8,
            pool_timeout=_PATIENCE,
            pool_pre_ping=not self.is_sqlite,
            connect_args=(
                {"timeout": _PATIENCE, "isolation_level": None}
                if self.is_sqlite
                else {"connect_timeout": 5}
            ),
        )
        # Threads queue here in turn; SQLite's own waiting is by sleep and retry, and starves some.
        self._writer = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        with self._explained(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def write(self, *, foreign_keys: bool = True) -> Iterator[sa.Connection]:
        """A transaction that holds the store's one write lock from its start. Keep it short."""
        with self._explained(), self._writer, self.engine.begin() as connection:
            if self.is_sqlite:
                # In WAL mode a read that turns into a write fails at once, whatever the timeout.
                connection.exec_driver_sql(f"PRAGMA foreign_keys = {foreign_keys:d}")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                # The timeout frees the lock from a holder whose machine has vanished.
                connection.exec_driver_sql(
                    f"SELECT set_config('idle_in_transaction_session_timeout', '{_PATIENCE}s', "
                    f"true), pg_advisory_xact_lock({_WRITE_LOCK})"
                )
            yield connection

    def migrate(self) -> None:
        """Create the schema or bring it up to date. Any number of processes may try at once."""
        with self.read() as connection:
            if sa.inspect(connection).has_table("alembic_version"):
                found = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
                if found == HEAD:
                    return
        from alembic import command, config, util

        package = Path(__file__).parents[1]
        installed, checkout = package / "migrations", package.parents[1] / "migrations"
        settings = config.Config()
        location = installed if installed.is_dir() else checkout
        settings.set_main_option("script_location", str(location).replace("%", "%%"))
        if self.is_sqlite:
            use_write_ahead_log(Path(str(self.url.database)))
        # With foreign keys on, a batch migration that rebuilds a table loses its child rows.
        with self.write(foreign_keys=False) as connection:
            settings.attributes.update(connection=connection, home=self.home)
            try:
                command.upgrade(settings, "head")
            except util.CommandError as error:
                raise UnavailableError(
                    f"This store was written by a newer labelspace ({error}). Upgrade labelspace."
                ) from error

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sa.exc.IntegrityError, sa.exc.ProgrammingError, sa.exc.DataError):
            raise
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
            if any(sign in cause for sign in ("disk is full", "disk I/O", "No space left")):
                raise StorageError(
                    f"The database cannot write to its disk ({cause}). Nothing was stored. "
                    "Free some space and try again."
                ) from error
            raise UnavailableError(
                f"The database is unavailable ({cause}). Try again when it is back, or check "
                "LABELSPACE_DATABASE_URL and LABELSPACE_HOME."
            ) from error


def use_write_ahead_log(file: Path) -> None:
    """Let readers of a SQLite file work beside its writer. The mode is stored in the file."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            with closing(sqlite3.connect(file)) as connection:
                connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:  # this pragma ignores the busy timeout
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise StorageError(f"Cannot write to {file}: {error}. Check its disk.") from error
            time.sleep(0.05)


def _parse(text: str) -> sa.URL:
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        url = sa.URL.create("unknown")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise InputError(
        "LABELSPACE_DATABASE_URL names neither a PostgreSQL database nor a SQLite file. Write it "
        "as postgresql://USER:PASSWORD@HOST/DATABASE, or unset it to use SQLite."
    )
