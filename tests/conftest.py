"""Fixtures for every test: a store and a cache that are thrown away, and the public data."""

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session", autouse=True)
def own_environment(tmp_path_factory):
    """Keep tests off the developer's store, cache and settings."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("LABELSPACE_") and not name.startswith("LABELSPACE_TEST_"):
                patch.delenv(name)
        patch.setenv("LABELSPACE_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("LABELSPACE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public corpora, which is not part of the repository."""
    beside = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("LABELSPACE_TEST_DATA") or beside)
    if not folder.is_dir():
        pytest.skip(f"The public data is not in {folder}. Set LABELSPACE_TEST_DATA.")
    return folder


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """CI has everything that a test can need, so there a skip is a failure."""
    report = yield
    strict = os.environ.get("LABELSPACE_TEST_NO_SKIPS")
    if strict and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"Skipped, which CI does not allow: {report.longrepr[2]}"
    return report
