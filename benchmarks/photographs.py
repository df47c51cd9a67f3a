"""python -m benchmarks.photographs: a pretrained image backbone beside raw pixels.

The photographs are those that scikit-learn and matplotlib ship. Crops of each one's left half are
fitted on, and crops of its right half are scored.
"""

import numpy as np
from matplotlib.cbook import get_sample_data
from PIL import Image
from sklearn.datasets import load_sample_images

import labelspace
from benchmarks.places import markdown

BACKBONE = "facebook/dinov2-small"
SUBJECTS = np.array(["pagoda", "flower", "portrait"])
SETTINGS = np.array(["outdoors", "outdoors", "indoors"])
_SIDE = 176


def crops(count: int, *, right: bool, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Grey, so that colour cannot give the photograph away."""
    portrait = Image.open(get_sample_data("grace_hopper.jpg"))
    photographs = [*map(Image.fromarray, load_sample_images().images), portrait]
    rng, which, found = np.random.default_rng(seed), np.arange(count) % 3, []
    for index in which:
        grey = np.asarray(photographs[index].convert("L"))
        half = np.array_split(grey, 2, axis=1)[right]
        top, left = rng.integers(0, np.subtract(half.shape, _SIDE))
        found.append(half[top : top + _SIDE, left : left + _SIDE])
    return np.stack(found), which


def main() -> None:
    datasets, rows = [], []
    for seed, (name, labels) in enumerate((("subjects", SUBJECTS), ("settings", SETTINGS))):
        images, which = crops(90, right=False, seed=seed)
        data = {"image": images, "label": labels[which]}
        datasets.append(
            {"name": name, "data": data, "sample": "image", "labels": {"scene": "label"}}
        )
    unseen, which = crops(90, right=True, seed=2)
    for backbone in ("none", BACKBONE):
        space = labelspace.fit({"modality": "image", "backbone": backbone, "datasets": datasets})
        named = space.project(unseen, taxonomy="subjects").labels["scene"]
        entries = space.crosswalk("subjects", "settings").attributes["scene"]
        crosswalk = ", ".join(f"{name} to {entries[name].best}" for name in SUBJECTS)
        rows.append([backbone, f"{np.mean(SUBJECTS[which] == named):.2f}", crosswalk])
    print(markdown(["backbone", "accuracy", "crosswalk"], rows))


if __name__ == "__main__":
    main()
