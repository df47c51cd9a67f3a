"""From `inspect` to a dataset to train on, for boxes and for spans."""

import json
import shutil
from collections import Counter, defaultdict

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given

import labelspace
from labelspace.data.dataset import open_dataset
from labelspace.kinds.classes.placement import fit_layer
from labelspace.kinds.gaussians import Gaussians
from labelspace.labels.coinciding import with_coinciding
from labelspace.labels.hints import Hints
from labelspace.modalities.fingerprints import Region, Whole
from labelspace.space.reference import fingerprints
from labelspace.training.kernel import folds
from labelspace.translation.estimation import translate_pair
from tests.regions.made import COLOURS, LUMPS, NAMES, sentences, spans_of, text_of, write_conll
from tests.seeded import seeded, seeds
from tests.service.harness import Site
from tests.translation.test_matching import WIDTH, as_side, styled


@pytest.fixture(scope="module")
def site(regions):
    with Site(regions) as site:
        yield site


@pytest.fixture(scope="module")
def truth(regions):
    return json.loads((regions / "truth.json").read_text())


def jsonl(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_a_merge_has_a_row_for_each_box_in_input_order(site, truth, tmp_path):
    site.cli("merge", "paint", "--to", "fine", "-o", tmp_path / "rows.parquet")
    rows = pq.read_table(tmp_path / "rows.parquet").to_pylist()
    found = [(r["dataset"], r["document"], r["label_label"], round(r["x"])) for r in rows]
    assert found == [
        (name, picture, colour, x)
        for name, order in (("fine", list), ("lumped", lambda names: [*names][50:] + [*names][:50]))
        for picture in order(truth[name])
        for colour, x, *_ in truth[name][picture]
        if name == "fine" or colour in LUMPS
    ]


def test_a_box_with_no_counterpart_is_marked_and_all_else_passes_through(site, truth, tmp_path):
    from pycocotools.coco import COCO

    done = site.cli("merge", "paint", "--to", "lumped", "--samples", "-o", tmp_path / "out")
    read = COCO(tmp_path / "out/annotations/train.json")
    assert [each["name"] for each in read.cats.values()] == ["warm", "cold"]
    ours = [each for each in read.imgs.values() if each["source_dataset"] == "fine"]
    assert [(each["source_file"], each["camera"]) for each in ours] == [
        (name, "left") for name in truth["fine"]
    ]
    for image, boxes in zip(ours, truth["fine"].values(), strict=True):
        original = site.folder / "fine/images/train2024" / image["source_file"]
        copy = tmp_path / "out/images/train" / image["file_name"]
        assert copy.read_bytes() == original.read_bytes()
        for found, (colour, *box) in zip(read.imgToAnns[image["id"]], boxes, strict=True):
            assert (found["bbox"], found["segmentation"][0][:2]) == (box, box[:2])
            label = None if found["iscrowd"] else read.cats[found["category_id"]]["name"]
            assert label == LUMPS.get(colour)
    green = sum(box[0] == "green" for boxes in truth["fine"].values() for box in boxes)
    assert [(d["documents"], d["ignored"]) for d in done["datasets"]] == [(60, green), (60, 0)]
    assert (
        f"| fine | 60 | {green} | 0 | warm, cold | none |"
        in (tmp_path / "out/README.md").read_text()
    )
    assert len(COCO(tmp_path / "out/annotations/test.json").imgs) == 10

    asked = "merge", "paint", "--to", "lumped", "--samples", "--format"
    said = site.cli(*asked, "yolo", "-o", tmp_path / "yolo")["warnings"]
    assert any(f"{green} regions got no label, and yolo cannot mark" in each for each in said)
    assert open_dataset(tmp_path / "yolo").count() == done["written"] - green
    site.cli(*asked, "voc", "-o", tmp_path / "voc")
    written = "".join(path.read_text() for path in (tmp_path / "voc/Annotations").iterdir())
    assert written.count("<difficult>1<") == green


def test_a_class_that_a_dataset_never_annotated_is_named_everywhere(site, tmp_path):
    verdict = site.cli("space", "show", "paint")["manifest"]["verdict"]
    assert verdict["grade"] == "weak"
    assert any("lumped does not annotate 'green'" in each for each in verdict["reasons"])
    site.cli("merge", "paint", "--to", "fine", "--samples", "-o", tmp_path / "out")
    fine, lumped = json.loads((tmp_path / "out/manifest.json").read_text())["datasets"]
    assert (fine["annotates"], fine["unannotated"]) == ([*COLOURS], [])
    assert (lumped["annotates"], lumped["unannotated"]) == ([*LUMPS], ["green"])
    assert "| red, orange, blue | green |" in (tmp_path / "out/README.md").read_text()
    splits = {path.stem for path in (tmp_path / "out/annotations").iterdir()}
    assert splits == {"train", "guessed"}  # a score on the unmarked green would mislead


def test_rules_and_the_union_apply_to_boxes(site, tmp_path):
    rules = [{"taxonomy": "fine", "label": "green", "rename": "cold"}]
    (tmp_path / "rules.yaml").write_text(json.dumps({"rules": rules}))
    asked = "merge", "paint", "--samples", "-o"
    done = site.cli(*asked, tmp_path / "a", "--to", "lumped", "--rules", tmp_path / "rules.yaml")
    assert done["datasets"][0]["ignored"] == 0
    done = site.cli(*asked, tmp_path / "b", "--union")
    assert [len(each["annotates"]) for each in done["datasets"]] == [4, 3]


def test_missing_spans_are_proposed_only_on_request_and_marked(site, tmp_path):
    asked = "merge", "names", "--to", "kinds", "--samples", "-o"
    site.cli(*asked, tmp_path / "plain")
    done = site.cli(*asked, tmp_path / "more", "--propose")
    plain, more = (jsonl(tmp_path / name / "train.jsonl") for name in ("plain", "more"))
    assert [row["mood"] for row in plain[:150]] == ["calm"] * 150 and more[:150] == plain[:150]
    drinks = 0
    for pieces, before, after in zip(sentences(150, 1), plain[150:], more[150:], strict=True):
        true = [(each["start"], each["end"], each["label"]) for each in spans_of(pieces)]
        found = [(s["start"], s["end"], s["label"], "proposed" in s) for s in after["spans"]]
        assert found == [(*span, span[2] == "drink") for span in true]
        assert before["spans"] == [span for span in after["spans"] if "proposed" not in span]
        drinks += len(after["spans"]) - len(before["spans"])
    assert done["datasets"][1]["proposed"] == drinks > 0
    site.cli(*asked, tmp_path / "conll", "--propose", "--format", "conll")
    lines = Counter((tmp_path / "conll/train.conll").read_text().splitlines())
    assert sum(lines[f"{word}\tX\tproposed\tB-drink"] for word in NAMES["drink"]) == drinks
    assert {line.count("\t") for line in lines if line} == {3}


def test_a_document_stays_in_one_split(site, tmp_path):
    site.cli("merge", "names", "--to", "tags", "--split", "60,20,20", "-o", tmp_path / "a.parquet")
    splits = defaultdict(set)
    for row in pq.read_table(tmp_path / "a.parquet").to_pylist():
        splits[row["document"]].add(row["split"])
    dealt = Counter(map(tuple, splits.values()))
    assert dealt.keys() == {("train",), ("dev",), ("test",)}
    assert dealt["test",] == pytest.approx(0.2 * dealt.total(), abs=4)


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ("paint --to fine --samples --format conll", "conll cannot hold boxes. Choose coco or"),
        ("paint --to fine --samples --propose", "Only spans can be proposed"),
        ("names --samples", "needs one set of classes. Give `to` or `union`"),
        ("names --to tags --format conll", "with its `samples`"),
    ],
)
def test_what_cannot_be_written_is_refused_with_its_remedy(site, tmp_path, asked, said):
    output = tmp_path / ("out" if "--samples" in asked else "out.csv")
    assert said in " ".join(site.refusal("merge", *asked.split(), "-o", output).split())
    assert not output.exists()


def test_folds_and_leaks_go_by_document_and_shared_spans_teach(
    regions, tmp_path, monkeypatch, region_backbones
):
    """Both datasets tag the same sentences, of which a third holds ten out for testing."""
    every, dealt, seen = sentences(150, 0), folds._dealt, []

    def watched(rows, rng):
        for trained, held in dealt(rows, rng):
            seen.append(
                [set((rows.prints[own] >> np.uint64(24)).tolist()) for own in (trained, held)]
            )
            yield trained, held

    monkeypatch.setattr(folds, "_dealt", watched)
    write_conll(tmp_path / "train.conll", every[10:])
    write_conll(tmp_path / "test.conll", every[:10])
    paths = {"kinds": regions / "kinds.jsonl", "tags": tmp_path}
    datasets = [{"name": n, "path": path, "labels": {"y": "label"}} for n, path in paths.items()]
    with pytest.warns(UserWarning):
        project = {
            "modality": "spans",
            "backbone": str(region_backbones / "bert"),
            "datasets": datasets,
        }
        space = labelspace.fit(project, progress=False)
        space.merge(tmp_path / "out", to="tags", samples=True, format="jsonl")
    assert seen and all(held and not trained & held for trained, held in seen)
    assert space.manifest.datasets[0].rows["leaked"] == 18
    texts = {row["text"] for row in jsonl(tmp_path / "out/train.jsonl")}
    assert texts == set(map(text_of, every[10:]))  # the one with no span leaks too
    assert space.crosswalk("kinds", "tags").attributes["y"]["man"].relations == {"PER": "narrower"}

    long = " ".join(["we saw"] * 40) + " oslo and ada " + " ".join(["so"] * 40)
    found = space.project({"text": long, "regions": [[280, 284], [289, 292]]}, taxonomy="tags")
    assert found.labels == {"y": ["LOC", "PER"]}  # far past the backbone's 32 tokens
    assert space.project("we saw [[new york]] too", taxonomy="tags").labels == {"y": ["LOC"]}


def test_unmarked_lookalikes_show_that_the_nearest_label_is_no_counterpart():
    """The second dataset has things like the first's label 2, which lies near its own 1."""
    rng = np.random.default_rng(0)
    meanings = rng.normal(size=(3, WIDTH))
    meanings[2] = 0.8 * meanings[1] + 0.6 * meanings[2]
    sides = [
        as_side(n, *styled(rng, own, 60, 0.3)) for n, own in (("a", meanings), ("b", meanings[:2]))
    ]
    layers = [Gaussians(fit_layer(side.targets, side.samples.points)) for side in sides]

    def missing(marked_as):
        seen = {("0", "0"): 90, ("1", "1"): 80, ("1", ""): 20, ("2", marked_as): 100}
        hints = Hints(use_names=False, sightings={("a", "a", "b"): seen})
        return [each.missing for each in translate_pair(sides, layers, hints)[0].labels.values()]

    assert np.round(missing("")).tolist() == [0, 0, 1]
    assert np.round(missing("1")).tolist() == [0, 0, 0]


@seeded
@given(seeds)
def test_boxes_that_two_people_drew_around_one_object_are_one_row(seed):
    rng, wholes = np.random.default_rng(seed), [Whole(b"one"), Whole(b"other")]
    drawn = np.array([[at / 5, 0.2, at / 5 + 0.15, 0.6] for at in range(5)])
    order = rng.permutation(5)
    again = drawn[order] + rng.uniform(-0.008, 0.008, (5, 4))
    extents = np.vstack([drawn, again, again[:1] + 0.08, drawn])
    owners, source = [0] * 11 + [1] * 5, np.repeat([0, 1], [5, 11])
    prints = fingerprints(
        [Region(wholes[o], tuple(e)) for o, e in zip(owners, extents, strict=True)]
    )
    alike = with_coinciding(prints, source, extents)
    assert len(set(prints.tolist())) == 16
    assert alike.tolist() == [*prints[:5], *prints[order], *prints[10:]]


def test_the_service_projects_a_document_and_relabels_and_merges_regions(site, truth, tmp_path):
    server = site.serve(chunk_rows=40)
    client, boxes = labelspace.connect(server.url), truth["fine"]["1.png"]
    picture = {
        "image": site.folder / "fine/images/train2024/1.png",
        "regions": [b[1:] for b in boxes],
    }
    found = client.space("paint").project(picture, taxonomy="fine")
    assert found.labels == {"label": [box[0] for box in boxes]}
    body = {"spans": [{"text": "ada liked tea", "regions": [[0, 3], [10, 13]]}]}
    results = server.post("/v1/spaces/names/project?taxonomy=kinds", json=body).json()["results"]
    assert [each["labels"]["label"] for each in results] == ["woman", "drink"]
    body["spans"][0]["regions"][1] = [10, 99]
    refused = server.post("/v1/spaces/names/project", json=body)
    assert (refused.status_code, refused.json()["index"]) == (422, 1)
    path = {"boxes": [{"image": str(picture["image"]), "regions": [[1, 1, 5, 5]]}]}
    assert server.post("/v1/spaces/paint/project", json=path).status_code == 422

    coco = site.folder / "fine/annotations/instances_train2024.json"
    rows = client.space("paint").relabel(coco, to="fine").table
    assert rows["label_label"].to_pylist() == [b[0] for own in truth["fine"].values() for b in own]
    with pytest.warns(UserWarning, match="conll cannot mark them"):
        client.space("names").merge(tmp_path / "out", to="tags", samples=True, format="conll")
    assert open_dataset(tmp_path / "out").count() == sum(
        span["label"] != "drink" for s in (0, 1) for e in sentences(150, s) for span in spans_of(e)
    )


def test_added_sentences_are_counted_when_two_fits_are_compared(site, tmp_path):
    with Site(tmp_path) as own:
        shutil.copytree(site.home, own.home)
        write_conll(tmp_path / "more.conll", more := sentences(10, 5))
        own.cli("dataset", "append", "tags", tmp_path / "more.conll")
        own.cli("space", "refit", "names")
        rows = own.cli("space", "compare", "names@1", "names@2")["rows"]
    added = sum(span["label"] != "drink" for pieces in more for span in spans_of(pieces))
    assert [(each["dataset"], each["added"]) for each in rows] == [("kinds", 0), ("tags", added)]


def test_a_review_shows_a_span_in_its_text_and_its_answers_stand(site, tmp_path):
    import pandas as pd

    site.cli("review", "names", "--to", "kinds", "--rows", 20, "-o", sheet := tmp_path / "r.csv")
    rows = pd.read_csv(sheet)
    kinds = {name: kind for kind, names in NAMES.items() for name in names}
    rows["answer"] = rows["sample"].str.extract("⟦(.*)⟧")[0].map(kinds)
    rows.to_csv(sheet, index=False)
    site.cli("review", "names", "--to", "kinds", "--apply", sheet)
    done = site.cli("merge", "names", "--to", "kinds", "-o", tmp_path / "a.csv")
    assert done["datasets"][1]["decided_by"]["label"]["review"] == 20
