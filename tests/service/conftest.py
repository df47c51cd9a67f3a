"""A fresh store for each test, on SQLite and on PostgreSQL."""

import shutil
from contextlib import closing

import pytest

from tests.service.harness import PostgreSQL, Site


@pytest.fixture(scope="session")
def postgresql():
    with closing(PostgreSQL()) as server:
        yield server


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def new_database(request):
    """Gives the URL of an empty database. Whatever uses it runs on both kinds."""
    if request.param == "sqlite":
        return lambda: None
    return request.getfixturevalue("postgresql").new_database


@pytest.fixture
def site(tmp_path, new_database, sprites):
    """A store on each database, which holds the space `sprites` and no dataset."""
    with Site(tmp_path, new_database()) as site:
        site.cli("space", "import", sprites.exported)
        yield site


@pytest.fixture
def fitted(tmp_path, sprites):
    """A copy of the SQLite store in which `sprites` was fitted, with its datasets."""
    with Site(tmp_path) as site:
        shutil.copytree(sprites.home, site.home)
        yield site


@pytest.fixture(scope="module")
def served(tmp_path_factory, sprites):
    """The same, with a server, shared by a module's tests."""
    with Site(tmp_path_factory.mktemp("served")) as site:
        shutil.copytree(sprites.home, site.home)
        site.server = site.serve()
        yield site


@pytest.fixture
def gauged(tmp_path, gauges):
    """A copy of the SQLite store in which `gauges` was fitted."""
    with Site(tmp_path) as site:
        shutil.copytree(gauges / "home", site.home)
        yield site
