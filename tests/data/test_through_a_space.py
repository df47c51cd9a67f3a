"""What the intake promises of awkward rows holds to the end of fit, relabel and merge."""

import csv
import json
import random
from contextlib import ExitStack, closing

import pyarrow.parquet as pq
import pytest

from tests.service.harness import PostgreSQL, Site

WORDS = {"=glad": ["good", "fine"], "<b>a/b</b>": ["bad", "poor"], "\U0001f610": ["so", "okay"]}
LABELS = list(WORDS)
FILLER = ["it", "is", "was", "a", "day", "film", "the", "very"]
AWKWARD = ["None", "a\u2028b", "a\nb", "a\0b", "=1+1", "good " * 20_000]
LABELLED = "--sample", "text", "--taxonomy", "named", "--label", "mood=label"
SIZES = {
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 1,
    "max_position_embeddings": 32,
}


def save(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["id", "text", "label"], *rows])
    return path


def load(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save_backbone(folder):
    """A tiny random encoder, so that nothing is downloaded."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *FILLER]
    words += [word for group in WORDS.values() for word in group]
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(words), **SIZES)).save_pretrained(folder)
    BertTokenizer({word: at for at, word in enumerate(words)}).save_pretrained(folder)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Two datasets with the same ids. One has names; in the other, 3 is a code."""
    folder, rng = tmp_path_factory.mktemp("awkward"), random.Random(0)
    save_backbone(folder / "backbone")
    for name, labels in (("named", LABELS), ("coded", ["3", "1", "2"])):
        kinds = rng.choices(range(3), weights=[83, 9, 8], k=200)
        rows = [
            [
                at,
                " ".join([rng.choice(WORDS[LABELS[kind]]), *rng.choices(FILLER, k=9)]),
                labels[kind],
            ]
            for at, kind in enumerate(kinds)
        ]
        save(
            folder / f"{name}.csv", [*rows, ["007", "a good day", labels[0]], ["", "the film", ""]]
        )
    save(
        folder / "other.csv",
        [[at, f"{WORDS[LABELS[at % 2]][0]} {'it ' * at}", 4 - at % 2] for at in range(20)],
    )
    datasets = [
        {"name": name, "path": f"{name}.csv", "labels": {"mood": "label"}}
        for name in ("named", "coded", "other")
    ]
    project = {"name": "s", "modality": "text", "backbone": "backbone", "datasets": datasets}
    (folder / "p.yaml").write_text(json.dumps(project | {"attributes": {"mood": {"axes": 1}}}))
    with Site(folder) as site:
        site.cli("fit", folder / "p.yaml")
        yield site


def test_a_merge_keeps_equal_ids_and_unlabelled_rows_and_reports_shared_samples(site, tmp_path):
    done = site.cli("merge", "s", "-o", tmp_path / "out.parquet")
    rows = pq.read_table(tmp_path / "out.parquet").to_pylist()
    assert (len(rows), done["rejected"]) == (202 + 202 + 20, 0)
    assert [row["dataset"] for row in rows if row["id"] == "007"] == ["named", "coded"]
    assert [row["mood_source"] for row in rows if row["id"] == ""] == ["sample"] * 2
    assert sum(repeat["samples"] for repeat in done["repeats"]) == 2


def test_one_code_in_two_datasets_is_two_labels(site):
    def place(taxonomy, label):
        reply = site.cli("project", "s", "--taxonomy", taxonomy, "--label", f"mood={label}")
        return reply["results"][0]["coordinates"]["mood"][0]

    good, bad = place("named", LABELS[0]), place("named", LABELS[1])
    assert abs(place("coded", 3) - good) < abs(place("coded", 3) - bad)
    assert abs(place("other", 3) - bad) < abs(place("other", 3) - good)


def test_the_prior_can_be_switched_off_a_dominant_label(site, tmp_path):
    shares = {}
    for prior in ("observed", "uniform"):
        output = tmp_path / f"{prior}.jsonl"
        site.cli(
            "relabel",
            "s",
            site.folder / "other.csv",
            "--to",
            "named",
            "--prior",
            prior,
            "-o",
            output,
        )
        rows = map(json.loads, output.read_text().splitlines())
        shares[prior] = sum(row["mood_probabilities"][LABELS[0]] for row in rows)
    assert shares["uniform"] < shares["observed"]


def test_a_label_that_the_taxonomy_lacks_rejects_its_row_by_name(site, tmp_path):
    path = save(tmp_path / "a.csv", [[1, "fine", " =GLAD"], [2, "fine", "=gald"], [3, "so", ""]])
    done = site.cli("relabel", "s", path, *LABELLED, "--to", "named", "-o", tmp_path / "out.csv")
    assert (done["rows"], done["written"], done["rejected"]) == (3, 2, 1)
    assert load(tmp_path / "out.csv")[0]["mood_label"] == "'=glad"
    (rejected,) = load(tmp_path / "out.csv.rejected.csv")
    assert (rejected["line"], rejected["id"]) == ("3", "2")
    assert "'=gald'" in rejected["reason"] and "Did you mean '=glad'" in rejected["reason"]


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_awkward_texts_survive_on_either_database(site, tmp_path, database):
    rows = [[f"0{at}\0", text, LABELS[at % 3]] for at, text in enumerate(AWKWARD)]
    site.cli("space", "export", "s", "-o", tmp_path / "s.zip")
    with ExitStack() as stack:
        url = database == "postgresql" and stack.enter_context(closing(PostgreSQL())).new_database()
        other = stack.enter_context(Site(tmp_path, url))
        other.cli("space", "import", tmp_path / "s.zip")
        path, output = save(tmp_path / "a.csv", rows), tmp_path / "out.parquet"
        done = other.cli("relabel", "s", path, *LABELLED, "-o", output)
    assert (done["written"], done["truncated"]) == (len(rows), 1)
    written = pq.read_table(output, columns=["id", "text", "label"]).to_pylist()
    assert [list(row.values()) for row in written] == rows
