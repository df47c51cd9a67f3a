"""Give each space that was stored without its project the one that its manifest shows."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import context, op

revision = "0003"
down_revision = "0002"

spaces = sa.table("spaces", sa.column("id"), sa.column("project", sa.JSON()))


def upgrade() -> None:
    connection, home = op.get_bind(), context.config.attributes["home"]
    for key, project in connection.execute(sa.select(spaces)).all():
        if not project and (path := home / "spaces" / key / "manifest.json").exists():
            shown = _project(json.loads(path.read_bytes()))
            connection.execute(spaces.update().where(spaces.c.id == key).values(project=shown))


def _project(manifest: dict[str, Any]) -> dict[str, Any]:
    # A backbone that held-out rows chose is to be chosen again.
    chosen = "backbone_loss" in manifest["settings"]
    backbone = {} if chosen else manifest["inputs"]["backbone"] or {}
    same = {
        frozenset(labels.items()) | {link["attribute"]}: {
            "attribute": link["attribute"],
            "labels": labels,
        }
        for taxonomy in manifest["taxonomies"]
        for link in taxonomy["links"]
        for labels in [{taxonomy["name"]: link["label"], link["taxonomy"]: link["same_as"]}]
    }
    return {
        "backbone": backbone.get("name"),
        "tune_backbone": backbone.get("tuned", False),
        "quantise_backbone": backbone.get("quantised", False),
        "attributes": {each["name"]: {"axes": each["axes"]} for each in manifest["attributes"]},
        "same": list(same.values()),
    }
