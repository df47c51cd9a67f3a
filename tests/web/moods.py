"""A small space of texts, whose every name and sample holds markup that must stay text."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml

from tests.once import made_once
from tests.service.harness import Site

GLAD, CROSS, PLAIN = "<img src=x onerror=alert(1)>", "</text><script>alert(2)</script>", '"&amp;'
GOOD, BAD = "<b>good</b>", "__proto__"
MOODS, SIGNS = "<i>moods", "signs<hr>"  # the datasets, and so their taxonomies
TAG = "<u>sic</u>"  # ends each text
INJECTED = "img[src=x], body script, b, i, u, hr"  # finds any of these that became an element
CROWD = [f"feeling number {number}" for number in range(50)]

_THINGS = "film soup hotel train concert lesson phone garden novel match party museum".split()  # noqa: SIM905
_SAYINGS = {
    GLAD: ["I love this {}", "What a wonderful {}", "The {} made me so happy", "A delightful {}"],
    CROSS: ["I hate this {}", "What an awful {}", "The {} made me furious", "A disgusting {}"],
    PLAIN: ["The {} is on Monday", "Where is the {}?", "There is a {} here", "The {} is at six"],
}


@dataclass(frozen=True)
class Moods:
    home: Path  # the store that it was fitted in
    exported: Path
    rows: dict[str, list[tuple[str, str]]]  # for each dataset, its texts and labels


def write_table(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def texts(mood):
    return [saying.format(thing) for saying in _SAYINGS[mood] for thing in _THINGS]


def fit_moods(tmp_path_factory):
    folder = made_once(tmp_path_factory, "moods", _fit)
    return Moods(Site(folder).home, folder / "exported", _rows())


def _rows():
    rows = {
        MOODS: [(f"{text} {TAG}", mood) for mood in _SAYINGS for text in texts(mood)],
        SIGNS: [
            (f"{text}, really {TAG}", sign)
            for mood, sign in ((GLAD, GOOD), (CROSS, BAD))
            for text in texts(mood)
        ],
    }
    rows[SIGNS].append((rows[MOODS][0][0], GOOD))  # the one sample that the two share
    return rows


def _fit(folder):
    rows = _rows()
    datasets = [
        {
            "name": name,
            "path": write_table(folder / f"{at}.csv", ["text", "label"], rows[name]).name,
            "sample": "text",
            "labels": {"mood": "label"},
        }
        for at, name in enumerate(rows)
    ]
    project = {"name": "moods", "modality": "text", "attributes": {"mood": {"axes": 2}}}
    (folder / "moods.yaml").write_text(yaml.safe_dump(project | {"datasets": datasets}))
    means = np.random.default_rng(0).normal(0, 0.8, (len(CROWD), 2)).tolist()
    crowd = {name: {"mean": mean, "sd": [0.5]} for name, mean in zip(CROWD, means, strict=True)}
    (folder / "crowd.yaml").write_text(yaml.safe_dump({"mood": crowd}))
    with Site(folder) as site:
        site.cli("fit", folder / "moods.yaml", "--method", "paper")  # which prunes no axis
        site.cli("taxonomy", "add", "moods", "crowd", "--gaussians", folder / "crowd.yaml")
        site.cli("space", "export", "moods", "-o", folder / "exported", "--whole")
