"""Runs migrations on the store's own connection, or, for `alembic`, on the configured store."""

from alembic import context
from sqlalchemy import Connection

from labelspace_service.settings import load_settings
from labelspace_service.store.database import Database
from labelspace_service.store.tables import metadata


def run(connection: Connection) -> None:
    context.configure(connection, target_metadata=metadata, render_as_batch=True)
    context.run_migrations()


if given := context.config.attributes.get("connection"):
    run(given)
else:
    settings = load_settings()
    settings.home.mkdir(parents=True, exist_ok=True)
    context.config.attributes["home"] = settings.home
    with Database(settings.database_url, settings.home).write(foreign_keys=False) as connection:
        run(connection)
