"""No command writes over a user's file, and each still replaces its own earlier output."""

import csv
import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest

from tests.service.harness import Site


@pytest.fixture
def data(sprites, tmp_path):
    """The squares and the project file, which a failing test may spoil."""
    folder = tmp_path / "data"
    shutil.copytree(sprites.folder / "squares", folder)
    shutil.copy(sprites.folder / "project.yaml", folder)
    return folder


def kept(site, path, *command):
    """The refusal of a command, which must leave `path` and its folder as they were."""
    before = path.read_bytes(), sorted(path.parent.iterdir())
    message = site.refusal(*command)
    assert (path.read_bytes(), sorted(path.parent.iterdir())) == before
    return message


def some_rows(data, *more):
    lines = (data / "labels.csv").read_text().splitlines()[:41]
    (data / "some.csv").write_text("\n".join([*lines, *more, ""]))
    return data / "some.csv"


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_a_fitted_table_is_kept(fitted, data, link):
    source = output = data / "labels.csv"
    if link:
        link(source, output := data / "link.csv")
    for command in (["merge", "sprites"], ["relabel", "sprites", some_rows(data)]):
        assert "dataset 'squares'" in kept(fitted, source, *command, "-o", output)


def test_a_fitted_table_is_kept_after_it_was_edited(fitted, data):
    source = some_rows(data).replace(data / "labels.csv")
    assert "source of" in kept(fitted, source, "merge", "sprites", "-o", source)


def test_a_source_is_known_to_a_store_of_the_first_release(tmp_path):
    with Site(tmp_path) as site:
        shutil.unpack_archive(Path(__file__).parent / "fixtures/store-1.zip", site.home)
        tables = sorted(site.home.glob("datasets/*/0/files/**/*.csv"))
        assert tables
        for table in tables:
            mine = Path(shutil.copy(table, tmp_path / "mine.csv"))
            assert "source of" in kept(site, mine, "merge", "bars", "-o", mine)


def test_an_earlier_output_is_replaced_even_under_a_sources_name(fitted, data, tmp_path):
    for command, name in (
        (["relabel", "sprites", some_rows(data), "--prefix", "new_"], "labels.csv"),
        (["merge", "sprites"], "labels.csv"),
        (["crosswalk", "sprites", "hp", "ap"], "rules.yaml"),
        (["crosswalk", "sprites", "ap", "hp"], "rules.yaml"),
        *[(["decode", "sprites"], "picture.png"), (["space", "export", "sprites"], "s.zip")] * 2,
    ):
        output = tmp_path / name
        before = output.exists() and output.stat().st_ino
        fitted.cli(*command, "-o", output)
        assert output.stat().st_ino != before


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_relabelling_in_place_may_not_lose_a_row(fitted, data, link):
    table = other = some_rows(data, "ragged")
    if link:
        link(table, other := data / "link.csv")
    for source, output in ((table, other), (other, table)):
        assert "line 42" in kept(fitted, table, "relabel", "sprites", source, "-o", output)


def test_relabelling_in_place_keeps_every_row_and_the_earlier_rejects(fitted, data):
    table = some_rows(data)
    (rejects := data / "some.csv.rejected.csv").write_text("file,line\nsome.csv,7\n")
    assert rejects.name in kept(fitted, rejects, "relabel", "sprites", table, "-o", table)
    rejects.unlink()
    fitted.cli("relabel", "sprites", table, "-o", table)
    rows = list(csv.DictReader(table.read_text().splitlines()))
    assert len(rows) == 40 and {"file", "x_0"} <= rows[0].keys()


def test_rejected_rows_are_not_removed_by_relabelling_them(fitted, data):
    mended = some_rows(data).replace(data / "out.csv.rejected.csv")
    assert "source" in kept(fitted, mended, "relabel", "sprites", mended, "-o", data / "out.csv")


def test_a_crosswalk_keeps_all_but_its_own_unedited_rules(fitted, data):
    command = "crosswalk", "sprites", "hp", "ap", "-o"
    fitted.cli(*command, edited := data / "rules.yaml")
    edited.write_text("".join(edited.read_text().splitlines(keepends=True)[:-2]))
    (by_hand := data / "mine.yaml").write_text("- {taxonomy: hp, label: center-hp, drop: true}")
    for path in (edited, by_hand, data / "project.yaml", data / "labels.csv"):
        assert "Name another output" in kept(fitted, path, *command, path)


def test_a_link_does_not_hide_a_project_file(fitted, data):
    project = data / "project.yaml"
    (data / "report.html").symlink_to(project)
    (data / "m.csv.manifest.json").symlink_to(project)
    for command, name in (("report", "report.html"), ("merge", "m.csv")):
        assert "project file" in kept(fitted, project, command, "sprites", "-o", data / name)


def test_decoding_and_exporting_keep_pictures_and_archives(fitted, sprites, data):
    image = next((data / "images").iterdir())
    assert "source of" in kept(fitted, image, "decode", "sprites", "-o", image)
    fitted.cli("decode", "sprites", "-o", own := data / "own.png")
    assert "--like" in kept(fitted, own, "decode", "sprites", "--like", own, "-o", own)
    archive = Path(shutil.copy(sprites.archive("squares", 20), data))
    assert "not an export" in kept(fitted, archive, "space", "export", "sprites", "-o", archive)


def test_a_folder_with_no_hashes_is_imported_only_if_every_file_opens(fitted, sprites, tmp_path):
    with zipfile.ZipFile(sprites.exported) as archive:
        archive.extractall(folder := tmp_path / "space")
    (folder / "SHA256SUMS").unlink()
    parts = [*folder.glob("*.onnx"), *folder.glob("*.safetensors")]
    assert len(parts) >= 3
    for part in parts:
        whole = part.read_bytes()
        for length in (0, len(whole) // 2, len(whole) - 1):
            part.write_bytes(whole[:length])
            assert f"{part.name} in {folder} is cut" in fitted.refusal("space", "import", folder)
        part.write_bytes(whole)
    assert fitted.cli("space", "import", folder)["version"] == 2
    (folder / "decoder.onnx").unlink()
    reply = fitted.run("space", "import", folder, "--json")
    assert "decoder.onnx" in json.loads(reply.stdout)["error"]
