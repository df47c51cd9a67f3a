"""What has been released stays: old stores open whole, and the public surface changes on purpose.

`LABELSPACE_TEST_UPDATE=1` writes the snapshots anew. Read their diff: nothing may go missing.
"""

import csv
import inspect
import io
import json
import os
import shutil
from pathlib import Path

import pytest
import yaml

import labelspace
from tests.service.harness import Site

FIXTURES = Path(__file__).parent / "fixtures"
REPLACED = ("format_version", "odds", "factors")  # by format 3, as the changelog says


def assert_holds(new, old, where="reply", but=()):
    """`new` has all that `old` had, `but` for some keys. It may have more."""
    if isinstance(old, dict):
        for key in old.keys() - set(but):
            assert key in new, f"{where}.{key}"
            assert_holds(new[key], old[key], f"{where}.{key}", but)
    elif isinstance(old, list):
        for index, pair in enumerate(zip(new, old, strict=True)):
            assert_holds(*pair, f"{where}[{index}]", but)
    else:
        assert new == (pytest.approx(old, abs=1e-4) if isinstance(old, float) else old), where


def placed(text):
    rows = csv.DictReader(io.StringIO(text.lstrip("\ufeff")))
    return [[row["id"], float(row["x_0"]), float(row["x_place"])] for row in rows]


@pytest.mark.parametrize("name", ["store-1.zip", "store-2.zip"])
def test_a_store_of_an_earlier_release_opens_whole(tmp_path, name):
    with Site(tmp_path) as site:
        shutil.unpack_archive(FIXTURES / name, site.home)
        expected, server = json.loads((site.home / "expected.json").read_text()), site.serve()
        for route, reply in expected["replies"].items():
            assert_holds(server.get(route).json(), reply, route, but=REPLACED)
        for job, text in expected["results"].items():
            assert server.result(job).text == text
        route, images = "/v1/spaces/bars/project?taxonomy=thirds", [expected["image"]]
        assert_holds(server.post(route, json={"images": images}).json(), expected["projected"])
        assert server.post("/v1/spaces/bars/decode", json={}).content.startswith(b"\x89PNG")
        for job, text in expected["queued"].items():  # which read every stored dataset
            assert_holds(placed(server.result(job).text), placed(text), job)


def assert_snapshot(name, text):
    if os.environ.get("LABELSPACE_TEST_UPDATE"):
        (FIXTURES / name).write_text(text, encoding="utf-8")
    assert text == (FIXTURES / name).read_text(encoding="utf-8")


def test_the_openapi_document_is_the_released_one(tmp_path):
    with Site(tmp_path) as site:
        document = site.serve("--no-worker").get("/openapi.json").json()
    del document["info"]["version"]
    assert_snapshot("openapi.yaml", yaml.safe_dump(document, default_flow_style=None, width=200))


def test_the_librarys_exports_are_the_released_ones():
    def described(name, value):
        if not inspect.isroutine(value):
            return name
        signature = inspect.signature(value)
        bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
        return f"{name}{inspect.Signature(bare)}"

    lines = []
    for name in sorted(labelspace.__all__):
        lines.append(described(name, value := getattr(labelspace, name)))
        for owner in reversed(value.__mro__) if inspect.isclass(value) else ():
            members = vars(owner) if owner.__module__.startswith("labelspace") else ()
            public = (m for m in members if not m.startswith(("_", "model_")))
            lines += [described(f"{name}.{m}", getattr(value, m)) for m in public]
    assert_snapshot("exports.txt", "".join(f"{line}\n" for line in sorted(set(lines))))
