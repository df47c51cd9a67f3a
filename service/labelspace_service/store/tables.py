"""The schema. Change it together with a revision in `migrations/`."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


def now() -> datetime:
    return datetime.now(UTC)


def _created_at() -> sa.Column[Any]:
    return sa.Column("created_at", sa.DateTime(timezone=True), nullable=False, default=now)


# Users' text lies in JSON columns, never jsonb or text: those reorder keys and refuse NUL.

# Outlives its versions, so that a number is never used twice.
space_names = sa.Table(
    "space_names",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("last_version", sa.Integer, nullable=False),
)

spaces = sa.Table(
    "spaces",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("name", sa.ForeignKey("space_names.name"), nullable=False),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("revision", sa.Integer, nullable=False),
    sa.Column("modality", sa.Text, nullable=False),
    sa.Column("verdict", sa.Text, nullable=False),
    sa.Column("axes", sa.JSON, nullable=False),
    sa.Column("taxonomies", sa.JSON, nullable=False),
    sa.Column("not_carried_over", sa.JSON, nullable=False),
    sa.Column("project", sa.JSON),  # without its datasets. Null if imported
    _created_at(),
    sa.UniqueConstraint("name", "version"),
)

# Registered taxonomies, calibrations and rules. Revision n is those up to n. Removing or renaming
# a taxonomy rewrites them, and takes a number that has no row.
additions = sa.Table(
    "additions",
    metadata,
    sa.Column("space_id", sa.ForeignKey("spaces.id"), primary_key=True),
    sa.Column("revision", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("document", sa.JSON, nullable=False),
    # A calibration's rated dataset, which may since have been deleted, and how it was read.
    sa.Column("dataset", sa.Text),
    sa.Column("options", sa.JSON),
    _created_at(),
)

datasets = sa.Table(
    "datasets",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("name", sa.JSON, nullable=False),
    sa.Column("filename", sa.Text),  # of an upload
    sa.Column("modality", sa.Text),
    sa.Column("rows", sa.BigInteger, nullable=False),
    sa.Column("columns", sa.JSON, nullable=False),
    sa.Column("content_hash", sa.Text, nullable=False),
    sa.Column("options", sa.JSON, nullable=False),
    _created_at(),
)

# The dataset that a new fit takes in another's place. Always the newest, so there are no chains.
replacements = sa.Table(
    "replacements",
    metadata,
    sa.Column("dataset", sa.ForeignKey("datasets.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("replaced_by", sa.ForeignKey("datasets.id", ondelete="CASCADE"), nullable=False),
)

# Each row's coordinates lie in a Parquet file that bears the mapping's id.
mappings = sa.Table(
    "mappings",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("space_id", sa.ForeignKey("spaces.id"), nullable=False, index=True),
    sa.Column("revision", sa.Integer, nullable=False),
    # Null where the CLI relabelled a file: the store keeps no copy of that.
    sa.Column("dataset", sa.ForeignKey("datasets.id"), index=True),
    sa.Column("name", sa.JSON, nullable=False),
    sa.Column("origin", sa.Text, nullable=False),
    sa.Column("taxonomy", sa.JSON, nullable=False),
    sa.Column("content_hash", sa.Text, nullable=False),
    sa.Column("options", sa.JSON, nullable=False),
    sa.Column("rows", sa.BigInteger, nullable=False),
    _created_at(),
)

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False, index=True),
    sa.Column("stage", sa.JSON, nullable=False),
    sa.Column("progress", sa.Float, nullable=False),
    sa.Column("request", sa.JSON, nullable=False),
    sa.Column("idempotency_key", sa.Text, unique=True),
    sa.Column("request_hash", sa.Text, nullable=False),
    # No foreign keys: a finished job outlives its space and its datasets.
    sa.Column("space_id", sa.Text),
    sa.Column("space", sa.Text, nullable=False),
    sa.Column("version", sa.Integer),
    sa.Column("revision", sa.Integer),
    sa.Column("datasets", sa.JSON, nullable=False),
    sa.Column("result", sa.JSON, nullable=False),
    sa.Column("files", sa.Text),  # the key of its artefact among the results
    sa.Column("error", sa.JSON, nullable=False),
    sa.Column("error_type", sa.Text),
    _created_at(),
    sa.Column("finished_at", sa.DateTime(timezone=True)),
)

# A counter and not a time, so that workers need not agree on the clock.
workers = sa.Table(
    "workers",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("beats", sa.BigInteger, nullable=False),
)
