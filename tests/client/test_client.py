"""The client, against a real server with a key, beside the library on the same space."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import labelspace
import labelspace_service
from tests import sensors
from tests.sensors import HALVES, READER, ROWS, SAMPLE, THIRDS, measured
from tests.service.harness import Site, free_port

KEY = "open sesame"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def site(tmp_path_factory, gauges):
    with Site(tmp_path_factory.mktemp("client")) as site:
        shutil.copytree(gauges / "home", site.home)
        site.server = site.serve(api_key=KEY, max_inline_examples=100)
        site.server.client.headers["Authorization"] = f"Bearer {KEY}"
        yield site


@pytest.fixture(scope="module")
def client(site):
    with labelspace.connect(site.server.url, KEY) as client:
        yield client


@pytest.fixture(scope="module")
def local(site):
    return labelspace_service.load("gauges@1", home=site.home)


def test_frames_come_back_as_the_library_gives_them(client, local, site):
    remote, before = client.space("gauges@1"), site.artefacts()
    frame = measured(THIRDS, 9, 300).set_axis(range(900, 600, -1))
    pd.testing.assert_frame_equal(
        *(each.project(frame, taxonomy="fifths").to_pandas() for each in (remote, local))
    )
    pd.testing.assert_frame_equal(
        *(each.crosswalk("fifths", "thirds").to_pandas() for each in (remote, local))
    )
    pd.testing.assert_frame_equal(*(e.merge(to="thirds").to_pandas() for e in (remote, local)))
    frame.loc[890, "b"], frame.loc[880, "label"] = np.nan, "unheard of"
    ours, theirs = (
        e.relabel(frame, taxonomy="thirds", to="fifths", **READER) for e in (remote, local)
    )
    pd.testing.assert_frame_equal(ours.to_pandas(), theirs.to_pandas())
    assert list(frame.index.difference(ours.to_pandas().index)) == [880, 890]
    assert [a for a in site.artefacts() if not a.startswith(("chunks", "scratch"))] == before


def test_a_job_s_files_arrive_and_no_other_file_is_touched(client, local, tmp_path):
    remote, frame = client.space("gauges@1"), measured(THIRDS, 9, 30)
    frame.loc[4, "b"] = np.nan
    done = remote.relabel(frame, tmp_path / "rows.csv", sample=SAMPLE)
    assert (len(pd.read_csv(done.output)), list(pd.read_csv(done.rejected_file).line)) == (29, [5])
    (mine := tmp_path / "all.zip.manifest.json").write_text("mine")
    done = remote.merge(tmp_path / "all.zip", to="thirds", samples=True)
    assert done.output == str(tmp_path / "all.zip") and mine.read_text() == "mine"
    ours, theirs = (each.merge(to="thirds", top_probabilities=1).table for each in (remote, local))
    assert ours["level_probabilities"].to_pylist() == theirs["level_probabilities"].to_pylist()


def test_a_space_is_fitted_added_to_and_fitted_again(client, site, gauges, tmp_path):
    datasets = [
        {"name": "coarse", "data": measured(THIRDS, 1), **READER},
        {"name": "fine", "path": {"train": gauges / "fifths.csv"}, **READER},
    ]
    space = client.fit({"name": "a b?", "modality": "vector", "datasets": datasets})
    space.register("hlaves", measured(HALVES, 3), **READER)  # enough rows to be a job
    space.register("halves", gauges / "halves.csv", replace=True, **READER)
    space.delete_taxonomy("hlaves")
    space.register("ends", links={"level": {"lo": {"fine": "one"}, "hi": {"fine": "five"}}})
    space.rename_taxonomy("ends", "tips #1")
    rated = client.upload(measured(HALVES, 4, 50), "rated", sample=SAMPLE)
    assert space.calibrate(rated, attribute="level", ratings="percent").ratings[0].r > 0.9
    space.set_rule("fine", "coarse", "two", "high")
    space.set_rule("fine", "coarse", "one", ["mid", "high"])
    space.set_rule("fine", "coarse", "one", None)
    client.upload(measured(THIRDS, 5, 30), extends=client.dataset("coarse"))

    again = space.refit()
    assert (again.version, list(again.taxonomies)) == (2, ["coarse", "fine", "halves", "tips #1"])
    summary = again.merge(tmp_path / "merged.csv", to="coarse")
    rows = sensors.read_rows((tmp_path / "merged.csv").read_text())
    assert rows == sensors.merged(site, "a b?", "coarse") and "level_percent" in rows[0]
    assert summary.written == len(rows) == 2 * ROWS + 30 + 60
    assert [rule.label for rule in summary.rules] == ["two"]
    assert json.loads((tmp_path / "merged.csv.manifest.json").read_text())["version"] == 2

    again.export(tmp_path / "space.zip", whole=True)
    copy = client.import_space(tmp_path / "space.zip", "copy")
    assert (copy.revision, copy.taxonomies) == (again.revision, again.taxonomies)
    assert "copy@1" in client.spaces()
    copy.report(tmp_path / "report.html")
    assert "tips #1" in (tmp_path / "report.html").read_text()


def test_images_travel_from_memory_and_from_a_table(client, site, sprites):
    site.cli("space", "import", sprites.exported)
    remote, paths = client.space("sprites"), sprites.images(12)
    expected = labelspace_service.load("sprites", home=site.home).project(paths).coordinates["x"]
    mixed = [Image.open(paths[0]), np.asarray(Image.open(paths[1])), *paths[2:]]
    assert remote.project(mixed).coordinates["x"] == pytest.approx(expected, abs=1e-5)
    files = [str(path) for path in paths]
    files[2], files[5] = "gone.png", str(site.folder / "cut.png")
    (site.folder / "cut.png").write_bytes(paths[0].read_bytes()[:70])
    rows = remote.relabel(pd.DataFrame({"file": files}, index=list("abcdefghijkl")), sample="file")
    frame = rows.to_pandas()
    assert ("".join(frame.index), [row.line for row in rows.rejected]) == ("abdeghijkl", [3, 6])
    assert list(frame.x_0) == pytest.approx(np.delete(expected[:, 0], [2, 5]), abs=1e-5)
    assert client.upload(sprites.folder / "squares").rows == 400


def test_errors_are_the_librarys_own(client, site, gauges):
    space, frame = client.space("gauges"), measured(THIRDS, 9, 300)
    with pytest.raises(labelspace.NotFoundError, match="Did you mean 'gauges'"):
        client.space("gauge")
    with pytest.raises(labelspace.ConflictError, match="Fit the space again without it"):
        space.delete_taxonomy("thirds")
    with pytest.raises(labelspace.ConflictError, match="source of the dataset"):
        space.merge(gauges / "thirds.csv")
    with pytest.raises(labelspace.SampleError) as raised:
        space.project([*frame[SAMPLE].to_numpy().tolist(), [1, 2]])
    assert raised.value.index == 300
    with pytest.raises(labelspace.LimitError, match="299 of 300"):  # in the job
        space.relabel(frame.assign(label=["low", *["odd"] * 299]), taxonomy="thirds", **READER)
    with pytest.raises(labelspace.LabelspaceError, match="API key"):
        labelspace.connect(site.server.url, "wrong ✗")
    with pytest.raises(labelspace.LabelspaceError, match="cannot be reached"):
        labelspace.connect(f"http://127.0.0.1:{free_port()}")


def test_the_client_imports_neither_torch_nor_the_service(site):
    program = (
        f"import sys, labelspace; s = labelspace.connect({site.server.url!r}, {KEY!r});"
        "s.space('gauges').project([[0, 0, 0, 0]]);"
        "print({'torch', 'labelspace_service', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_a_comparison_and_a_count_see_a_rule(site):
    server = site.server
    site.cli("space", "refit", "gauges")
    site.cli("rule", "set", "gauges@2", "fifths", "thirds", "one", "high")
    job = server.submit("/v1/spaces/gauges@2/comparisons", {"before": "gauges@1"})
    ones = int((measured(sensors.FIFTHS, 2).label == "one").sum())
    assert [row["after"] for row in sensors.read_rows(server.result(job).text)] == ["high"] * ones
    counts = server.get("/v1/spaces/gauges@2/merge-counts?from=fifths&to=thirds").json()
    one = counts["attributes"]["level"]["one"]
    assert one == {"rows": ones, "labels": {"high": ones}, "abstained": 0}
    refused = server.post("/v1/imports", content=b"no zip")
    assert refused.status_code == 422 and str(site.home) not in refused.text
