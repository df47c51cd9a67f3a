"""Kills, a full disk and a database restart. `LABELSPACE_TEST_KILLS=20` is the long run."""

import itertools
import os
import random
import resource
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest

from tests.service.harness import Site, eventually

SPACE = "/v1/spaces/sprites"
EXAMPLES = {"sample": "file", "labels": {"x": "column"}}
ROWS = 120
KILLS = int(os.environ.get("LABELSPACE_TEST_KILLS", "3"))


class Client:
    """Repeats one kind of work until its server dies, and remembers what was acknowledged."""

    def __init__(self, archive, dataset):
        self.archive, self.dataset = archive, dataset
        self.datasets, self.taxonomies, self.fits, self.relabellings = [dataset], [], [], []
        self._numbers = itertools.count()

    def upload(self, server):
        self.datasets.append(server.upload(self.archive))

    def register(self, server):
        asked = {"name": f"t{next(self._numbers)}", "dataset": self.dataset, **EXAMPLES}
        server.post("/v1/spaces/grown/taxonomies", json=asked).raise_for_status()
        self.taxonomies.append(asked["name"])

    def relabel(self, server):
        asked = {"dataset": self.dataset, "to": "ap"}
        self.relabellings.append(server.submit(f"{SPACE}/relabellings", asked))
        server.ended(self.relabellings[-1])

    def fit(self, server):
        dataset = {"name": "d", "dataset": self.dataset, **EXAMPLES}
        project = {"name": "tiny", "modality": "image", "datasets": [dataset]}
        self.fits.append(server.submit("/v1/spaces", project))
        server.ended(self.fits[-1])


def kill_during(work, server, seconds):
    killer = threading.Timer(seconds, os.killpg, [server.popen.pid, 9])
    killer.start()
    try:
        with pytest.raises(httpx.TransportError):
            while True:
                work(server)
    finally:
        killer.join()
    server.kill()


def test_nothing_acknowledged_is_lost_or_doubled_by_kills(site, sprites):
    site.settings |= {"chunk_rows": 8, "worker_timeout": 2}
    site.cli("space", "import", sprites.exported, "--name", "grown")
    server = site.serve()
    client = Client(archive := sprites.archive("squares", ROWS), server.upload(archive))
    eventually(lambda: server.get("/readyz").json()["workers"], "a worker")
    works, seconds = [client.relabel, client.register, client.upload], {}
    for work in works + [client.fit] * (KILLS > 3):
        start = time.monotonic()
        work(server)
        seconds[work] = time.monotonic() - start
    if KILLS > 3 or site.settings["database_url"]:  # a fit takes as long as all the rest
        works.insert(1, client.fit)
    undisturbed = server.result(client.relabellings[0]).content

    seed = int(os.environ.get("LABELSPACE_TEST_SEED") or random.getrandbits(32))
    print(f"LABELSPACE_TEST_SEED={seed}")
    moments = random.Random(seed)
    for work in itertools.islice(itertools.cycle(works), KILLS):
        if work in (client.relabel, client.fit):  # the kill should find a worker at work
            for job in client.relabellings + client.fits:
                server.ended(job)
        kill_during(work, server, moments.uniform(0.05, 1.1) * seconds.get(work, 10))
        server = site.serve()

    def listed(route):
        return server.get(route, params={"limit": 1000}).raise_for_status().json()["items"]

    jobs = [server.ended(job["id"]) for job in listed("/v1/jobs")]
    assert {job["state"] for job in jobs} == {"succeeded"}
    assert {job["id"] for job in jobs} >= {*client.fits, *client.relabellings}
    relabellings = [job for job in jobs if job["kind"] == "relabelling"]
    assert {server.result(job["id"]).content for job in relabellings} == {undisturbed}
    mappings = listed(f"{SPACE}/mappings")
    assert sorted(m["id"] for m in mappings) == sorted(j["result"]["mapping"] for j in relabellings)

    versions = [each["version"] for each in listed("/v1/spaces") if each["name"] == "tiny"]
    assert sorted(versions) == sorted(job["version"] for job in jobs if job["kind"] == "fit")
    for version in versions:
        image = sprites.images(1)[0].read_bytes()
        server.post(f"/v1/spaces/tiny@{version}/project", content=image).raise_for_status()
        mappings += listed(f"/v1/spaces/tiny@{version}/mappings")

    names = [each["name"] for each in listed("/v1/spaces/grown/taxonomies")][2:]
    registered = listed("/v1/spaces/grown/mappings")
    assert set(names) >= set(client.taxonomies)
    assert names == [each["taxonomy"] for each in registered]
    for mapping in mappings + registered:
        ids = [row["id"] for row in listed(f"/v1/mappings/{mapping['id']}/rows")]
        assert ids == [str(number) for number in range(ROWS)]

    datasets = [each["id"] for each in listed("/v1/datasets")]
    assert set(datasets) >= set(client.datasets)
    for dataset in datasets:
        assert server.get(f"/v1/datasets/{dataset}/inspection").json()["rows"] == ROWS


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="It needs Linux's prlimit.")
def test_a_disk_that_refuses_writes_gives_a_clear_error_and_recovers(site, sprites, tmp_path):
    server = site.serve("--no-worker")
    worker = site.worker()
    padded = tmp_path / "padded.csv"
    padded.write_text("column,padding\n" + f"left-hp,{'x' * 5000}\n" * 2000)
    asked = {"sample": [], "taxonomy": "hp", "labels": {"x": "column"}}
    asked["dataset"], before = server.upload(padded), site.artefacts()

    def leave_room(size):
        for process in (server, worker):
            psutil.Process(process.popen.pid).rlimit(resource.RLIMIT_FSIZE, (size, -1))

    leave_room(8_000_000)
    reply = server.post("/v1/datasets?filename=padded.csv", content=padded.read_bytes())
    assert reply.status_code == 507 and "no room left" in reply.json()["detail"]
    job = server.ended(server.submit(f"{SPACE}/relabellings", asked))
    assert job["state"] == "failed" and "no room left" in job["error"]
    eventually(lambda: site.artefacts() == before, "the half-written files to go")
    leave_room(-1)
    asked["dataset"] = server.upload(padded)
    assert server.result(server.submit(f"{SPACE}/relabellings", asked)).text.count("\n") == 2001


def test_a_database_restart_gives_503_and_the_job_goes_on(tmp_path, postgresql, sprites):
    with Site(tmp_path, postgresql.new_database()) as site:
        site.cli("space", "import", sprites.exported)
        server, image = (
            site.serve(chunk_rows=8, worker_timeout=2),
            sprites.images(1)[0].read_bytes(),
        )
        projected = server.post(f"{SPACE}/project", content=image).json()
        asked = {"dataset": server.upload(sprites.archive("squares"))}
        job = server.submit(f"{SPACE}/relabellings", asked)
        eventually(lambda: server.job(job)["stage"] == "Relabelling", "a first chunk")
        postgresql.crash()
        try:
            with ThreadPoolExecutor() as clients:
                for reply in clients.map(server.get, ["/readyz", "/v1/spaces", f"/v1/jobs/{job}"]):
                    assert reply.status_code == 503
                    assert "database is unavailable" in reply.json()["detail"]
            assert server.get("/healthz").status_code == 200
            assert "labelspace_database_up 0" in server.get("/metrics").text
            time.sleep(0.7)  # past the time for which a space's name is remembered
            assert server.post(f"{SPACE}/project", content=image).json() == projected
        finally:
            postgresql.start()
        assert server.get("/readyz").status_code == 200
        again = server.submit(f"{SPACE}/relabellings", asked)
        assert server.result(job).content == server.result(again).content
