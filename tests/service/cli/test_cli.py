"""The command line as a person and a script use it."""

import csv
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import labelspace
from labelspace_service.operations.rows import local_runner
from labelspace_service.operations.rows.merging import MergeRequest
from tests.service.harness import COMMAND, Site


def rows_of(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_fit_reports_the_contracts_keys(sprites):
    fitted = sprites.fitted
    assert (fitted["space"], fitted["version"]) == ("sprites", 1)
    assert fitted["verdict"] in ("good", "weak") and list(fitted["axes"]) == ["x", "y"]


def test_help_loads_no_heavy_library():
    heavy = "{'numpy', 'sqlalchemy', 'fastapi', 'pyarrow', 'torch'} & set(sys.modules)"
    script = f"import sys; from labelspace_service.cli.main import build; build(); print({heavy})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_a_worker_loads_numpy_only_once_it_has_lowered_its_priority():
    script = "import sys, labelspace_service.cli.groups.serving; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_every_merge_option_is_a_flag_and_a_key_of_the_request(fitted):
    shown = fitted.run("merge", "--help").stdout
    for name in labelspace.MergeOptions.__annotations__.keys() - {"drop_leaks"}:
        assert f"--{name.replace('_', '-')}"[:15] in shown and name in MergeRequest.model_fields


def test_json_is_alone_on_stdout_and_progress_on_stderr(fitted, tmp_path):
    command = [*COMMAND, "merge", "sprites", "-o", tmp_path / "m.csv", "--json"]
    run = subprocess.run(command, env=os.environ | fitted.variables(), capture_output=True)
    assert json.loads(run.stdout)["written"] == 800
    assert b"Relabelling" in run.stderr


def test_two_tables_become_one_file_in_three_commands(tmp_path):
    rng, site = np.random.default_rng(0), Site(tmp_path)
    for name, column, labels in (("a", "size", "SML"), ("b", "grade", ["little", "big"])):
        truth = rng.random(300)
        vectors = truth[:, None] * [3, -2, 1] + rng.normal(0, 0.05, (300, 3))
        with (tmp_path / f"{name}.csv").open("w", newline="") as file:
            rows = ([*v, labels[int(t * len(labels))]] for v, t in zip(vectors, truth, strict=True))
            csv.writer(file).writerows([["u", "v", "w", column], *rows])
    project = tmp_path / "project.yaml"
    site.cli("inspect", tmp_path / "a.csv", tmp_path / "b.csv", "-o", project)
    space = site.cli("fit", project)["space"]
    site.cli("merge", space, "--to", "b", "-o", tmp_path / "merged.csv")
    merged = rows_of(tmp_path / "merged.csv")
    (label,) = [name for name in merged[0] if name.endswith("_label")]
    for original, expected in (('["S"]', "little"), ('["L"]', "big")):
        became = [row[label] for row in merged if original in row.values()]
        assert became.count(expected) > 0.95 * len(became) > 50
    np.save(tmp_path / "one.npy", [[3.0, -2.0, 1.0]])
    from_flag = site.cli("project", space, "--vector", "3,-2,1", "--taxonomy", "b")
    assert list(from_flag["results"][0]["labels"].values()) == ["big"]
    assert site.cli("project", space, tmp_path / "one.npy", "--taxonomy", "b") == from_flag


def test_inspect_counts_rows_and_labels(tmp_path):
    (tmp_path / "t.tsv").write_text("fine\t0\nawful\t1\nragged\t1\textra\ngood\t0\n")
    found = Site(tmp_path).cli(
        *("inspect", tmp_path / "t.tsv", "--columns", "text,code", "--sample", "text"),
        *("--label", "mood=code", "--label-names", "0=up,1=down"),
    )
    assert (found["rows"], found["rejected"]) == (3, 1)
    assert found["labels"] == {"mood": {"up": 2, "down": 1}}
    assert not (tmp_path / "home").exists()


def test_each_inspected_file_takes_the_columns_that_it_has(tmp_path):
    (tmp_path / "a.csv").write_text("review,shop,stars\nso good,x,5\nso bad,y,1\n")
    (tmp_path / "b.csv").write_text("Feeling,note\nup,a fine day\nup,all is well\n")
    asked = "inspect", tmp_path / "a.csv", tmp_path / "b.csv", "--sample=note", "--sample=review"
    found = Site(tmp_path).cli(*asked, "--label=mood=stars", "--label=mood=feeling")["datasets"]
    assert [(each["sample"], each["labels"]) for each in found] == [
        (["review"], {"mood": {"1": 1, "5": 1}}),
        (["note"], {"mood": {"up": 2}}),
    ]
    assert "'strs'" in Site(tmp_path).refusal(*asked, "--label=mood=strs")


def test_a_table_of_labels_alone_is_relabelled(fitted, tmp_path):
    (tmp_path / "t.csv").write_text("where,x_0\nfar-left-hp,007\nright-hq,a\nfar-right-hp,b\n")
    asked = ["relabel", "sprites", tmp_path / "t.csv", "--taxonomy", "hp", "--label", "x=where"]
    asked += ["--to", "ap", "-o", tmp_path / "out.csv"]
    assert "--prefix" in fitted.refusal(*asked)
    assert not (tmp_path / "out.csv").exists()
    assert fitted.cli(*asked, "--prefix", "new_")["rejected"] == 1
    rows = [(r["x_0"], r["new_x_source"], r["new_x_label"]) for r in rows_of(tmp_path / "out.csv")]
    assert rows == [("007", "label", "left-ap"), ("b", "label", "right-ap")]
    assert "right-hp" in rows_of(tmp_path / "out.csv.rejected.csv")[0]["reason"]


def test_several_processes_write_what_one_does(fitted, sprites, tmp_path, monkeypatch):
    asked = "relabel", "sprites", sprites.table("squares"), "--to", "ap", "-o"
    for cores in (1, 2):
        monkeypatch.setattr(local_runner, "usable_cores", lambda cores=cores: cores)
        fitted.cli(*asked, tmp_path / f"{cores}.csv", chunk_rows=32, threads=1)
    assert (tmp_path / "1.csv").read_text() == (tmp_path / "2.csv").read_text()


def test_a_crosswalks_rules_can_be_edited_and_used(fitted, tmp_path):
    rules = tmp_path / "rules.yaml"
    fitted.cli("crosswalk", "sprites", "hp", "ap", "-o", rules)
    kept = [line for line in rules.read_text().splitlines() if 'label: "center-hp"' not in line]
    rules.write_text("\n".join([*kept, "  - {taxonomy: hp, label: center-hp, drop: true}"]))
    manifest = fitted.cli("merge", "sprites", "--rules", rules, "-o", tmp_path / "m.csv")
    assert manifest["to"] == "ap" and manifest["dropped"] == manifest["rejected"] > 50
    assert not any("center-hp" in row["x_original"] for row in rows_of(tmp_path / "m.csv"))


def test_a_taxonomy_can_be_added_from_links(fitted, sprites, tmp_path):
    links = "x: {west: {hp: [far-left-hp, left-hp]}, east: {hp: [right-hp, far-right-hp]}}"
    (tmp_path / "links.yaml").write_text(links)
    added = fitted.cli("taxonomy", "add", "sprites", "sides", "--links", tmp_path / "links.yaml")
    assert (added["origin"], added["revision"]) == ("links", 1)
    row = next(row for row in rows_of(sprites.table("squares")) if row["column"] == "far-right-hp")
    file = sprites.folder / "squares" / row["file"]
    reply = fitted.cli("project", "sprites", file, "--taxonomy", "sides")
    assert reply["results"][0]["labels"] == {"x": "east"}


def test_decode_draws_a_point_and_a_traversal(fitted, sprites, tmp_path):
    like = "--like", sprites.images(1)[0]
    fitted.cli("decode", "sprites", "--at", "x=left-ap", *like, "-o", tmp_path / "one.png")
    fitted.cli("decode", "sprites", "--traverse", "y", "--steps", 5, "-o", tmp_path / "five.png")
    with Image.open(tmp_path / "one.png") as one, Image.open(tmp_path / "five.png") as five:
        assert five.size == (5 * one.width, one.height)


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("space list", "ap, hp"),
        ("space show sprites@1", "macro-F1"),
        ("dataset list", "ellipses"),
        ("dataset show squares", "true_x"),
        ("taxonomy list", "far-left-hp"),
        ("taxonomy show sprites ap", "left-ap"),
        ("job list", "no jobs"),
        ("project sprites {image} --taxonomy hp", "%"),
        ("project sprites --taxonomy ap --label x=left-ap --label y=top-ap", "y=top-ap"),
        ("crosswalk sprites hp ap", "closest in ap"),
        ("inspect {table} --label x=column", "far-right-hp"),
        ("relabel sprites {table} -o {out}.jsonl", "Wrote 400 of 400"),
        ("merge sprites --to ap -o {out}.csv", "original 400"),
        ("taxonomy add sprites co {table} --label x=column", "held-out F1"),
        ("calibrate sprites {table} --attribute x --ratings true_x", "x_true_x"),
        ("report sprites -o {out}.html", "out.html"),
    ],
)
def test_people_are_shown_the_outcome(fitted, sprites, tmp_path, command, shown):
    paths = {
        "image": sprites.images(1)[0],
        "table": sprites.table("squares"),
        "out": tmp_path / "out",
    }
    result = fitted.run(*(word.format(**paths) for word in command.split()))
    assert result.exit_code == 0, result.stderr
    assert shown in result.stdout


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("project sprites {in}/cut.png", "cut.png"),
        ("project sprites {in}/absent.png", "absent.png"),
        ("project sprites --text hello", "takes images"),
        ("project sprites --taxonomy ap --label x=lft-ap", "'left-ap'"),
        ("project sprits {in}/cut.png", "Did you mean 'sprites'"),
        ("relabel sprites {table} --sample fil -o {out}/o.csv", "'fil'"),
        ("relabel sprites {table} -o {out}/o.xlsx", ".parquet"),
        ("relabel sprites {in}/empty.csv -o {out}/o.csv", "empty.csv"),
        ("relabel sprites {in}/cut.csv --sample file -o {out}/o.csv", "cut.png"),
        ("merge sprites --to hq -o {out}/o.csv", "'hq'"),
        ("taxonomy add sprites new {table} --label z=column", "'z'"),
        ("taxonomy add sprites ap {table} --label x=column", "already"),
        ("calibrate sprites {table} --attribute x --ratings tru_x", "'tru_x'"),
        ("decode sprites --at x=1,2,3,4,5,6,7 -o {out}/o.png", "axes"),
        ("fit {in}/mistyped.yaml", "Did you mean 'labels'"),
        ("fit {in}/empty.yaml", "empty.csv"),
        ("fit {in}/absent.yaml", "absent.yaml"),
        ("space import {in}/empty.csv", "no zip"),
        ("dataset show sqares", "Did you mean 'squares'"),
        ("job cancel 7", "no job"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(fitted, sprites, tmp_path, command, named):
    paths = {"in": tmp_path / "in", "out": tmp_path / "out", "table": sprites.table("squares")}
    project = "name: p\nmodality: image\ndatasets: [{name: d, path: empty.csv, labels: {x: c}}]"
    files = {
        "cut.png": sprites.images(1)[0].read_bytes()[:70],
        "cut.csv": b"file\ncut.png\n",
        "empty.csv": b"file,c\n",
        "empty.yaml": project.encode(),
        "mistyped.yaml": project.replace("labels", "lables").encode(),
    }
    for folder in ("in", "out"):
        paths[folder].mkdir()
    for name, content in files.items():
        (paths["in"] / name).write_bytes(content)
    before = fitted.artefacts(), fitted.cli("space", "list")
    assert named in fitted.refusal(*(word.format(**paths) for word in command.split()))
    assert (fitted.artefacts(), fitted.cli("space", "list")) == before
    assert not list(paths["out"].iterdir())


def test_a_mistyped_setting_is_named(fitted):
    assert "LABELSPACE_CHUNK_ROWS" in fitted.refusal("space", "list", chunk_rows="many")
    assert "postgresql://" in fitted.refusal("space", "list", database_url="mysql://x")


def test_output_survives_an_ascii_locale(tmp_path):
    (table := tmp_path / "t.csv").write_text("text,label\n" + "a,hněv\nb,怒り\n" * 5, "utf-8")
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run([*COMMAND, "inspect", table], env=os.environ | plain, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert b"hn\\u011bv" in done.stdout
