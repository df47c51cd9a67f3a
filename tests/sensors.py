"""Tables of four sensors that read one hidden level, and the stored space `gauges` of two."""

import csv
import io

import numpy as np
import pandas as pd
import yaml

from tests.service.harness import Site

ROWS = 150
THIRDS, FIFTHS = ["low", "mid", "high"], ["one", "two", "three", "four", "five"]
HALVES = ["under", "over"]
SAMPLE = list("abcd")
READER = {"sample": SAMPLE, "labels": {"level": "label"}}
FLAGS = ("--sample", "a,b,c,d", "--label", "level=label")


def measured(names, seed, count=ROWS):
    rng = np.random.default_rng(seed)
    level = rng.random(count)
    readings = np.outer(level, [1, 2, -1, 3]) + rng.normal(0, 0.03, (count, 4))
    labels = np.take(names, (level * len(names)).astype(int))
    return pd.DataFrame(readings.round(4), columns=SAMPLE).assign(label=labels, percent=100 * level)


def table(path, names, seed, count=ROWS):
    measured(names, seed, count).to_csv(path, index=False)
    return path


def write_project(folder):
    table(folder / "thirds.csv", THIRDS, 1), table(folder / "fifths.csv", FIFTHS, 2)
    datasets = [{"name": name, "path": f"{name}.csv", **READER} for name in ("thirds", "fifths")]
    same = [{"attribute": "level", "labels": {"thirds": "low", "fifths": "one"}}]
    project = {"name": "gauges", "modality": "vector", "datasets": datasets, "same": same}
    project["taxonomies"] = {"fifths": {"level": {"order": FIFTHS}}}
    (folder / "gauges.yaml").write_text(yaml.safe_dump(project))
    return folder / "gauges.yaml"


def fit_gauges(folder):
    table(folder / "halves.csv", HALVES, 3, 60)
    with Site(folder) as site:
        site.cli("fit", write_project(folder))


def read_rows(text):
    return list(csv.DictReader(io.StringIO(text.lstrip("\ufeff"))))


def merged(site, reference="gauges", to="thirds", *flags):
    site.cli("merge", reference, "--to", to, "-o", site.folder / "merged.csv", *flags)
    return read_rows((site.folder / "merged.csv").read_text())


def given_to(rows, original):
    """The labels that rows with this one were given, each with who decided."""
    own = (row for row in rows if row["level_original"] == f'["{original}"]')
    return {(row["level_label"], row["level_decided_by"]) for row in own}
