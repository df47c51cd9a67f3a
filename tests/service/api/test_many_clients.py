"""Fifty clients at once, and requests generated from the OpenAPI document."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SPACE = "/v1/spaces/sprites"


def test_fifty_clients_on_two_servers_get_no_error(site, sprites):
    servers = [site.serve(), site.serve()]
    table = sprites.archive("squares", 40)
    together, image = threading.Barrier(50), sprites.images(1)[0].read_bytes()

    def client(number):
        server = servers[number % 2]
        together.wait()
        asked = {"dataset": server.upload(table), "sample": "file"}
        job = server.submit(f"{SPACE}/relabellings", asked)
        taxonomy = {"name": f"t{number}", "labels": {"x": "column"}, **asked}
        registered = server.post(f"{SPACE}/taxonomies", json=taxonomy).raise_for_status()
        for _ in range(5):  # from the other server, which must know the taxonomy at once
            route = f"{SPACE}/project?taxonomy=t{number}"
            servers[1 - number % 2].post(route, content=image).raise_for_status()
        return registered.json()["revision"], job

    with ThreadPoolExecutor(50) as clients:
        revisions, jobs = zip(*clients.map(client, range(50)), strict=True)
    assert sorted(revisions) == list(range(1, 51))
    assert {servers[0].result(job).text.count("\n") for job in jobs} == {41}
    assert servers[1].get(f"{SPACE}/mappings").json()["total"] == 100
    for server in servers:
        assert "locked" not in server.log and '"level":"error"' not in server.log


def test_schemathesis_finds_no_server_error(site, sprites, tmp_path):
    """It is mostly given real names, so that requests get past the first lookup."""
    server = site.serve("--no-worker")
    dataset = server.upload(sprites.archive("squares"))
    taxonomy = {"name": "t", "dataset": dataset, "sample": "file", "labels": {"x": "column"}}
    server.post(f"{SPACE}/taxonomies", json=taxonomy).raise_for_status()
    mapping = server.get(f"{SPACE}/mappings").json()["items"][0]["id"]
    job = server.submit(f"{SPACE}/merges", {})
    (tmp_path / "schemathesis.toml").write_text(
        f"""
        [dictionaries.spaces]
        values = ["sprites"]
        [dictionaries.ids]
        values = ["{dataset}", "{mapping}", "{job}"]
        [dictionaries.datasets]
        values = ["{dataset}"]
        [parameters]
        "path.space" = {{ dictionary = "spaces", probability = 0.9 }}
        "path.id" = {{ dictionary = "ids", probability = 0.9 }}
        "body.dataset" = {{ dictionary = "datasets", probability = 0.9 }}
        """
    )
    examples = os.environ.get("LABELSPACE_TEST_EXAMPLES", "6")
    run = subprocess.run(
        [
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"),
            *("--checks=not_a_server_error", f"--max-examples={examples}", "--no-color"),
            *("--phases=examples,fuzzing", "--suppress-health-check=all", "--seed=1"),
            *("--exclude-operation-id=delete_space", "--generation-database=none"),
        ],
        cwd=tmp_path,
        env=os.environ | {"NO_PROXY": "127.0.0.1"},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout[-6000:] + server.log[-3000:]
    assert '"status":500' not in server.log
    assert '"path":"/v1/spaces/sprites/relabellings"' in server.log
