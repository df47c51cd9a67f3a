"""The spaces and files that the benchmarks use. Each is made once and kept."""

import csv
import shutil
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.places import data_folder
from labelspace.folders import new_folder
from labelspace.progress import silent
from labelspace.synthetic.sprites import SHAPES, draw_sprite
from labelspace.synthetic.tables import write_images
from tests.service.harness import Site

IMAGES = 200_000


class Inputs:
    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder

    def sprites(self):
        folder = self.folder / "sprites"
        if not folder.exists():
            Site(self.folder).cli("generate", "sprites", "-o", folder)
        return folder

    def image(self):
        return self.sprites() / "ellipses/images/000000.png"

    def archive(self):
        if not (archive := self.folder / "ellipses.zip").exists():
            shutil.make_archive(archive.with_suffix(""), "zip", self.sprites() / "ellipses")
        return archive

    def many_images(self):
        """A table of `IMAGES` PNG files, 64 by 64."""
        if not (folder := self.folder / "many").exists():
            factors = np.random.default_rng(0).random((IMAGES, 4))
            shapes = [SHAPES[number % 3] for number in range(IMAGES)]
            images = (
                draw_sprite(shape, 0.5 + scale / 2, 2 * np.pi * angle, x, y)
                for shape, (scale, angle, x, y) in zip(shapes, factors, strict=True)
            )
            with new_folder(folder) as scratch:
                write_images(scratch, images, {"shape": shapes}, silent)
        return folder / "labels.csv"

    def image_space(self):
        return self._fitted("sprites", lambda: self.sprites() / "project.yaml")

    def text_space(self):
        return self._fitted("texts", self.text_project)

    def texts(self):
        """GoEmotions' test rows, as a table with a header."""
        return self._emotions("test", None)

    def text_project(self):
        (path := self.folder / "texts.yaml").write_text(
            "name: texts\nmodality: text\ndatasets:\n"
            f"- {{name: d, path: {self._emotions('dev', 1500).name}, sample: text,"
            " labels: {emotion: labels}, label_separator: ','}\n"
        )
        return path

    def _emotions(self, split, rows):
        with (data_folder() / f"goemotions/{split}.tsv").open(newline="", encoding="utf-8") as file:
            read = list(csv.reader(file, delimiter="\t"))[:rows]
        with (path := self.folder / f"{split}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([["text", "labels", "id"], *read])
        return path

    def _fitted(self, name, project):
        if not (space := self.folder / f"{name}-space").exists():
            with tempfile.TemporaryDirectory(dir=self.folder) as folder:
                site = Site(Path(folder))
                site.cli("fit", project())
                site.cli("space", "export", name, space, "--whole")
        return space
