"""The files and spaces that the benchmark relabels. Each is made once and kept."""

import io
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from PIL import Image

from benchmarks.streaming.runs import run
from labelspace.folders import new_folder
from labelspace.synthetic.sprites import SHAPES, STEPS, draw_sprite

WIDTH = 16
_DISTINCT_SPRITES = 4096  # reading costs the same for a repeated picture; drawing costs more


class Inputs:
    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.home = folder, folder / "home"

    def _made(self, name, make):
        if not (folder := self.folder / name).exists():
            with new_folder(folder) as scratch:
                make(scratch)
        return folder

    def vectors(self, rows):
        """`rows.csv` and `rows.parquet`: an id, a label and a column for each number."""

        def make(folder):
            numbers = np.random.default_rng(rows).normal(size=(WIDTH, rows)).round(4)
            labels = pa.array(["low", "middle", "high"]).take(np.digitize(numbers[0], [-0.5, 0.5]))
            columns = {f"v{at}": column for at, column in enumerate(numbers)}
            table = pa.table({"id": np.arange(rows), "label": labels, **columns})
            pyarrow.csv.write_csv(table, folder / "rows.csv")
            pyarrow.parquet.write_table(table, folder / "rows.parquet")

        return self._made(f"vectors-{rows}", make)

    def images(self, rows):
        """PNG files of 64 by 64 in class folders, and `labels.csv`, which lists them."""

        def make(folder):
            sprites, places = _sprites()
            files = [_png(sprite) for sprite in sprites[:rows]]
            lines = ["file,label"]
            for row in range(rows):
                label = "left" if places[row % len(files)] < 0.5 else "right"
                lines.append(f"classes/{label}/{row}.png,{label}")
                (folder / "classes" / label).mkdir(parents=True, exist_ok=True)
                (folder / f"classes/{label}/{row}.png").write_bytes(files[row % len(files)])
            (folder / "labels.csv").write_text("\n".join(lines))

        return self._made(f"images-{rows}", make)

    def dsprites(self):
        """An npz with the arrays, shapes and types of dSprites: 3 GB once unpacked."""

        def make(folder):
            classes = np.indices((1, len(SHAPES), *STEPS)).reshape(6, -1).T.copy()
            sprites = (_sprites()[0] // 255).tobytes()
            header = {"descr": "|u1", "fortran_order": False, "shape": (len(classes), 64, 64)}
            path = folder / "dsprites.npz"
            np.savez_compressed(
                path, latents_classes=classes, latents_values=classes / 1, metadata={"a": "pickle"}
            )
            with (
                zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
                archive.open("imgs.npy", "w", force_zip64=True) as member,
            ):
                np.lib.format.write_array_header_1_0(member, header)
                for _ in range(len(classes) // _DISTINCT_SPRITES):
                    member.write(sprites)

        return self._made("dsprites", make) / "dsprites.npz"

    def space(self, modality):
        """A small fit: how good it is does not change what relabelling costs."""
        if run(self.home, "space", "show", modality).code:
            vectors = modality == "vector"
            path = self.vectors(600) / "rows.csv" if vectors else self.images(600) / "labels.csv"
            (project := path.with_name("project.yaml")).write_text(
                f"name: {modality}\nmodality: {modality}\nattributes: {{x: {{axes: 1}}}}\n"
                f"datasets: [{{name: seen, path: {path.name}, labels: {{x: label}}}}]\n"
            )
            run(self.home, "fit", project).reply()
        return modality


def _sprites():
    factors = np.random.default_rng(0).random((_DISTINCT_SPRITES, 4))
    drawn = [
        draw_sprite(SHAPES[number % 3], 0.5 + scale / 2, 2 * np.pi * angle, x, y)
        for number, (scale, angle, x, y) in enumerate(factors)
    ]
    return np.stack(drawn), factors[:, 2]


def _png(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()
