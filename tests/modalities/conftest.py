"""One store with a space of sounds and a space of rows."""

import json

import pytest

from tests.data.reading import png, read, write  # noqa: F401
from tests.modalities.houses import COLUMNS, houses
from tests.modalities.tones import write_tones, write_whisper
from tests.once import made_once
from tests.service.harness import Site


def _fit(folder):
    tones = {"name": "tones", "modality": "audio", "datasets": write_tones(folder)}
    tones["backbone"] = str(write_whisper(folder / "whisper"))
    sales = {"name": "houses", "modality": "table", "datasets": []}
    for seed, name in enumerate("ab"):
        houses(seed).to_csv(folder / f"{name}.csv", index=False)
        dataset = {"name": name, "path": f"{name}.csv", "labels": {"price": name}}
        sales["datasets"].append(dataset | {"sample": COLUMNS})
    with Site(folder) as site:
        for project in (tones, sales):
            (path := folder / f"{project['name']}.yaml").write_text(json.dumps(project))
            site.cli("fit", path)


@pytest.fixture(autouse=True)
def no_download_counts(monkeypatch):
    """`datasets` otherwise tells Hugging Face of each loader that it runs."""
    monkeypatch.setattr("datasets.config.HF_UPDATE_DOWNLOAD_COUNTS", False)


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    with Site(made_once(tmp_path_factory, "modalities", _fit)) as site:
        yield site
