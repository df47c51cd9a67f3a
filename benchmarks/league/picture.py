"""python -m benchmarks.league.picture: draws the README's merged chess board."""

import tempfile
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

import labelspace
from benchmarks.league.boxes import CASES, boxes, write_coco
from benchmarks.places import ROOT


def main() -> None:
    rows, (_, *namers) = boxes("chess"), CASES["chess-fine-lumped"]
    in_fine = rows.picture.isin(rows.picture.unique()[::2])
    with tempfile.TemporaryDirectory() as folder:
        datasets = []
        for name, own, namer in zip("ab", (rows[in_fine], rows[~in_fine]), namers, strict=True):
            write_coco(own, own.true.map(namer), path := Path(folder, f"{name}.json"))
            datasets.append({"name": name, "path": path, "labels": {"y": "label"}})
        merged = labelspace.fit({"modality": "boxes", "datasets": datasets}).merge(to="a")
    merged = merged.to_pandas().query("dataset == 'b'")
    counts = merged.document.value_counts()
    shown = merged[merged.document == counts[counts <= 9].index[0]]  # so that the names have room
    figure = Figure(figsize=(11, 4))
    panels = {"before": shown.y_original.str[0], "after": shown.y_label}
    for axes, (title, labels) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        axes.imshow(Image.open(shown.document.iloc[0]))
        for box, label in zip(shown.itertuples(), labels, strict=True):
            axes.add_patch(Rectangle((box.x, box.y), box.width, box.height, fill=False, color="m"))
            axes.text(box.x, box.y - 3, label, size=8, color="w", bbox={"color": "m", "pad": 1})
        axes.set(xlabel=title, xticks=[], yticks=[])
    figure.tight_layout()
    figure.savefig(ROOT / "docs/images/boxes.jpg", dpi=90)


if __name__ == "__main__":
    main()
