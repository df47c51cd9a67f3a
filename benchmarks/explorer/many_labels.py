"""python -m benchmarks.explorer.many_labels: each view, at 1,000 labels a taxonomy."""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml

from tests.service.harness import Site
from tests.web.browsing import chromium, go_to, press, settled, tab

LABELS, ROWS, WIDTH = 1000, 6, 32  # of each taxonomy, of each label, of a vector
PAINTED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def make_space(site):
    """Two taxonomies that have the same clusters, under other names."""
    random = np.random.default_rng(0)
    centres, datasets = random.normal(size=(LABELS, WIDTH)), []
    for name in ("shop", "depot"):
        codes = np.arange(LABELS * ROWS) % LABELS
        vectors = centres[codes] + 0.5 * random.normal(size=(len(codes), WIDTH))
        names = np.char.add(f"{name} item ", random.permutation(LABELS).astype(str))
        np.savez(site.folder / name, vector=vectors, label=names[codes])
        datasets.append({"name": name, "path": f"{name}.npz", "labels": {"kind": "label"}})
    project = {"name": "wide", "modality": "vector", "use_names": False, "datasets": datasets}
    (site.folder / "wide.yaml").write_text(yaml.safe_dump(project))
    site.cli("fit", site.folder / "wide.yaml")


def steps(page):
    """What a person does, in order. Each is timed until the page has nothing left to load."""
    return {
        "open the map": lambda: page.wait_for_selector(".chart[aria-busy=false]"),
        "zoom in": lambda: press(page, "Zoom in"),
        "list a taxonomy's labels": lambda: page.get_by_label("Labels of shop").click(),
        "keep one label's rows": lambda: page.get_by_label("shop item 777").check(),
        "open the crosswalk": lambda: go_to(page, "Crosswalk"),
        "find a label": lambda: page.get_by_label("Find in shop").fill("item 777"),
        "choose a cell": lambda: page.locator(".heat td[tabindex]").first.click(),
        "store a rule": lambda: press(page, "No label"),
        "undo it": lambda: press(page, "Undo the rule"),
        **{
            f"open {view}": lambda view=view: go_to(page, view)
            for view in ("Axes", "Data", "Verdict", "Review", "Manage")
        },
    }


def measure(site, pictures):
    server = site.serve("--no-worker")
    with chromium() as browser, tab(browser, f"{server.url}/") as page:
        print(f"Chromium {browser.version}, on {len(os.sched_getaffinity(0))} cores")
        for name, step in steps(page).items():
            start = time.perf_counter()
            step()
            settled(page).evaluate(PAINTED)
            print(f"{time.perf_counter() - start:6.2f} s  {name}", flush=True)
            if pictures:
                page.screenshot(path=pictures / f"{name}.png")


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--pictures", type=Path, help="a folder for a screenshot of each step")
    pictures = parser.parse_args().pictures
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
        make_space(site)
        measure(site, pictures)


if __name__ == "__main__":
    main()
