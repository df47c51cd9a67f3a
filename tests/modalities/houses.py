"""Sales of houses, whose price depends on a number, a category, a date and a text."""

import numpy as np
import pandas as pd

COLUMNS = ["area", "town", "sold", "note"]


def houses(seed, rows=240):
    """With the price as `truth`, and in bands as `a` and `b`."""
    rng = np.random.default_rng(seed)
    area, days = rng.lognormal(4.5, 0.5, rows).round(1), rng.integers(5000, size=rows)
    town, splendid = rng.choice(["Bath", "York", "Hull"], rows), rng.random(rows) < 0.5
    places = rng.choice(["road", "park", "river", "school", "church", "mill", "green"], (rows, 2))
    notes = [
        f"a {'splendid' if good else 'plain'} house by the {near} and the {far}"
        for good, (near, far) in zip(splendid, places, strict=True)
    ]
    truth = 2 * np.log(area / 90) + (town == "York") + days / 2500 + splendid - 1.8
    return pd.DataFrame(
        {
            "area": np.where(rng.random(rows) < 0.05, np.nan, area),
            "town": town,
            "sold": pd.Timestamp("2010-01-01") + pd.to_timedelta(days, "D"),
            "note": notes,
            "truth": truth,
            "a": np.take(["cheap", "fair", "dear"], np.digitize(truth, [-0.6, 0.6])),
            "b": np.take(["low", "high"], np.digitize(truth, [0])),
        }
    )


def project(a, b, first=COLUMNS, second=COLUMNS):
    datasets = [
        {"name": "a", "data": a, "sample": first, "labels": {"price": "a"}},
        {"name": "b", "data": b, "sample": second, "labels": {"price": "b"}},
    ]
    return {"name": "houses", "modality": "table", "datasets": datasets}
