"""The main job on a real server, and the same answers from every way in."""

import base64
import csv
import io
import json

import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image

import labelspace
from tests.service.harness import Site, eventually

BOTH = {"x": "column", "y": "row"}


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def points(results):
    return np.array([[*r["coordinates"]["x"], *r["coordinates"]["y"]] for r in results])


def test_everything_from_upload_to_download_outlives_a_restart(tmp_path, new_database, sprites):
    with Site(tmp_path, new_database()) as site:
        server = site.serve(chunk_rows=150)
        ellipses = server.upload(sprites.archive("ellipses", 200))
        with sprites.archive("squares").open("rb") as file:
            squares = server.post("/v1/datasets", files={"file": file}).json()["id"]
        dataset = {"name": "e", "dataset": ellipses, "sample": "file", "taxonomy": "ap"}
        project = {"name": "s", "modality": "image", "datasets": [dataset | {"labels": BOTH}]}
        fitted = server.result(server.submit("/v1/spaces", project)).json()
        assert (fitted["space"], fitted["version"], fitted["taxonomies"]) == ("s", 1, ["ap"])

        image = sprites.images(1)[0].read_bytes()
        before = server.post("/v1/spaces/s/project", content=image).json()
        asked = {"name": "hp", "dataset": squares, "sample": "file", "labels": BOTH}
        registered = server.post("/v1/spaces/s/taxonomies", json=asked)
        assert (registered.status_code, registered.json()["revision"]) == (201, 1)

        job = server.submit("/v1/spaces/s/relabellings", {"dataset": squares, "to": "ap"})
        written = server.result(job).text
        rows, given = rows_of(written), rows_of(sprites.table("squares").read_text())
        assert [{key: row[key] for key in given[0]} for row in rows] == given
        assert float(rows[0]["x_0"]) == pytest.approx(points(before["results"])[0, 0], abs=1e-4)
        x, truth = ([float(row[name]) for row in rows] for name in ("x_0", "true_x"))
        assert abs(np.corrcoef(x, truth)[0, 1]) > 0.9

        routes = ["/v1/spaces", "/v1/datasets", "/v1/jobs", "/v1/spaces/s/taxonomies"]
        routes += ["/v1/spaces/s/mappings"]
        stored = [server.get(route).json() for route in routes]
        assert [page["total"] for page in stored] == [1, 2, 2, 2, 3]
        assert server.stop() == 0

        server = site.serve("--no-worker")
        assert [server.get(route).json() for route in routes] == stored
        assert server.result(job).text == written
        after = server.post("/v1/spaces/s@1/project", content=image).json()
        assert after == before | {"revision": 1}
        mapping = server.job(job)["result"]["mapping"]
        page = server.get(f"/v1/mappings/{mapping}/rows", params={"offset": 140, "limit": 20})
        assert (page.json()["total"], page.json()["next_offset"]) == (400, 160)
        assert [row["id"] for row in page.json()["items"]] == [row["id"] for row in rows[140:160]]
        assert points(page.json()["items"])[:, 0].tolist() == x[140:160]


def test_http_cli_and_library_agree_alone_or_in_a_batch(served, sprites, tmp_path):
    files, route = sprites.images(40), "/v1/spaces/sprites/project"
    served.cli("space", "export", "sprites", tmp_path / "space")
    library = labelspace.Space.load(tmp_path / "space").project(files).coordinates
    expected = np.hstack([library["x"], library["y"]])
    assert np.ptp(expected, axis=0).min() > 1

    post, contents = served.server.post, [file.read_bytes() for file in files]
    encoded = [base64.b64encode(content).decode() for content in contents]
    served.cli("relabel", "sprites", sprites.table("squares"), "-o", tmp_path / "out.parquet")
    relabelled = pq.read_table(tmp_path / "out.parquet").slice(0, 40)
    for answer in (
        points([post(route, content=each).json()["results"][0] for each in contents]),
        points(post(route, json={"images": encoded}).json()["results"]),
        points(post(route, files=[("files", each) for each in contents]).json()["results"]),
        points(served.cli("project", "sprites", *files)["results"]),
        points([served.cli("project", "sprites", file)["results"][0] for file in files]),
        np.column_stack([relabelled["x_0"], relabelled["y_0"]]),
    ):
        np.testing.assert_allclose(answer, expected, atol=1e-4)


def test_a_label_projects_to_its_gaussian_whatever_its_name(served):
    name = 'a/b "c" <script>\0 =😀'
    gaussians = {"x": {name: {"mean": [-1.5], "sd": [0.25]}, "other": {"mean": [1], "sd": [1]}}}
    served.server.post(
        "/v1/spaces/sprites/taxonomies", json={"name": "odd", "gaussians": gaussians}
    )
    asked = {"taxonomy": "odd", "attribute": "x", "labels": [name]}
    reply = served.server.post("/v1/spaces/sprites/project-labels", json=asked).json()
    assert reply["results"] == [
        {"coordinates": {"x": [-1.5]}, "sd": {"x": [0.25]}, "outlier": False}
    ]


def test_the_server_sees_what_the_command_line_adds(served, sprites, tmp_path):
    route, image = "/v1/spaces/sprites/project", sprites.images(1)[0].read_bytes()
    revision = served.server.post(route, content=image).json()["revision"]
    served.cli(
        *("calibrate", "sprites", sprites.table("ellipses")),
        *("--sample", "file", "--attribute", "x", "--ratings", "true_x"),
    )

    def calibrated():
        reply = served.server.post(route, content=image).json()
        return reply["revision"] == revision + 1 and reply

    reply = eventually(calibrated, "the new revision")
    truth = float(rows_of(sprites.table("squares").read_text())[0]["true_x"])
    assert reply["results"][0]["ratings"]["x"]["true_x"] == pytest.approx(truth, abs=8)


@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet"])
def test_a_merge_over_http_is_the_command_lines(served, tmp_path, format):
    rules = [{"taxonomy": "ap", "label": "left-ap", "rename": "far-left-hp"}]
    asked = {"to": "hp", "rules": rules, "format": format}
    job = served.server.submit("/v1/spaces/sprites/merges", asked)
    downloaded = served.server.result(job).content
    (tmp_path / "rules.json").write_text(json.dumps(rules))
    output = tmp_path / f"merged.{format}"
    served.cli("merge", "sprites", "--to", "hp", "--rules", tmp_path / "rules.json", "-o", output)
    assert downloaded == output.read_bytes()
    manifest = served.server.job(job)["result"]
    assert (manifest["written"], manifest["output"]) == (800, output.name)
    assert manifest["datasets"][0]["decided_by"]["x"]["rule"] > 100


def test_crosswalk_and_decoding_over_http(served):
    table = served.server.get("/v1/spaces/sprites/crosswalk", params={"from": "hp", "to": "ap"})
    assert table.json() == served.cli("crosswalk", "sprites", "hp", "ap")
    assert table.json()["attributes"]["x"]["far-left-hp"]["best"] == "left-ap"

    def centre(label):
        reply = served.server.post("/v1/spaces/sprites/decode", json={"coordinates": {"x": label}})
        columns = np.asarray(Image.open(io.BytesIO(reply.content)), float).sum(axis=0)
        return columns @ np.linspace(0, 1, len(columns)) / columns.sum()

    assert centre("far-left-hp") < 0.45 < 0.55 < centre("far-right-hp")


def test_a_mapping_gives_its_rows_as_points_and_pictures(served, sprites):
    mappings = served.server.get("/v1/spaces/sprites/mappings").json()["items"]
    route = next(f"/v1/mappings/{each['id']}" for each in mappings if each["name"] == "squares")
    drawn = served.server.get(f"{route}/points", params={"limit": 50}).json()
    given = rows_of(sprites.table("squares").read_text())
    assert (drawn["total"], len(set(drawn["index"]))) == (400, 50)
    assert drawn["labels"]["x"] == [given[index]["column"] for index in drawn["index"]]
    rows = served.server.get(f"{route}/rows", params={"limit": 400}).json()["items"]
    assert drawn["coordinates"]["y"][0] == pytest.approx(points(rows)[drawn["index"], 1], abs=1e-3)
    picture = Image.open(io.BytesIO(served.server.get(f"{route}/rows/7/image").content))
    with Image.open(sprites.images(8)[7]) as original:
        assert np.array_equal(picture, original)
    assert served.server.get(f"{route}/rows/400/image").status_code == 404


def test_texts_are_fitted_projected_and_relabelled(tmp_path):
    moods = {"glad": ["happy", "delighted", "thrilled"], "low": ["sad", "miserable", "gloomy"]}
    topics = ["work", "the weather", "dinner", "the trip", "my exam", "the news", "None", "=1+1"]
    with (tmp_path / "moods.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["text", "mood"])
        for mood, words in moods.items():
            table.writerows([f"I am {w} about {t}", mood] for w in words for t in topics)
    texts = ["What a wonderful day!", "Everything is\u2028hopeless.\0", "So sad. " * 2000]
    (tmp_path / "new.jsonl").write_text("".join(json.dumps({"t": t}) + "\n" for t in texts))
    with Site(tmp_path) as site:
        site.cli("inspect", tmp_path / "moods.csv", "-o", tmp_path / "moods.yaml")
        site.cli("fit", tmp_path / "moods.yaml")
        server = site.serve()
        reply = server.post("/v1/spaces/moods/project?taxonomy=moods", json={"texts": texts}).json()
        assert [each["labels"]["mood"] for each in reply["results"]] == ["glad", "low", "low"]
        together = [each["coordinates"]["mood"][0] for each in reply["results"]]
        alone = [site.cli("project", "moods", "--text", text)["results"][0] for text in texts]
        assert [each["coordinates"]["mood"][0] for each in alone] == pytest.approx(
            together, abs=1e-4
        )
        asked = {"dataset": server.upload(tmp_path / "new.jsonl"), "sample": "t", "format": "jsonl"}
        job = server.submit("/v1/spaces/moods/relabellings", asked)
        rows = list(map(json.loads, server.result(job).text.splitlines()))
        assert [row["t"] for row in rows] == texts
        assert [row["mood_0"] for row in rows] == pytest.approx(together, abs=1e-4)
        assert server.job(job)["result"]["truncated"] == 1
