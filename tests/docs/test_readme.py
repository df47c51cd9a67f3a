"""The README's commands, on two small tables and a small demo."""

import csv
import io
import json
import subprocess
from collections import Counter
from pathlib import Path

from tests.docs.pages import ROOT, Reader
from tests.web.moods import CROSS, GLAD, PLAIN, texts, write_table


def adapt(command):
    """`make demo` is `labelspace demo` after an install, and `make test` is this very run."""
    if command.startswith("make "):
        subprocess.run([*command.split(), "--dry-run"], cwd=ROOT, check=True, capture_output=True)
        return None
    return f"{command} --count 150" if command == "labelspace demo" else command


def test_the_readme_merges_two_tables_and_makes_its_three_calls(site):
    moods = {"joy": GLAD, "anger": CROSS, "neutral": PLAIN}
    first = [(text, name) for name, mood in moods.items() for text in texts(mood)]
    signs = {"positive": GLAD, "negative": CROSS}
    second = [(f"Well. {text}", name) for name, mood in signs.items() for text in texts(mood)]
    write_table(Path("first.csv"), ["text", "emotion"], first)
    write_table(Path("second.csv"), ["comment", "sentiment"], second)

    reader = Reader(site, adapt)
    reader.follow("README.md")

    merged = list(csv.DictReader(io.StringIO(Path("merged.csv").read_text("utf-8-sig"))))
    assert [row["sample"] for row in merged] == [text for text, _ in first + second]
    translated = Counter((row["emotion_original"], row["emotion_label"]) for row in merged)
    assert min(translated['["positive"]', "joy"], translated['["negative"]', "anger"]) > 40

    (projected,) = json.loads(reader.output("/project?"))["results"]
    assert "right" in projected["labels"]["x"]  # it was decoded at x = 1.2
    assert json.loads(reader.output("/taxonomies"))["name"] == "sides"
    result = reader.server.result(json.loads(reader.output("/relabellings"))["id"])
    (row,) = csv.DictReader(io.StringIO(result.text))
    assert json.loads(row["x_probabilities"])["rest"] > 0.5
