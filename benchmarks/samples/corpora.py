"""Public photographs and sounds, each with a fine and a coarse label."""

import zipfile

import pandas as pd

from benchmarks.places import data_folder


def unpacked(name, scratch, seed=0):
    """Its rows in a random order, with whole paths in `file`."""
    zipfile.ZipFile(data_folder() / "truth" / f"{name}.zip").extractall(scratch / name)
    rows = pd.read_csv(scratch / name / "tidy.csv").sample(frac=1, random_state=seed)
    return rows.assign(file=[str(scratch / name / file) for file in rows.file])


def project(modality, fine, coarse):
    datasets = [
        {"name": name, "data": rows[["file", name]], "labels": {"kind": name}}
        for name, rows in (("fine", fine), ("coarse", coarse))
    ]
    return {"modality": modality, "datasets": datasets}
