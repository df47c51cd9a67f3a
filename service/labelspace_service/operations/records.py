"""Reading the store's rows as replies, one at a time or in pages."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any, Generic, Literal, TypeVar

import sqlalchemy as sa
from pydantic import AfterValidator, BaseModel

from labelspace.errors import NotFoundError
from labelspace.space.loaded import FrozenSpace
from labelspace_service.store.store import Store

Item = TypeVar("Item", bound=BaseModel)


def _in_utc(time: datetime) -> datetime:
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)  # SQLite has no zones


Time = Annotated[datetime, AfterValidator(_in_utc)]


class Pinned(BaseModel):
    space: str
    version: int
    revision: int


def pins(space: FrozenSpace, revision: int | None = None) -> dict[str, Any]:
    """The fields of `Pinned`, at the space's own revision or a later one."""
    return {"space": space.name, "version": space.version, "revision": revision or space.revision}


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    total: int
    next_offset: int | None
    """The `offset` of the next page, or null on the last."""

    @classmethod
    def of(cls, items: list[Item], offset: int, total: int) -> "Page[Item]":
        end = offset + len(items)
        return cls(items=items, total=total, next_offset=end if end < total else None)

    @classmethod
    def cut(cls, every: list[Item], offset: int, limit: int | None) -> "Page[Item]":
        return cls.of(every[offset:][:limit], offset, len(every))


def read_page(
    store: Store, query: sa.Select[Any], item: type[Item], offset: int, limit: int | None
) -> Page[Item]:
    with store.database.read() as connection:
        total = connection.scalar(sa.select(sa.func.count()).select_from(query.subquery()))
        rows = connection.execute(query.offset(offset).limit(limit)).mappings().all()
    return Page.of([item.model_validate(row) for row in rows], offset, total or 0)


def find_row(connection: sa.Connection, table: sa.Table, key: str) -> sa.RowMapping:
    if re.fullmatch("[0-9a-f]{16}", key):  # PostgreSQL cannot even be asked about a NUL
        row = connection.execute(table.select().where(table.c.id == key)).mappings().first()
        if row is not None:
            return row
    raise NotFoundError(
        f"There is no {table.name[:-1]} with the id {key[:80]!r}. "
        f"List the {table.name} to find its id."
    )


Format = Literal["csv", "jsonl", "parquet"]  # in which rows are handed out
