"""Makes a store of text and vector spaces, and records what they answer.

    python -m tests.service.make_spaces OUT.zip

`test_released_spaces.py` asks the same questions of every later release. Add a store to
`fixtures/` with each release that changes a stored format. Never remake an old one.
"""

import itertools
import json
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from tests.service.harness import Site

MOODS = {"glad": 2, "calm": 1, "bored": -1, "cross": -2}
THINGS = ["film", "meal", "trip"]
FILLERS = ["so", "very", "quite", "really", "truly", "rather", "a", "bit"]
PROBES = {
    "moods": ["--text", "so glad film", "--text", "a bit cross trip", "--text", "calm"],
    "shapes": ["--vector", ",".join("3" + "0" * 11), "--vector", ",".join("110011001100")],
}
TAXONOMIES = {"moods": ["signs", "words", "things"], "shapes": ["eight", "four", "three", "two"]}


def tiny_backbone(folder):
    import torch
    import transformers

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *MOODS, *THINGS, *FILLERS]
    transformers.BertTokenizer({word: at for at, word in enumerate(words)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "max_position_embeddings": 16}
    config = transformers.BertConfig(
        vocab_size=len(words), num_hidden_layers=1, num_attention_heads=2, **sizes
    )
    transformers.BertModel(config).save_pretrained(folder)


def fit(site, name, modality, sample, attribute, tables, **more):
    datasets = []
    for dataset, table in tables.items():
        table.to_csv(site.folder / f"{dataset}.csv", index=False)
        reader = {"sample": sample, "labels": {attribute: "label"}, "label_separator": "|"}
        datasets.append({"name": dataset, "path": f"{dataset}.csv", **reader})
    project = {"name": name, "modality": modality, "datasets": datasets, **more}
    (path := site.folder / f"{name}.yaml").write_text(json.dumps(project))
    site.cli("fit", path)


def fit_moods(site, rng):
    every = list(itertools.product(FILLERS, FILLERS, MOODS, THINGS))
    frame = pd.DataFrame(rng.permutation(every), columns=["one", "two", "mood", "thing"])
    frame["text"], frame["score"] = frame.agg(" ".join, axis=1), frame.mood.map(MOODS)
    frame["sign"] = np.where(frame.score > 0, "up", "down")
    tables = {
        "signs": frame[:90][["text"]].assign(label=frame.sign),
        "words": frame[90:180][["text"]].assign(label=frame.mood),
    }
    tables["words"].loc[90:99, "label"] = "glad|calm"
    tiny_backbone(site.folder / "backbone")
    fit(site, "moods", "text", "text", "mood", tables, backbone="backbone")
    examples = site.folder / "things.csv"
    frame[180:].groupby("thing").head(15)[["text", "thing", "score"]].to_csv(examples, index=False)
    read = examples, "--sample", "text"
    site.cli("taxonomy", "add", "moods", "things", *read, "--label", "mood=thing")
    site.cli("calibrate", "moods", *read, "--attribute", "mood", "--ratings", "score")


def fit_shapes(site, rng):
    """Eight clusters that overlap, so that they take more than four axes."""
    columns, codes = [f"v{at}" for at in range(12)], rng.integers(0, 8, 860)
    numbers = 1.6 * np.eye(12)[codes] + rng.normal(size=(860, 12))
    frame = pd.DataFrame(numbers.round(2), columns=columns)
    tables = {
        "eight": frame[:500].assign(label=[f"e{code}" for code in codes[:500]]),
        "four": frame[500:800].assign(label=[f"f{code // 2}" for code in codes[500:800]]),
    }
    same = [{"attribute": "shape", "labels": {"eight": "e0", "four": "f0"}}]
    fit(site, "shapes", "vector", columns, "shape", tables, same=same)
    examples, links = site.folder / "three.csv", site.folder / "links.yaml"
    frame[800:].assign(label=[f"t{c // 3}" for c in codes[800:]]).to_csv(examples, index=False)
    read = examples, "--sample", "v*", "--label", "shape=label"
    site.cli("taxonomy", "add", "shapes", "three", *read)
    halves = {"front": {"four": ["f0", "f1"]}, "back": {"four": ["f2", "f3"]}}
    links.write_text(json.dumps({"shape": halves}))
    site.cli("taxonomy", "add", "shapes", "two", "--links", links)


def answers(site):
    """Every crosswalk, some probabilities, and every seventh row of a merge into each taxonomy."""
    found = {}
    for space, taxonomies in TAXONOMIES.items():
        for source, target in itertools.permutations(taxonomies, 2):
            found[f"crosswalk {source} {target}"] = site.cli("crosswalk", space, source, target)
        for to in taxonomies:
            found[f"project {to}"] = site.cli("project", space, *PROBES[space], "--taxonomy", to)
            output = site.folder / f"{to}.jsonl"
            manifest = site.cli("merge", space, "--to", to, "-o", output)
            found[f"counts {to}"] = manifest["datasets"]
            found[f"merge {to}"] = list(map(json.loads, output.read_text().splitlines()[::7]))
    return found


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
        fit_moods(site, np.random.default_rng(0))
        fit_shapes(site, np.random.default_rng(1))
        (site.home / "expected.json").write_text(json.dumps(answers(site)))
        with closing(sqlite3.connect(site.home / "store.db")) as database:
            database.execute("VACUUM")
        shutil.make_archive(sys.argv[1].removesuffix(".zip"), "zip", site.home)
