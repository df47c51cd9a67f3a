"""Jobs, on SQLite and on PostgreSQL."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.service.harness import Site, eventually

SPACE = "/v1/spaces/sprites"
RELABEL = f"{SPACE}/relabellings"
EXAMPLES = {"sample": "file", "labels": {"x": "column"}}


@pytest.fixture(scope="module")
def idle(tmp_path_factory, new_database, sprites):
    """A server with no worker, so that a test decides when its jobs run."""
    with Site(tmp_path_factory.mktemp("idle"), new_database()) as site:
        site.cli("space", "import", sprites.exported)
        site.server = site.serve("--no-worker", max_inline_examples=100)
        site.squares = site.server.upload(sprites.archive("squares"))
        yield site


def test_retries_with_one_idempotency_key_make_one_job(idle):
    server, asked, key = idle.server, {"dataset": idle.squares}, {"Idempotency-Key": "k"}
    before = server.get("/v1/jobs").json()["total"]
    with ThreadPoolExecutor(8) as clients:
        (job,) = set(clients.map(lambda _: server.submit(RELABEL, asked, headers=key), range(8)))
    assert server.get("/v1/jobs").json()["total"] == before + 1
    other = server.post(RELABEL, json=asked | {"to": "ap"}, headers=key)
    assert other.status_code == 422 and job in other.json()["detail"]
    assert idle.cli("job", "cancel", job)["state"] == "cancelled"


def test_an_unfinished_job_holds_its_space_and_dataset(idle):
    job = idle.server.submit(RELABEL, {"dataset": idle.squares})
    for route in (SPACE, f"/v1/datasets/{idle.squares}", f"/v1/jobs/{job}"):
        reply = idle.server.delete(route)
        assert reply.status_code == 409 and job in reply.json()["detail"]
    assert idle.server.get(f"/v1/jobs/{job}/result").status_code == 409
    idle.server.post(f"/v1/jobs/{job}/cancel")
    assert idle.server.delete(f"/v1/jobs/{job}").status_code == 204


def test_jobs_wait_for_a_worker_and_keep_the_revision_that_they_pinned(idle):
    server = idle.server
    revision = server.get(SPACE).json()["revision"]
    registration = server.submit(
        f"{SPACE}/taxonomies", {"name": "many", "dataset": idle.squares, **EXAMPLES}
    )
    relabelling = server.submit(RELABEL, {"dataset": idle.squares, "format": "jsonl"})
    server.post(f"{SPACE}/taxonomies", json={"name": "l", "links": {"x": {"a": {"ap": "left-ap"}}}})
    assert server.job(relabelling)["state"] == "queued"
    worker = idle.worker()
    assert server.result(registration).json()["revision"] == revision + 2
    assert server.result(relabelling).text.count(f'"space_revision": {revision}}}') == 400
    assert server.post(f"/v1/jobs/{relabelling}/cancel").status_code == 409
    assert worker.stop() == 0
    assert server.get("/readyz").json()["workers"] == 0


def test_a_cancelled_job_stops_and_stores_nothing(idle):
    server, before = idle.server, idle.artefacts()
    worker = idle.worker(chunk_rows=2)
    dataset = {"name": "d", "dataset": idle.squares, **EXAMPLES}
    jobs = [
        server.submit("/v1/spaces", {"name": "new", "modality": "image", "datasets": [dataset]}),
        server.submit(RELABEL, {"dataset": idle.squares}),
    ]
    eventually(lambda: server.job(jobs[1])["stage"] == "Relabelling", "a first chunk")
    server.post(f"/v1/jobs/{jobs[1]}/cancel")
    eventually(lambda: server.job(jobs[0])["stage"], "the fit to start")
    server.post(f"/v1/jobs/{jobs[0]}/cancel")
    eventually(lambda: all(f"Job {job} has ended" in worker.log for job in jobs), "both to stop")
    assert [server.job(job)["state"] for job in jobs] == ["cancelled", "cancelled"]
    assert server.get("/v1/spaces/new").status_code == 404
    eventually(lambda: idle.artefacts() == before, "their files to go")
    worker.stop()


def test_two_workers_share_a_job_and_one_finishes_it_alone(idle, sprites, tmp_path):
    folder = shutil.copytree(sprites.folder / "squares", tmp_path / "squares")
    (folder / "images" / "000123.png").write_bytes(b"damaged")
    dataset = idle.server.upload(tmp_path / shutil.make_archive(folder, "zip", folder))
    workers = [idle.worker(chunk_rows=4, log_level="debug", worker_timeout=2) for _ in range(2)]
    job = idle.server.submit(RELABEL, {"dataset": dataset, "to": "ap"})

    def chunks(worker):
        return set(re.findall(rf"Job {job}: chunk (\d+) is done", worker.log))

    # A worker has two under way, which may be done again. By its third, one is on record.
    eventually(lambda: all(len(chunks(each)) > 2 for each in workers), "three chunks from each")
    leader, survivor = sorted(workers, key=lambda each: f"Job {job}, a" not in each.log)
    leader.kill()
    assert idle.server.job(job)["state"] == "running"
    written = idle.server.result(job).content
    assert "Taking over" in survivor.log
    assert chunks(leader) - chunks(survivor)  # and those were not done again
    idle.cli("relabel", "sprites", folder / "labels.csv", "--to", "ap", "-o", tmp_path / "out.csv")
    assert_same_rows(written, (tmp_path / "out.csv").read_bytes())
    rejected = idle.server.get(f"/v1/jobs/{job}/rejected").content
    assert rejected == (tmp_path / "out.csv.rejected.csv").read_bytes()
    survivor.stop()


def assert_same_rows(first, second):
    """Chunks of another size may differ in a float32's last digit."""
    number = re.compile(rb"-?\d+\.\d+(?:e-?\d+)?|-?\d+e-\d+")
    assert number.sub(b"#", first) == number.sub(b"#", second)
    values = [list(map(float, number.findall(each))) for each in (first, second)]
    assert values[0] == pytest.approx(values[1], abs=1e-4)
