"""One small fitted space for the whole run, and a fresh store for each test."""

import shutil
import zipfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.service.harness import PostgreSQL, Site

ROWS = 400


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


@pytest.fixture(scope="session")
def sprites(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sprites")
    with Site(folder) as site:
        site.cli("generate", "sprites", "-o", folder / "data", "--count", ROWS)
        fitted = site.cli("fit", folder / "data" / "project.yaml")
        site.cli("space", "export", "sprites", "-o", folder / "sprites.zip")
    return Sprites(folder / "data", fitted, site.home, folder / "sprites.zip")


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
