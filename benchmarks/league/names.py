"""Twenty CLINC intents that are registered by their names alone, beside embedding similarity."""

import warnings

import numpy as np
import pandas as pd

from benchmarks.league import cases
from benchmarks.places import data_folder

INTENTS, ROWS = 20, 40


def measure(seed: int) -> dict[str, float]:
    space = cases.fit(cases.build("clinc-partial-named", seed), seed)
    table = pd.read_csv(data_folder() / "truth/clinc.csv")
    intents = np.random.default_rng(seed).permutation(sorted(set(table.fine)))[:INTENTS]
    rows = table[table.fine.isin(intents)].groupby("fine").sample(ROWS, random_state=seed)
    with warnings.catch_warnings(action="ignore"):
        space.register("names", definitions={"y": intents.tolist()})
    given = space.project(rows.text, taxonomy="names").labels["y"]
    texts = [name.replace("_", " ") for name in intents] + list(rows.text)
    embedded = cases.script("rivals").embed("text", texts)
    nearest = intents[(embedded[INTENTS:] @ embedded[:INTENTS].T).argmax(axis=1)]
    return {"labelspace": np.mean(rows.fine == given), "similarity": np.mean(rows.fine == nearest)}
