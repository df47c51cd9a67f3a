"""The store's promises, on SQLite and on PostgreSQL."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from labelspace_service.operations.upkeep.housekeeping import sweep
from labelspace_service.settings import Settings
from labelspace_service.store import database, tables
from labelspace_service.store.store import Store
from tests.service.harness import COMMAND, Site

LABELS = ("--sample", "file", "--label", "x=column")


@pytest.fixture
def store(site):
    store = Store(Settings(home=site.home, database_url=site.settings["database_url"]))
    yield store
    store.close()


def versions(site):
    return [(each["name"], each["version"]) for each in site.cli("space", "list")["items"]]


def test_the_migrations_build_the_schema_that_the_code_expects(store):
    with store.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
    migrations = ScriptDirectory(str(Path(__file__).parents[2] / "migrations"))
    assert migrations.get_current_head() == database.HEAD


def test_several_processes_may_create_one_store_at_once(tmp_path, new_database):
    environment = os.environ | Site(tmp_path, new_database()).variables()
    command = [*COMMAND, "job", "list", "--json"]
    started = [subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) for _ in range(3)]
    assert [json.loads(each.communicate()[0]).get("total") for each in started] == [0, 0, 0]


def test_a_store_from_a_newer_release_is_refused(site, store):
    with store.database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    assert "Upgrade labelspace" in site.refusal("space", "list")


def test_a_version_number_is_never_reused(site, sprites):
    site.cli("space", "import", sprites.exported)
    assert "2 versions" in site.refusal("space", "delete", "sprites")
    site.cli("space", "delete", "sprites", "--all", "--yes")
    assert site.artefacts() == []
    site.cli("space", "import", sprites.exported)
    assert versions(site) == [("sprites", 3)]


def test_a_do_not_use_version_does_not_displace_a_usable_one(site, tmp_path):
    site.cli("space", "export", "sprites", tmp_path / "bad")
    manifest = json.loads((tmp_path / "bad/manifest.json").read_text())
    manifest["verdict"] = {"grade": "do-not-use", "reasons": ["Noise."], "grades": ["do-not-use"]}
    (tmp_path / "bad/manifest.json").write_text(json.dumps(manifest))
    (tmp_path / "bad/SHA256SUMS").unlink()
    site.cli("space", "import", tmp_path / "bad")
    assert site.cli("space", "show", "sprites")["version"] == 1
    assert site.cli("space", "show", "sprites@2")["verdict"] == "do-not-use"


def test_a_new_version_lists_the_registrations_that_it_lacks(site, sprites):
    site.cli("taxonomy", "add", "sprites", "mine", sprites.table("squares"), *LABELS)
    assert site.cli("space", "import", sprites.exported)["not_carried_over"] == ["taxonomy mine"]
    assert site.cli("space", "show", "sprites@1")["taxonomies"] == ["ap", "hp", "mine"]


def test_labels_keep_their_order_and_every_character(site, tmp_path):
    names = ["z", "a\0b", "\u2028", "007", "NaN", "é/😀"]
    names[2] += "line"
    gaussians = {"x": {name: {"mean": at, "sd": 1} for at, name in enumerate(names)}}
    (tmp_path / "g.yaml").write_text(json.dumps(gaussians).replace("\\ud83d\\ude00", "😀"))
    site.cli("taxonomy", "add", "sprites", "odd", "--gaussians", tmp_path / "g.yaml")
    (layer,) = site.cli("taxonomy", "show", "sprites", "odd")["layers"]
    assert [label["name"] for label in layer["labels"]] == names


def test_moving_the_source_files_breaks_nothing(site, sprites, tmp_path):
    source = shutil.copytree(sprites.folder / "squares", tmp_path / "source")
    site.cli("taxonomy", "add", "sprites", "mine", source / "labels.csv", *LABELS)
    shutil.rmtree(source)
    assert site.cli("merge", "sprites", "-o", tmp_path / "merged.csv")["written"] == 400


def test_deletion_refuses_to_orphan_anything(site, sprites):
    site.cli("taxonomy", "add", "sprites", "mine", sprites.table("squares"), *LABELS)
    assert "sprites@1" in site.refusal("dataset", "delete", "mine")
    site.cli("space", "delete", "sprites", "--yes")
    site.cli("dataset", "delete", "mine", "--yes")
    assert site.artefacts() == []


def test_the_same_dataset_is_kept_once(site, sprites):
    site.cli("space", "import", sprites.exported)
    for version in ("sprites@1", "sprites@2"):
        site.cli("taxonomy", "add", version, "mine", sprites.table("squares"), *LABELS)
    assert site.cli("dataset", "list")["total"] == len(list(site.home.glob("datasets/*"))) == 1


def test_an_export_carries_registrations_to_another_store(site, sprites, tmp_path):
    site.cli("taxonomy", "add", "sprites", "mine", sprites.table("squares"), *LABELS)
    site.cli("space", "export", "sprites", "-o", tmp_path / "space.zip")
    other = Site(tmp_path / "other")
    other.cli("space", "import", tmp_path / "space.zip")
    asked = "project", "sprites", *sprites.images(3), "--taxonomy", "mine"
    assert other.cli(*asked) == site.cli(*asked)


def test_an_altered_export_is_refused_by_its_hash(site, sprites, tmp_path):
    with zipfile.ZipFile(sprites.exported) as good, zipfile.ZipFile(tmp_path / "x.zip", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, good.read(name) + b"\0" * (name == "decoder.onnx"))
    before = site.artefacts()
    assert "decoder.onnx" in site.refusal("space", "import", tmp_path / "x.zip")
    assert (site.artefacts(), versions(site)) == (before, [("sprites", 1)])


def test_a_sweep_removes_only_abandoned_scratch_folders(site, store):
    kept = site.artefacts()
    for name, days in (("old", 30), ("new", 0)):
        (site.home / "scratch" / name).mkdir()
        os.utime(site.home / "scratch" / name, (time.time() - days * 86400,) * 2)
    sweep(store)
    assert site.artefacts() == sorted([*kept, "scratch/new"])


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere only a folder's age tells.")
def test_a_killed_process_leaves_no_scratch_and_a_live_one_keeps_its_own(site, store):
    script = "from labelspace_service.store.store import Store; import os\n"
    script += "with Store().artefacts.scratch(): os.kill(os.getpid(), 9)"
    with store.artefacts.scratch() as mine:
        subprocess.run([sys.executable, "-c", script], env=os.environ | site.variables())
        assert len(list(site.home.glob("scratch/*"))) == 2
        sweep(store)
        assert list(site.home.glob("scratch/*")) == [mine.parent]


def test_a_backup_made_as_documented_restores_a_working_store(site, sprites, tmp_path, request):
    server = site.serve("--no-worker")
    asked = {"dataset": server.upload(sprites.archive("squares"))}
    unfinished = server.submit("/v1/spaces/sprites/relabellings", asked)
    backup, url = tmp_path / "restored" / "home", site.settings["database_url"]
    backup.mkdir(parents=True)
    if url:
        postgresql = request.getfixturevalue("postgresql")
        dump = subprocess.check_output(
            [postgresql.programs / "pg_dump", "--exclude-schema=dbos", url]
        )
        url = postgresql.new_database()
        subprocess.run(
            [postgresql.programs / "psql", url], input=dump, capture_output=True, check=True
        )
    else:
        live, copy = (sqlite3.connect(home / "store.db") for home in (site.home, backup))
        with closing(live), closing(copy):
            live.backup(copy)
    for kind in ("spaces", "datasets"):
        shutil.copytree(site.home / kind, backup / kind)
    server.kill()
    shutil.rmtree(site.home)
    with Site(backup.parent, url) as restored:
        assert restored.serve().result(unfinished).text.count("\n") == 401
