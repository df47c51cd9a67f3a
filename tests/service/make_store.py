"""Makes a small store for `test_compatibility.py`: python -m tests.service.make_store OUT.zip

Add one to `fixtures/` with each release that changes a stored format. Never remake an old one.
"""

import base64
import json
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from labelspace.progress import silent
from labelspace.synthetic.tables import write_images
from tests.service.harness import Site

SPACE = "/v1/spaces/bars"


def draw_bars(folder):
    """Sixty 8 by 8 pictures of a soft bar, labelled by where it stands."""
    places = np.random.default_rng(0).uniform(0.5, 6.5, 60).round(2)
    profiles = (255 * np.exp(-((np.arange(8) - place) ** 2) / 2) for place in places)
    columns = {
        "side": ["left" if place < 3.5 else "right" for place in places],
        "third": [["a/1", "é", "007"][int((place - 0.5) // 2)] for place in places],
        "place": places.tolist(),
    }
    write_images(
        folder, (np.tile(row, (8, 1)).astype(np.uint8) for row in profiles), columns, silent
    )


def fill(site):
    """Something of every kind that a store holds, and the requests that read it all back."""
    draw_bars(bars := site.folder / "bars")
    site.cli("inspect", bars / "labels.csv", "--label", "x=side", "-o", site.folder / "bars.yaml")
    site.cli("fit", site.folder / "bars.yaml")
    server = site.serve()
    read = {
        "dataset": server.upload(Path(shutil.make_archive(bars, "zip", bars))),
        "sample": "file",
    }
    for route, body in (
        ("taxonomies", {"name": "thirds", "labels": {"x": "third"}, **read}),
        ("taxonomies", {"name": "linked", "links": {"x": {"west": {"thirds": ["a/1", "é"]}}}}),
        ("taxonomies", {"name": "stated", "gaussians": {"x": {"mid": {"mean": 0, "sd": 1}}}}),
        ("calibrations", {"attribute": "x", "ratings": ["place"], **read}),
    ):
        server.post(f"{SPACE}/{route}", json=body).raise_for_status()
    orders = [("relabellings", read | {"to": "thirds"}), ("merges", {"to": "bars"})]
    done = [server.submit(f"{SPACE}/{route}", body) for route, body in orders]
    results = [server.result(job).text for job in done]
    mappings = [each["id"] for each in server.get(f"{SPACE}/mappings").json()["items"]]
    routes = ["/v1/spaces", "/v1/datasets", SPACE, f"{SPACE}/taxonomies"]
    routes += [f"/v1/jobs/{job}" for job in done]
    routes += [f"/v1/mappings/{key}{part}" for key in mappings for part in ("", "/rows")]
    image = base64.b64encode((bars / "images/000000.png").read_bytes()).decode()
    expected = {
        "replies": {route: server.get(route).json() for route in routes},
        "results": dict(zip(done, results, strict=True)),
        "image": image,
        "projected": server.post(
            f"{SPACE}/project?taxonomy=thirds", json={"images": [image]}
        ).json(),
    }
    server.stop()
    server = site.serve("--no-worker")
    queued = [server.submit(f"{SPACE}/{route}", body) for route, body in orders]
    server.stop()
    return expected | {"queued": dict(zip(queued, results, strict=True))}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
        (site.home / "expected.json").write_text(json.dumps(fill(site)))
        for name in ("store.db", "workflows.db"):
            with closing(sqlite3.connect(site.home / name)) as database:
                database.execute("VACUUM")
        shutil.make_archive(sys.argv[1].removesuffix(".zip"), "zip", site.home)
