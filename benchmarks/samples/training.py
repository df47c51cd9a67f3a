"""One plain classifier, on a merged folder of photographs and on the target dataset alone."""

import datasets
import numpy as np
from sklearn.linear_model import LogisticRegression

import labelspace
from benchmarks.places import listed, markdown
from benchmarks.samples.corpora import project, unpacked

TARGET, OTHER, HELD_OUT = 100, 600, 400  # rows
SEEDS = (0, 1, 2)


def scores(scratch, seed):
    rows = unpacked("trashnet", scratch, seed)
    fine, coarse, held = rows[:TARGET], rows[TARGET:][:OTHER], rows[-HELD_OUT:]
    space = labelspace.fit(project("image", fine, coarse), seed=seed, progress=False)
    space.merge(folder := scratch / f"merged-{seed}", to="fine", samples=True)
    merged = datasets.load_dataset("imagefolder", data_dir=str(folder), cache_dir=scratch)["train"]
    merged = merged.cast_column("image", datasets.Image(decode=False)).to_pandas()
    names = np.array([label.name for label in space.taxonomy("fine").layer("kind").labels])
    merged = merged.dropna(subset="label")

    def embedded(files):
        """By the frozen backbone, which has seen no label."""
        return space._space.encode(list(files), "write").values

    known, unseen = embedded(image["path"] for image in merged.image), embedded(held.file)

    def score(used):
        labels, weights = merged.label[used].astype(int), merged.weight[used]
        classifier = LogisticRegression(C=10, max_iter=500).fit(known[used], labels, weights)
        return np.mean(names[classifier.predict(unseen)] == held.fine)

    return score((merged.dataset == "fine").to_numpy()), score(np.ones(len(merged), bool))


def measure(scratch):
    datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False
    alone, merged = zip(*(scores(scratch, seed) for seed in SEEDS), strict=True)
    rows = [["the target dataset alone", listed(alone)], ["the merged folder", listed(merged)]]
    return markdown(["trained on", "accuracy on held-out photographs"], rows)
