"""A browser, and a server for each kind of space."""

import shutil
from contextlib import ExitStack, contextmanager

import pytest

from tests.service.harness import Site
from tests.web.browsing import chromium, tab
from tests.web.moods import fit_moods


@pytest.fixture(scope="module")
def browser():
    """For one module only: Playwright keeps an event loop running, which other tests would meet."""
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    with ExitStack() as tabs:

        def visit(server, fragment="", **options):
            return tabs.enter_context(tab(browser, f"{server.url}/#{fragment}", **options))

        yield visit


@contextmanager
def serving(home, folder):
    with Site(folder) as site:
        shutil.copytree(home, site.home)
        yield site.serve("--no-worker")


@pytest.fixture(scope="module")
def sprites_server(sprites, tmp_path_factory):
    with serving(sprites.home, tmp_path_factory.mktemp("explorer")) as server:
        yield server


@pytest.fixture(scope="session")
def moods(tmp_path_factory):
    return fit_moods(tmp_path_factory)


@pytest.fixture(scope="module")
def moods_server(moods, tmp_path_factory):
    with serving(moods.home, tmp_path_factory.mktemp("explorer")) as server:
        yield server
