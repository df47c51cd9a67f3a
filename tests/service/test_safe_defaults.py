"""With no option given, the command line, Python and a server's client all do the safe thing."""

import json
import shutil
import warnings
import zipfile

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import yaml

import labelspace
import labelspace_service
from labelspace.outputs.rule_files import read_rules
from tests import sensors
from tests.sensors import FIFTHS, FLAGS, READER, THIRDS
from tests.service.harness import Site
from tests.web.moods import SIGNS, TAG, fit_moods


def _project(folder, name, **frames):
    for own, frame in frames.items():
        frame.to_csv(folder / f"{name}-{own}.csv", index=False)
    datasets = [{"name": own, "path": f"{name}-{own}.csv", **READER} for own in frames]
    project = {"name": name, "modality": "vector", "datasets": datasets}
    (folder / f"{name}.yaml").write_text(yaml.safe_dump(project))
    return folder / f"{name}.yaml"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """In `leaky`, five train rows of `fifths` are test rows of `thirds`. `noise` is do-not-use."""
    thirds = sensors.measured(THIRDS, 1).assign(split=["test"] * 30 + ["train"] * 120, by="@anna")
    fifths = pd.concat([sensors.measured(FIFTHS, 2), sensors.measured(FIFTHS, 1)[:5]])
    shuffled = [sensors.measured(THIRDS, seed) for seed in (3, 4)]
    shuffled = [each.assign(label=np.resize(THIRDS, len(each))) for each in shuffled]
    with Site(folder := tmp_path_factory.mktemp("defaults")) as site:
        site.cli("fit", _project(folder, "leaky", thirds=thirds, fifths=fifths))
        noise = site.cli("fit", _project(folder, "noise", thirds=shuffled[0], more=shuffled[1]))
        assert noise["verdict"] == "do-not-use"
        site.server = site.serve()
        yield site


class Command:
    """A stored space's commands, behind the methods that Python and the client have."""

    def __init__(self, site, name):
        self._site, self._name = site, name

    def _run(self, *words, **options):
        for name, value in options.items():
            words += (f"--{name.replace('_', '-')}", *([] if value is True else [value]))
        done = self._site.run(*words, "--json")
        if done.exit_code:
            raise labelspace.ConflictError(done.stderr)
        for line in done.stderr.splitlines():
            if line.startswith("Warning: "):
                warnings.warn(line, stacklevel=2)
        return json.loads(done.stdout)

    def merge(self, output, **options):
        return self._run("merge", self._name, "-o", output, **options)

    def relabel(self, data, output, sample, **options):
        return self._run("relabel", self._name, data, "-o", output, sample="a,b,c,d", **options)

    def export(self, path, **options):
        return self._run("space", "export", self._name, "-o", path, **options)["contents"]


def _opened(how, site, name):
    if how == "client":
        return site.enter_context(labelspace.connect(site.server.url, progress=False)).space(name)
    return (
        Command(site, name) if how == "command" else labelspace_service.load(name, home=site.home)
    )


@pytest.fixture(params=["command", "python", "client"])
def how(request):
    return request.param


def test_a_merge_leaves_leaks_out_and_keeps_the_users_columns(site, how, tmp_path):
    space, output = _opened(how, site, "leaky"), tmp_path / "merged.parquet"
    with pytest.warns(UserWarning, match="5 rows were left out"):
        assert dict(space.merge(output, to="thirds"))["leaks"] == 5
    rows, rejected = pd.read_parquet(output), pd.read_csv(f"{output}.rejected.csv")
    assert len(rows) == 300 and rejected.line.tolist() == [152, 153, 154, 155, 156]
    assert set(rejected.reason) == {"its sample is also in a test split"}
    assert rows.by.fillna("").tolist() == ["@anna"] * 150 + [""] * 150
    truth = pd.concat([sensors.measured(THIRDS, 1), sensors.measured(FIFTHS, 2)]).percent
    np.testing.assert_allclose(rows.percent.astype(float), truth)
    assert dict(space.merge(output, keep_leaks=True))["written"] == 305
    assert dict(space.merge(output, drop_leaks=True))["written"] == 300


def test_a_dataset_to_train_on_has_the_labels_that_rules_make(site, how, tmp_path):
    rules = [{"taxonomy": "thirds", "labels": ["low", "mid"], "group": "calm"}]
    (path := tmp_path / "rules.yaml").write_text(yaml.safe_dump(rules))
    space, folder = _opened(how, site, "leaky"), tmp_path / "out"
    space.merge(folder, to="thirds", samples=True, rules=path, abstain_below=0)
    table = pq.read_table(folder / "train/rows.parquet")
    names = json.loads(table.schema.metadata[b"huggingface"])["info"]["features"]["label"]["names"]
    assert sorted(names) == ["calm", "high"]
    assert [names[at] for at in table["label"].to_pylist()] == table["level_label"].to_pylist()
    classes = (folder / "README.md").read_text().partition("## Labels")[2].partition("\n## ")[0]
    assert "| calm |" in classes and "| mid |" not in classes


def test_a_space_that_is_not_fit_for_use_writes_nothing_unless_forced(site, how, tmp_path):
    space, table = _opened(how, site, "noise"), site.folder / "leaky-fifths.csv"
    for write in (
        lambda **more: space.merge(tmp_path / "a.csv", union=True, **more),
        lambda **more: space.relabel(table, tmp_path / "b.csv", sample=list("abcd"), **more),
    ):
        before = set(tmp_path.iterdir())
        with pytest.raises(labelspace.ConflictError, match=r"noise@1 is do-not-use.*--force"):
            write()
        assert set(tmp_path.iterdir()) == before and dict(write(force=True))["written"] >= 155


def test_a_result_says_why_rows_got_no_label(site, how, tmp_path):
    rows = sensors.measured(THIRDS, 9, 20)
    rows.loc[:2, "a"] = 500
    rows.to_csv(table := tmp_path / "new.csv", index=False)
    space, output = _opened(how, site, "leaky"), tmp_path / "out.parquet"
    done = space.relabel(table, output, sample=list("abcd"), to="fifths", abstain_below=1)
    empty = pd.read_parquet(output).level_label.isna().sum()
    assert dict(done)["abstained"] == {"outlier": 3, "unsure": empty - 3}
    (rules := tmp_path / "rules.yaml").write_text("- {taxonomy: fifths, label: two, abstain: true}")
    done = space.merge(output, to="thirds", rules=rules, abstain_below=0)
    assert dict(done)["abstained"] == {"rule": sum(sensors.measured(FIFTHS, 2).label == "two")}


@pytest.mark.parametrize("how", ["command", "python"])
def test_no_cell_is_altered_in_the_only_copy(site, how, tmp_path):
    sensors.measured(THIRDS, 9, 20).assign(by="@anna").to_csv(table := tmp_path / "in.csv")
    space, before = _opened(how, site, "leaky"), table.read_bytes()
    with pytest.raises(labelspace.ConflictError, match="apostrophe before 20 cells"):
        space.relabel(table, table, sample=list("abcd"))
    assert table.read_bytes() == before and list(tmp_path.iterdir()) == [table]
    space.relabel(table, table, sample=list("abcd"), exact=True)
    assert set(pd.read_csv(table).by) == {"@anna"} and "level_0" in pd.read_csv(table)


def test_a_fit_warns_alike_everywhere_and_a_refit_keeps_leaks_if_it_did(site):
    project = site.folder / "again.yaml"
    project.write_text((site.folder / "leaky.yaml").read_text().replace(": leaky\n", ": again\n"))
    (said,) = (each for each in site.cli("fit", project)["warnings"] if "left out" in each)
    with labelspace.connect(site.server.url, progress=False) as client:
        for fit in (labelspace.fit, client.fit):
            with pytest.warns(UserWarning) as raised:
                fit(project)
            assert said in [str(each.message) for each in raised]
    assert site.cli("fit", project, "--keep-leaks")["datasets"][1]["rows"]["train"] == 155
    assert site.cli("space", "refit", "again")["datasets"][1]["rows"]["train"] == 155


def test_a_script_deletes_nothing_without_yes(gauged, gauges):
    gauged.cli("taxonomy", "add", "gauges", "halves", gauges / "halves.csv", *FLAGS)
    gauged.cli("dataset", "add", gauges / "halves.csv", "--name", "spare")
    for words in (["dataset", "spare"], ["taxonomy", "gauges", "halves"], ["space", "gauges"]):
        command, before = [words[0], "delete", *words[1:]], gauged.artefacts()
        for flags in ([], ["--json"]):
            assert "add --yes" in gauged.refusal(*command, *flags)
        assert gauged.artefacts() == before
        gauged.cli(*command, "--yes")
        assert gauged.artefacts() != before


@pytest.mark.parametrize("name", ["rules.yaml", "map.sssom.tsv", None])
def test_a_written_crosswalk_obeys_the_stored_rules(gauged, name):
    gauged.cli("rule", "set", "gauges", "fifths", "thirds", "five", "mid")
    gauged.cli("rule", "set", "gauges", "fifths", "thirds", "three", "--abstain")
    path = gauged.folder / (name or "downloaded.tsv")
    if name:
        gauged.cli("crosswalk", "gauges", "fifths", "thirds", "-o", path)
    else:
        route = "/v1/spaces/gauges/crosswalk.sssom.tsv?from=fifths&to=thirds"
        path.write_bytes(gauged.serve("--no-worker").get(route).content)
    found = {rule.label: rule.allowed for rule in read_rules(path, {}, None).rules}
    assert (found["five"], found["three"]) == (["mid"], [])


@pytest.fixture(scope="module")
def quoting(tmp_path_factory):
    """A store whose space of texts has been added to."""
    with Site(folder := tmp_path_factory.mktemp("quoting")) as site:
        shutil.copytree(fit_moods(tmp_path_factory).home, site.home)
        space = labelspace_service.load("moods", home=site.home)
        rows = space.merge(without=SIGNS).to_pandas()
        frame = pd.DataFrame({"text": rows["sample"], "label": rows.mood_original.str[0]})
        frame.to_csv(site.folder / "texts.csv", index=False)
        site.cli("taxonomy", "add", "moods", "more", folder / "texts.csv", "--label", "mood=label")
        site.server = site.serve("--no-worker")
        yield site


def _holds(path, text):
    with zipfile.ZipFile(path) as archive:
        return [name for name in archive.namelist() if text.encode() in archive.read(name)]


def test_an_export_quotes_no_text_and_says_what_remains(quoting, how, tmp_path):
    space = _opened(how, quoting, "moods")
    said = space.export(path := tmp_path / "shared.zip")
    assert not _holds(path, TAG) and "embeddings" in said[1]
    assert _holds(path, said[1]) == ["CONTENTS.txt"]
    space.export(path := tmp_path / "backup.zip", whole=True)
    assert _holds(path, TAG) == ["manifest.json"]


def test_an_export_still_projects_relabels_merges_and_registers(site, tmp_path):
    site.cli("space", "export", "leaky", "-o", tmp_path / "space")
    site.cli("space", "import", tmp_path / "space", "--name", "copy")
    asked = "--vector", "0.5,1,-0.5,1.5", "--taxonomy", "fifths"
    ours, theirs = (site.cli("project", name, *asked)["results"] for name in ("leaky", "copy"))
    assert ours == theirs
    tables = []
    for space in (
        labelspace_service.load("leaky", home=site.home),
        labelspace.load(tmp_path / "space"),
    ):
        space.register("halves", sensors.measured(sensors.HALVES, 3), **READER)
        merged = space.merge(project=site.folder / "leaky.yaml", to="halves")
        new = space.relabel(sensors.measured(THIRDS, 9), sample=list("abcd"), to="halves")
        tables.append((merged.table, new.table))
    assert tables[0] == tables[1]
