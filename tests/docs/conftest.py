import pytest

from tests.service.harness import Site


@pytest.fixture
def site(tmp_path, monkeypatch):
    """An empty store, in an empty working folder."""
    monkeypatch.chdir(tmp_path)
    with Site(tmp_path) as site:
        yield site
