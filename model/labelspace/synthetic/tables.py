"""Writing generated images as an ordinary dataset: PNG files, a table and a project file."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from labelspace.progress import Progress

_DATASET = """\
  - name: {name}
    path: {name}/labels.csv
    sample: file
    id: id
    split: split
    taxonomy: {taxonomy}
    labels: {labels}
"""


def write_project(path: Path, name: str, taxonomies: Mapping[str, str], labels: str) -> None:
    """`taxonomies` has each dataset's, by its name. `labels` is theirs, in YAML."""
    datasets = (_DATASET.format(name=n, taxonomy=t, labels=labels) for n, t in taxonomies.items())
    path.write_text(f"name: {name}\nmodality: image\ndatasets:\n{''.join(datasets)}")


def splits_for(count: int, rng: np.random.Generator) -> NDArray[np.str_]:
    """A tenth each for dev and test, at random."""
    held = max(1, count // 10) if count >= 3 else 0
    return rng.permutation(["dev"] * held + ["test"] * held + ["train"] * (count - 2 * held))


def write_images(
    folder: Path,
    images: Iterable[NDArray[np.uint8]],
    columns: Mapping[str, Sequence[object]],
    progress: Progress,
) -> None:
    """Write `images/N.png` and `labels.csv`, which holds `id`, `file` and `columns`."""
    (folder / "images").mkdir(parents=True)
    rows = list(zip(*columns.values(), strict=True))
    with (folder / "labels.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["id", "file", *columns])
        for index, (image, row) in enumerate(zip(images, rows, strict=True)):
            name = f"images/{index:06d}.png"
            Image.fromarray(image).save(folder / name, compress_level=3)
            table.writerow([index, name, *row])
            if index % 200 == 0 or index == len(rows) - 1:
                progress(f"Drawing {folder.name}", index + 1, len(rows))
