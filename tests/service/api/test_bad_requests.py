"""A mistake gets a problem document that names it, and leaves nothing behind."""

import base64

import pytest

from tests.archives import zipped
from tests.service.harness import eventually

SPACE = "/v1/spaces/sprites"


def refused(reply, status, *words):
    assert reply.status_code == status, reply.text
    assert reply.headers["content-type"] == "application/problem+json"
    assert reply.json()["title"]
    for word in words:
        assert word in reply.json()["detail"]
    return reply.json()


@pytest.fixture(scope="module")
def squares(served, sprites):
    return served.server.upload(sprites.archive("squares"))


@pytest.fixture
def server(served, squares):
    """Checks afterwards that the store is as it was."""

    def state():
        routes = "/v1/spaces", "/v1/datasets", "/v1/jobs", f"{SPACE}/mappings"
        return served.artefacts(), [served.server.get(route).json() for route in routes]

    before = state()
    yield served.server
    assert state() == before


def test_a_corrupt_image_is_named_by_its_index(server, sprites):
    good = sprites.images(1)[0].read_bytes()
    images = [base64.b64encode(each).decode() for each in (good, good, good[:70])]
    problem = refused(server.post(f"{SPACE}/project", json={"images": images}), 422, "Sample 2")
    assert problem["index"] == 2


@pytest.mark.parametrize(
    ("route", "body", "status", "words"),
    [
        ("/v1/spaces/sprits/project", b"x", 404, ["'sprits'", "'sprites'"]),
        ("/v1/spaces/sprites@7/project", b"x", 404, ["no version '7'"]),
        ("/v1/spaces/%00/project", b"x", 404, ["no space"]),
        (f"{SPACE}/project", b"", 422, ["empty"]),
        (f"{SPACE}/project", b"not an image", 422, ["not an image"]),
        (f"{SPACE}/project", b'{"imags": []}', 422, ["'imags'", "'images'"]),
        (f"{SPACE}/project", b'{"images": []}', 422, ["at least one"]),
        (f"{SPACE}/project", b'{"texts": ["labels.csv"]}', 422, ["takes images"]),
        (f"{SPACE}/project", b'{"vectors": [[NaN]]}', 422, ["not valid JSON"]),
        (f"{SPACE}/project", b'{"images":' + b"[" * 5000, 413, ["nested"]),
        (f"{SPACE}/project?taxonomy=hq", b"x", 404, ["'hq'"]),
        (
            f"{SPACE}/project-labels",
            b'{"taxonomy": "ap", "attribute": "x", "labels": ["lft-ap"]}',
            422,
            ["'lft-ap'", "'left-ap'"],
        ),
        (f"{SPACE}/decode", b'{"coordinates": {"z": 1}}', 422, ["'z'"]),
        (f"{SPACE}/merges", b'{"to": "hq"}', 404, ["'hq'"]),
        (f"{SPACE}/merges", b'{"format": "xls"}', 422, ["format", "parquet"]),
        (f"{SPACE}/taxonomies", b'{"name": "n"}', 422, ["`dataset`", "`links`"]),
        (f"{SPACE}/taxonomies", b'{"name": "ap", "links": {}}', 409, ["'ap'"]),
        (f"{SPACE}/relabellings", b'{"dataset": "0123"}', 404, ["no dataset", "'0123'"]),
        ("/v1/jobs/none/cancel", b"", 404, ["no job"]),
        ("/v1/nothing", b"", 404, ["/docs"]),
        ("/v1/datasets?filename=none.csv", b"", 422, ["none.csv", "empty"]),
        ("/v1/datasets?filename=head.csv", b"text,label\n", 422, ["head.csv", "no rows"]),
        ("/v1/datasets?filename=up.zip", zipped({"../a.csv": "a\n1\n"}), 422, ["../a.csv"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_named(server, route, body, status, words):
    headers = {"content-type": "application/json"} if body.startswith(b"{") else {}
    refused(server.post(route, content=body, headers=headers), status, *words)


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({"sample": "fil"}, ["'fil'", "'file'"]),
        ({"taxonomy": "hp", "labels": {"x": "colum"}}, ["'colum'", "'column'"]),
        ({"taxonomy": "hp", "labels": {"z": "column"}}, ["'z'"]),
        ({"labels": {"x": "column"}}, ["taxonomy"]),
        ({"smple": "file"}, ["'smple'", "'sample'"]),
    ],
)
def test_a_mistaken_relabelling_is_refused_and_not_queued(server, squares, asked, words):
    refused(server.post(f"{SPACE}/relabellings", json={"dataset": squares, **asked}), 422, *words)


def test_a_request_cannot_name_a_file_on_the_server(server, squares, sprites, tmp_path):
    dataset = {"name": "d", "sample": "file", "labels": {"x": "column"}}
    project = {"name": "p", "modality": "image", "datasets": [dataset | {"dataset": squares}]}
    by_path = project | {"datasets": [dataset | {"path": str(sprites.table("squares"))}]}
    refused(server.post("/v1/spaces", json=by_path), 422, "LABELSPACE_ALLOWED_PATHS")
    refused(server.post("/v1/spaces", json=project | {"backbone": str(tmp_path)}), 422, "backbone")
    (tmp_path / "names.txt").write_text("private\n")
    asked = {"name": "n", "dataset": squares, "labels": {"x": "id"}}
    asked["label_names"] = str(tmp_path / "names.txt")
    assert "private" not in refused(server.post(f"{SPACE}/taxonomies", json=asked), 422)["detail"]


def test_a_project_may_name_files_in_an_allowed_folder(fitted, sprites):
    server = fitted.serve("--no-worker", allowed_paths=sprites.folder / "squares")

    def fit(path):
        dataset = {"name": "d", "path": str(path), "sample": "file", "labels": {"x": "column"}}
        return server.post(
            "/v1/spaces", json={"name": "p", "modality": "image", "datasets": [dataset]}
        )

    assert fit(sprites.table("squares")).status_code == 202
    assert fit(sprites.table("squares/../ellipses")).status_code == 422


def test_bad_rows_are_rejected_and_too_many_fail_the_job(served, sprites, tmp_path):
    good = sprites.images(1)[0]

    def relabelled(*cells):
        table = "\n".join(["file", *cells])
        members = {"t.csv": table, "good.png": good.read_bytes(), "bad.png": good.read_bytes()[:70]}
        (tmp_path / "d.zip").write_bytes(zipped(members))
        dataset = served.server.upload(tmp_path / "d.zip")
        job = served.server.submit(f"{SPACE}/relabellings", {"dataset": dataset, "sample": "file"})
        return served.server.ended(job)

    job = relabelled("good.png", "bad.png", "good.png", "good.png", str(good))
    assert (job["result"]["written"], job["result"]["rejected"]) == (3, 2)
    rejected = served.server.get(f"/v1/jobs/{job['id']}/rejected").text
    assert "bad.png" in rejected and "outside the dataset" in rejected

    def rows_kept():
        return [each for each in served.artefacts() if not each.startswith("datasets")]

    eventually(lambda: not list(served.home.glob("chunks/*")), "the chunks to go")
    before = rows_kept()
    job = relabelled("bad.png", "bad.png", "good.png")
    assert job["state"] == "failed" and "2 of 3 rows" in job["error"]
    refused(served.server.get(f"/v1/jobs/{job['id']}/result"), 409, "2 of 3 rows")
    eventually(lambda: rows_kept() == before, "the failed job's files to go")
