"""Makes a store whose spaces have every kind of addition, and records what they hold.

    python -m tests.service.make_edited_spaces OUT.zip

Add a store to `fixtures/` with each release that changes a stored format. Never remake an old one.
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

from tests.service import make_spaces
from tests.service.harness import Site

PROBES = make_spaces.PROBES | {"sizes": ["--vector", "0.3,-1", "--vector", "-2,0.5"]}
TAXONOMIES = {
    "moods": ["signs", "words", "things", "meant"],
    "shapes": ["eight", "four", "three", "two", "union"],
    "sizes": ["coarse", "fine", "halves", "union"],
}


def fit_sizes(site, rng):
    """Two sets of bands of one quantity, whose names state their ranges."""
    frame = pd.DataFrame(rng.normal(size=(400, 2)).round(2), columns=["v0", "v1"])
    size = 50 + 15 * frame.v0 + rng.normal(0, 4, 400)
    coarse = np.take(["under 40", "40 to 60", "60 or more"], np.digitize(size, [40, 60]))
    names = ["under 35", "35 to 50", "50 to 65", "65 or more"]
    fine = np.take(names, np.digitize(size, [35, 50, 65]))
    tables = {
        "coarse": frame[:200].assign(label=coarse[:200]),
        "fine": frame[200:].assign(label=fine[200:]),
    }
    make_spaces.fit(site, "sizes", "vector", ["v0", "v1"], "size", tables)
    ranges = site.folder / "ranges.yaml"
    ranges.write_text(json.dumps({"size": {"small": [None, 45], "large": [45, None]}}))
    site.cli("taxonomy", "add", "sizes", "halves", "--ranges", ranges)
    answer(site, "sizes", "fine", lambda row: fine[row.row - 1])


def answer(site, space, to, label_of):
    site.cli("review", space, "--to", to, "--rows", 20, "-o", sheet := site.folder / f"{space}.csv")
    rows = pd.read_csv(sheet, dtype={"id": str})
    rows.assign(answer=list(map(label_of, rows.itertuples()))).to_csv(sheet, index=False)
    site.cli("review", space, "--to", to, "--apply", sheet)


def fill(site):
    make_spaces.fit_moods(site, np.random.default_rng(0))
    make_spaces.fit_shapes(site, np.random.default_rng(1))
    fit_sizes(site, np.random.default_rng(2))
    meant = site.folder / "meant.yaml"
    meant.write_text(json.dumps({"mood": {"happy": "so glad", "sad": "so bored"}}))
    site.cli("taxonomy", "add", "moods", "meant", "--definitions", meant)
    site.cli("rule", "set", "shapes", "eight", "four", "e7", "f2", "f3")
    site.cli("rule", "set", "moods", "words", "signs", "calm", "--abstain")
    answer(site, "shapes", "four", lambda row: "(none)" if row.row % 7 == 0 else row.suggested)
    for space in ("shapes", "sizes"):
        site.cli("merge", space, "--union", "-o", site.folder / "union.jsonl")
    site.cli("space", "export", "shapes", "-o", site.home / "shapes-export.zip")


def answers(site):
    """Rules, crosswalks, some probabilities, and a merge into each taxonomy: every reviewed row,
    and every seventh of the rest."""
    found = {}
    for space, taxonomies in TAXONOMIES.items():
        found[f"rules {space}"] = site.cli("rule", "list", space)
        for source, target in itertools.permutations(taxonomies, 2):
            crosswalk = site.cli("crosswalk", space, source, target)
            found[f"crosswalk {space} {source} {target}"] = crosswalk
        for to in taxonomies:
            probed = site.cli("project", space, *PROBES[space], "--taxonomy", to)
            found[f"project {space} {to}"] = probed
            site.cli("merge", space, "--to", to, "-o", output := site.folder / f"{to}.jsonl")
            lines = enumerate(output.read_text().splitlines())
            kept = {at: json.loads(line) for at, line in lines if at % 7 == 0 or "review" in line}
            found[f"merge {space} {to}"] = kept
    return found


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
        fill(site)
        (site.home / "expected.json").write_text(json.dumps(answers(site)))
        with closing(sqlite3.connect(site.home / "store.db")) as database:
            database.execute("VACUUM")
        shutil.make_archive(sys.argv[1].removesuffix(".zip"), "zip", site.home)
