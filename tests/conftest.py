"""Fixtures for every test: a throwaway store and cache, the public data, and a fitted space."""

import gc
import json
import os
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests import sensors
from tests.once import made_once, original, run_folder
from tests.regions.made import fit_both
from tests.service.harness import Site

ROWS = 400  # of each shape of sprite


def pytest_collection_modifyitems(items):
    """The slow ones first, so that the workers end together on quick tests.

    The tutorial leads, so that it alone exports the backbones, which others then find cached.
    """
    slow = ["docs/test_tutorial", "service", "web", "training", "docs", "regions", "modalities"]
    rank = {f"tests/{name}": at for at, name in enumerate(slow)}
    items.sort(key=lambda item: next((at for k, at in rank.items() if k in item.nodeid), len(slow)))


def pytest_collection_finish():
    """Or every full collection would walk all of torch, which the tests have imported by now."""
    gc.freeze()
    gc.set_threshold(100_000)


@pytest.fixture(scope="session", autouse=True)
def own_environment(tmp_path_factory):
    """Keep tests off the developer's store, cache and settings."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("LABELSPACE_") and not name.startswith("LABELSPACE_TEST_"):
                patch.delenv(name)
        patch.setenv("LABELSPACE_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("LABELSPACE_CACHE", str(run_folder(tmp_path_factory) / "cache"))
        yield


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public corpora, which is not part of the repository."""
    beside = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("LABELSPACE_TEST_DATA") or beside)
    if not folder.is_dir():
        pytest.skip(f"The public data is not in {folder}. Set LABELSPACE_TEST_DATA.")
    return folder


@dataclass(frozen=True)
class Sprites:
    folder: Path
    fitted: dict
    home: Path  # the store that it was fitted in
    exported: Path

    def table(self, shape):
        return self.folder / shape / "labels.csv"

    def archive(self, shape, rows=ROWS):
        """A zip of a table's first rows, with their images."""
        if not (path := self.folder / f"{shape}-{rows}.zip").exists():
            with zipfile.ZipFile(path, "w") as archive:
                lines = self.table(shape).read_text().splitlines(keepends=True)
                archive.writestr("labels.csv", "".join(lines[: rows + 1]))
                for image in sorted((self.folder / shape / "images").iterdir())[:rows]:
                    archive.write(image, f"images/{image.name}")
        return path

    def images(self, count):
        return sorted((self.folder / "squares" / "images").iterdir())[:count]


def _fit_sprites(folder):
    with Site(folder) as site:
        site.cli("generate", "sprites", "-o", folder / "data", "--count", ROWS)
        fitted = site.cli("fit", folder / "data" / "project.yaml")
        site.cli("space", "export", "sprites", "-o", folder / "sprites.zip")
    (folder / "fitted.json").write_text(json.dumps(fitted))


@pytest.fixture(scope="session")
def sprites(tmp_path_factory):
    """One small fitted space for the whole run."""
    folder = made_once(tmp_path_factory, "sprites", _fit_sprites)
    fitted = json.loads((folder / "fitted.json").read_text())
    return Sprites(folder / "data", fitted, Site(folder).home, folder / "sprites.zip")


@pytest.fixture(scope="session")
def gauges(tmp_path_factory):
    """The folder of a small space of vectors: its tables, its project file and its store."""
    return made_once(tmp_path_factory, "gauges", sensors.fit_gauges)


@pytest.fixture(scope="session")
def regions(tmp_path_factory):
    """The folder of a space of boxes and one of spans, with their datasets and their store."""
    return made_once(tmp_path_factory, "regions", fit_both)


@pytest.fixture(scope="session")
def region_backbones(regions, tmp_path_factory):
    """Their encoders `vit` and `bert`, in the one place for which their exports are cached."""
    return original(tmp_path_factory, "regions")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """CI has everything that a test can need, so there a skip is a failure."""
    report = yield
    strict = os.environ.get("LABELSPACE_TEST_NO_SKIPS")
    if strict and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"Skipped, which CI does not allow: {report.longrepr[2]}"
    return report
