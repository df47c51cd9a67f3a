"""Keep what a new fit needs, and the kind of a job's error."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("spaces", sa.Column("project", sa.JSON(), nullable=True))
    op.add_column("additions", sa.Column("dataset", sa.Text(), nullable=True))
    op.add_column("additions", sa.Column("options", sa.JSON(), nullable=True))
    op.add_column("jobs", sa.Column("error_type", sa.Text(), nullable=True))
    op.create_table(
        "replacements",
        sa.Column("dataset", sa.Text(), nullable=False),
        sa.Column("replaced_by", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("dataset", name=op.f("pk_replacements")),
        *(
            sa.ForeignKeyConstraint(
                [column], ["datasets.id"], op.f(f"fk_replacements_{column}"), ondelete="CASCADE"
            )
            for column in ("dataset", "replaced_by")
        ),
    )
