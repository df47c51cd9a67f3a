"""Stored datasets from the command line: using, extending, replacing and exporting them."""

import zipfile

from PIL import Image

from tests import sensors
from tests.sensors import FLAGS, ROWS, merged


def test_a_stored_dataset_stands_for_a_path(gauged, gauges):
    key = gauged.cli("dataset", "add", gauges / "halves.csv", "--name", "hlaves")["id"]
    assert gauged.cli("dataset", "rename", "hlaves", "mine")["id"] == key
    expected = sensors.measured(sensors.HALVES, 3, 60).label.value_counts().to_dict()
    assert gauged.cli("dataset", "inspect", "mine", *FLAGS)["labels"] == {"level": expected}
    outputs = []
    for path in ("mine", key, gauges / "halves.csv"):
        gauged.cli("relabel", "gauges", path, "--to", "thirds", "-o", gauged.folder / "out.csv")
        outputs.append((gauged.folder / "out.csv").read_text())
    assert len(set(outputs)) == 1
    gauged.cli("taxonomy", "add", "gauges", "halves", "mine", *FLAGS)
    assert len(merged(gauged)) == 2 * ROWS + 60
    (project := gauged.folder / "p.yaml").write_text(
        "{name: own, modality: vector, datasets: "
        "[{name: d, dataset: mine, sample: [a, b, c, d], labels: {level: label}}]}"
    )
    assert sum(gauged.cli("fit", project)["datasets"][0]["rows"].values()) == 60
    assert gauged.cli("dataset", "list")["total"] == 3
    assert "mien" in gauged.refusal("relabel", "gauges", "mien", "-o", gauged.folder / "out.csv")


def test_added_rows_and_labels_join_the_next_fit_alone(gauged):
    before = merged(gauged)
    beyond = sensors.measured(["beyond"], 7, 40)
    beyond[sensors.SAMPLE] = beyond[sensors.SAMPLE] / 3 + [1, 2, -1, 3]
    beyond[:20].to_csv(gauged.folder / "first.csv", index=False, sep=";")
    beyond[20:].to_parquet(gauged.folder / "second.parquet")
    beyond.drop(columns="label").to_csv(gauged.folder / "bare.csv", index=False)
    assert "'label'" in gauged.refusal("dataset", "append", "thirds", gauged.folder / "bare.csv")
    old = gauged.cli("dataset", "show", "thirds")["id"]
    gauged.cli("dataset", "append", "thirds", gauged.folder / "first.csv")
    new = gauged.cli("dataset", "append", "thirds", gauged.folder / "second.parquet")
    assert (new["rows"], gauged.cli("dataset", "show", old)["replaced_by"]) == (190, new["id"])
    assert "replaced" in gauged.refusal("dataset", "append", old, gauged.folder / "first.csv")
    other = sensors.table(gauged.folder / "other.csv", sensors.FIFTHS, 8, 100)
    gauged.cli("dataset", "replace", "fifths", other)
    assert merged(gauged) == before

    gauged.cli("space", "refit", "gauges")
    rows = merged(gauged, "gauges@2")
    assert [row["level_label"] for row in rows[ROWS:190]] == ["beyond"] * 40
    assert len({(row["dataset"], row["id"]) for row in rows}) == len(rows) == 290
    compared = gauged.cli("space", "compare", "gauges@1", "gauges@2")
    assert (compared["labels"][0]["added"], compared["rows"][0]["new"]) == (["beyond"], 40)


def test_an_export_holds_every_image_even_of_added_rows(gauged):
    def listing(name, shades):
        (folder := gauged.folder / name / "tables").mkdir(parents=True)
        for number, shade in enumerate(shades):
            Image.new("L", (4, 4), shade).save(folder.parent / f"{number}.png")
        rows = [f"../{number}.png,=shade {shade}" for number, shade in enumerate(shades)]
        (folder / "t.csv").write_text("\n".join(["file,label", *rows, "gone.png,x"]))
        return folder / "t.csv"

    gauged.cli("dataset", "add", listing("old", [10, 20, 30]), "--name", "greys")
    gauged.cli("dataset", "append", "greys", listing("new", [40, 50]))
    done = gauged.cli("dataset", "export", "greys", "-o", output := gauged.folder / "greys.zip")
    assert (done["written"], done["rejected"]) == (5, 2)
    with zipfile.ZipFile(output) as archive:
        rows = sensors.read_rows(archive.read("rows.csv").decode())
        shades = [Image.open(archive.open(row["file"])).getpixel((0, 0)) for row in rows]
        assert "gone.png" in archive.read("rejected.log").decode()
    assert shades == [10, 20, 30, 40, 50]
    assert [row["label"] for row in rows] == [f"'=shade {shade}" for shade in shades]

    gauged.cli("dataset", "export", "greys", "-o", output, "--format", "parquet")
    found = gauged.cli("inspect", output, "--label", "label")
    assert (found["modality"], found["rows"], found["rejected"]) == ("image", 5, 0)
    with zipfile.ZipFile(mine := gauged.folder / "mine.zip", "w") as archive:
        archive.writestr("rows.csv", "a\n1\n")
    assert "not an exported dataset" in gauged.refusal("dataset", "export", "greys", "-o", mine)


def test_inspect_takes_stored_datasets_beside_files(gauged, gauges, sprites):
    key = gauged.cli("dataset", "add", gauges / "halves.csv", "--name", "mine")["id"]
    expected = sensors.measured(sensors.HALVES, 3, 60).label.value_counts().to_dict()
    assert gauged.cli("inspect", "mine", *FLAGS)["labels"] == {"level": expected}
    project = gauged.folder / "both.yaml"
    gauged.cli("inspect", key, gauges / "fifths.csv", *FLAGS, "-o", project)
    assert gauged.cli("fit", project)["taxonomies"] == ["mine", "fifths"]
    gauged.cli("dataset", "add", sprites.archive("squares", 20), "--name", "squares")
    gauged.cli("inspect", "squares", "--contact-sheet", sheet := gauged.folder / "a.png")
    gauged.cli(
        "inspect", sprites.archive("squares", 20), "--contact-sheet", gauged.folder / "b.png"
    )
    assert sheet.read_bytes() == (gauged.folder / "b.png").read_bytes()
    assert "mien" in gauged.refusal("inspect", "mien", home=gauged.folder / "none")
    assert not (gauged.folder / "none").exists()
