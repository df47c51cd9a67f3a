"""Write small datasets, and read them back as plain values."""

import io
from dataclasses import dataclass, field

import numpy as np
import pytest
from PIL import Image

from labelspace.config.reader_options import ReaderOptions
from labelspace.data.dataset import Dataset, open_dataset


@dataclass
class Reading:
    dataset: Dataset
    ids: list = field(default_factory=list)
    splits: list = field(default_factory=list)
    samples: list = field(default_factory=list)
    names: list = field(default_factory=list)
    labels: list = field(default_factory=list)  # of the first attribute
    rows: list = field(default_factory=list)
    rejected: list = field(default_factory=list)

    @property
    def warnings(self):
        return "\n".join(self.dataset.warnings)

    @property
    def counts(self):
        return next(iter(self.dataset.label_counts().values()))

    @property
    def detected(self):
        return self.dataset.parts[0].table.detected


@pytest.fixture(scope="session")
def read():
    def read(data, label="label", *, modality=None, confine=False, size=3, **options):
        if label:
            options = {"labels": {"a": label}} | options
        dataset = open_dataset(data, ReaderOptions(**options), modality=modality, confine=confine)
        found = Reading(dataset)
        for batch in dataset.batches(size):
            found.ids += batch.ids
            found.splits += batch.splits
            found.names += batch.names
            found.labels += next(iter(batch.labels.values()), [])
            found.rows += batch.table.to_pylist()
            found.rejected += batch.rejected
            samples = [] if batch.samples is None else batch.samples
            found.samples += samples.tolist() if isinstance(samples, np.ndarray) else samples
        assert len(found.ids) + len(found.rejected) == dataset.count()
        return found

    return read


@pytest.fixture
def write(tmp_path):
    def write(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def png():
    def png(grey=0, size=(4, 4)):
        file = io.BytesIO()
        Image.new("L", size, grey).save(file, "PNG")
        return file.getvalue()

    return png
