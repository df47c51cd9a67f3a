"""python -m benchmarks.explorer [--rounds N]"""

import argparse
import os
import statistics
import tempfile
from pathlib import Path

import numpy as np
import yaml

from benchmarks.service.target import Target
from tests.service.harness import Site
from tests.web.browsing import chromium, tab

LABELS, AXES, WIDTH = 25, 16, 32  # of each taxonomy, of the space, of a vector
FITTED, REGISTERED = 2_000, 98_000
# From the start of navigation to the frame after the one that drew every sample and name.
DRAWN = """() => new Promise((resolve) => {
  const check = () => document.querySelector(".chart[aria-busy=false]")
    ? requestAnimationFrame(() => resolve(performance.now() / 1000))
    : requestAnimationFrame(check);
  check();
})"""


def make_space(site):
    """Fifty labels in two taxonomies. Most rows are registered, which spares a long fit."""
    random = np.random.default_rng(0)
    centres = random.normal(size=(LABELS, WIDTH))
    for name, rows in (("fitted", FITTED), ("registered", REGISTERED)):
        codes = random.integers(LABELS, size=rows)
        vectors = centres[codes] + random.normal(size=(rows, WIDTH))
        np.savez(site.folder / name, vector=vectors, label=np.char.add(name, codes.astype(str)))
    dataset = {"name": "fitted", "path": "fitted.npz", "labels": {"kind": "label"}}
    project = {"name": "large", "modality": "vector", "attributes": {"kind": {"axes": AXES}}}
    (site.folder / "large.yaml").write_text(yaml.safe_dump(project | {"datasets": [dataset]}))
    site.cli("fit", site.folder / "large.yaml")
    examples = site.folder / "registered.npz"
    site.cli("taxonomy", "add", "large", "registered", examples, "--label", "kind=label")


def open_once(site, browser):
    """On a server that has just started, in a tab with an empty cache."""
    server = site.serve("--no-worker")
    with tab(browser, f"{server.url}/") as page:
        seconds = page.evaluate(DRAWN)
        assert page.inner_text(".status").startswith("100,000 of 100,000 samples")
    server.stop()
    return seconds


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
        make_space(site)
        with chromium() as browser:
            times = [open_once(site, browser) for _ in range(rounds)]
            print(f"Chromium {browser.version}, on {len(os.sched_getaffinity(0))} cores")
    print("Seconds:", *(f"{each:.2f}" for each in times))
    target = Target("median seconds to open 100,000 samples", statistics.median(times), below=3)
    print(target)
    raise SystemExit(not target.met)


if __name__ == "__main__":
    main()
