"""The README's example: two dealers' diamonds, in price bands that disagree."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import labelspace
from benchmarks.places import ROOT, data_folder, markdown

ROWS = 1500
BANDS = {
    "shop": ([1000, 5000], ["budget", "standard", "luxury"]),
    "auction": ([700, 2000, 4000, 9000], ["E", "D", "C", "B", "A"]),
}


def banded(prices, name):
    return np.take(BANDS[name][1], np.digitize(prices, BANDS[name][0]))


def measure(scratch):
    diamonds = pd.read_csv(data_folder() / "truth" / "diamonds.csv").sample(frac=1, random_state=0)
    parts, datasets = {"shop": diamonds[:ROWS], "auction": diamonds[ROWS:][:ROWS]}, []
    for name, rows in parts.items():
        data = rows[["carat", "cut", "color", "clarity"]].assign(band=banded(rows.truth, name))
        datasets.append({"name": name, "data": data, "sample": "*", "labels": {"price": "band"}})
    space = labelspace.fit({"modality": "table", "datasets": datasets}, progress=False)
    merged = space.merge(to="auction", abstain_below=0).to_pandas()
    shop, prices = merged[merged.dataset == "shop"], parts["shop"].truth.to_numpy()
    _draw(shop, prices)
    truth = banded(prices, "auction")
    table = pd.crosstab(banded(prices, "shop"), truth)
    said = space.taxonomy("auction").translations[0].score.expected_accuracy
    figures = np.mean(shop.price_label == truth), said, table.max(axis=1).sum() / ROWS
    return markdown(["right", "expected", "best dictionary"], [[f"{each:.3f}" for each in figures]])


def _draw(shop, prices):
    figure = Figure((9, 3.2), layout="constrained")
    before, after = figure.subplots(1, 2, sharey=True)
    own = np.digitize(prices, BANDS["shop"][0])
    before.scatter(own + np.random.default_rng(0).uniform(-0.3, 0.3, ROWS), prices, 4, "#8893a2")
    before.set_xticks(range(3), BANDS["shop"][1])
    before.set(title="The shop's three bands", yscale="log", ylabel="true price in $, never shown")
    for band in BANDS["auction"][1][::-1]:
        given = (shop.price_label == band).to_numpy()
        after.scatter(shop.price_0[given], prices[given], 4, label=band)
    for cut in BANDS["auction"][0]:
        after.axhline(cut, color="#8893a2", linewidth=0.6)
    after.set(title="The same rows, merged into the auction's five", xlabel="price_0")
    after.legend(title="price_label", markerscale=3, loc="center left", bbox_to_anchor=(1, 0.5))
    figure.savefig(ROOT / "docs" / "images" / "diamonds.png", dpi=100)
