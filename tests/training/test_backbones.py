"""The real default text backbone, and tiny untrained ones for tuning and for images."""

import itertools

import numpy as np
import pytest
import torch
import transformers

import labelspace
from labelspace.space.runtime.preparation import Preparer
from labelspace.training.backbones import DEFAULT_TEXT_BACKBONE, locate, rounding_trial
from tests.service.harness import Site

pytestmark = pytest.mark.filterwarnings("ignore:weak")
GOOD = ["wonderful", "delightful", "superb", "lovely", "excellent", "great"]
BAD = ["dreadful", "awful", "horrible", "terrible", "miserable", "disgusting"]
THINGS = ["film", "meal", "trip", "book", "day", "show", "room", "song", "game", "talk"]


def texts(**changes):
    pairs = list(itertools.product(GOOD + BAD, THINGS))
    data = {
        "text": [f"The {thing} was {word}." for word, thing in pairs],
        "label": ["up" if word in GOOD else "down" for word, _ in pairs],
    }
    dataset = {"name": "moods", "data": data, "sample": "text", "labels": {"mood": "label"}}
    return {"modality": "text", "datasets": [dataset], **changes}


def embeddings(space, samples):
    return Preparer(space.manifest.inputs, space.folder)(samples).values


def test_the_default_backbone_matches_transformers_and_generalises():
    space = labelspace.fit(texts(quantise_backbone=False))
    unseen = ["What a fantastic evening we had!", "I hated it.", "bad " * 3000]
    assert space.project(unseen[:2], taxonomy="moods").labels["mood"] == ["up", "down"]
    source = locate(DEFAULT_TEXT_BACKBONE)
    tokens = transformers.AutoTokenizer.from_pretrained(source)(
        unseen, padding=True, truncation=True, max_length=256, return_tensors="pt"
    )
    with torch.no_grad():
        model = transformers.AutoModel.from_pretrained(source)
        *inner, last = model(**tokens, output_hidden_states=True).hidden_states
    summed = [(each * tokens["attention_mask"][..., None]).sum(1) for each in (last, sum(inner))]
    expected = torch.cat([each / each.norm(dim=1, keepdim=True) for each in summed], 1) / 2**0.5
    np.testing.assert_allclose(embeddings(space, unseen), expected, atol=1e-4)
    assert space._space.encode(unseen).truncated == 1


@pytest.fixture(scope="module")
def rounded():
    return labelspace.fit(texts())


@pytest.fixture(scope="module")
def varied():
    rng = np.random.default_rng(0)
    words = [*GOOD, *BAD, *THINGS, "the", "was", "not", "!", "?", "I", "think", "42"]
    return [" ".join(rng.choice(words, rng.integers(1, 14))) for _ in range(60)] * 2


def test_the_rounded_backbone_stays_within_its_stated_cosine(rounded, varied):
    exact = labelspace.fit(texts(quantise_backbone=False))
    assert rounded.manifest.inputs.backbone.quantised
    assert not exact.manifest.inputs.backbone.quantised
    cosines = (embeddings(rounded, varied) * embeddings(exact, varied)).sum(axis=1)
    assert cosines.min() > 0.99 and 0.998 < cosines.mean() < 0.99999
    unseen = ["What a fantastic evening we had!", "I hated it."]
    assert rounded.project(unseen, taxonomy="moods").labels["mood"] == ["up", "down"]


def test_a_rounded_embedding_does_not_depend_on_its_neighbours(rounded, varied):
    prepare = Preparer(rounded.manifest.inputs, rounded.folder, threads=1)
    alone = np.concatenate([prepare([text]).values for text in varied])
    np.testing.assert_allclose(embeddings(rounded, varied), alone, atol=1e-6)


def test_rounding_is_turned_down_where_the_rows_disagree(monkeypatch):
    monkeypatch.setattr(rounding_trial, "_LEAST_COSINE", 0.99999)
    space = labelspace.fit(texts())
    assert not space.manifest.inputs.backbone.quantised
    assert b"MatMulIntegerToFloat" not in (space.folder / "backbone.onnx").read_bytes()


def test_a_tuned_backbone_is_exported_with_what_it_learnt(tmp_path):
    torch.manual_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(locate(DEFAULT_TEXT_BACKBONE))
    sizes = {
        "hidden_size": 32,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "intermediate_size": 32,
    }
    model = transformers.BertModel(transformers.BertConfig(**sizes)).eval()
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    space = labelspace.fit(texts(backbone=str(tmp_path), tune_backbone=True))
    text = ["The film was superb."]
    with torch.no_grad():
        before = model(**tokenizer(text, return_tensors="pt")).last_hidden_state.sum(dim=1)[0]
    assert space.manifest.inputs.backbone.tuned
    after = 2**0.5 * embeddings(space, text)[0, :32]
    assert 1e-3 < np.abs(after - (before / before.norm()).numpy()).max() < 0.5
    assert space.project(text, taxonomy="moods").labels["mood"] == ["up"]


def test_an_image_backbone_takes_pictures_of_any_shape(tmp_path):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 28}
    transformers.Dinov2Model(transformers.Dinov2Config(**sizes)).save_pretrained(tmp_path)
    (tmp_path / "preprocessor_config.json").write_text('{"crop_size": {"height": 28, "width": 28}}')
    rng = np.random.default_rng(0)
    pixels = rng.integers(0, 100, (80, 40, 60, 3), np.uint8)
    pixels[:40, ..., 0] += 150
    data = {"image": pixels, "label": ["red"] * 40 + ["dark"] * 40}
    dataset = {"name": "tints", "data": data, "sample": "image", "labels": {"tint": "label"}}
    space = labelspace.fit({"modality": "image", "backbone": str(tmp_path), "datasets": [dataset]})
    unseen = [pixels[0, :20], pixels[-1, :, :25]]
    assert space.project(unseen, taxonomy="tints").labels["tint"] == ["red", "dark"]

    # It keeps small copies of the fitted pictures, which only a backup takes along.
    space.export(tmp_path / "backup", whole=True), space.export(tmp_path / "shared")
    assert labelspace.load(tmp_path / "backup").decode({"tint": "red"}).getpixel((9, 9))[0] > 140
    assert not (tmp_path / "shared/gallery.safetensors").exists()
    with Site(tmp_path) as site:
        site.cli("space", "import", tmp_path / "shared")
    shared = labelspace.load(tmp_path / "shared")
    assert shared.project(unseen, taxonomy="tints").labels["tint"] == ["red", "dark"]
    shared.report(tmp_path / "report.html")


def test_a_folder_that_holds_no_model_is_named(tmp_path):
    with pytest.raises(labelspace.InputError, match="Cannot load a backbone from"):
        labelspace.fit(texts(backbone=str(tmp_path)))


@pytest.mark.filterwarnings("ignore:The space can")
def test_a_registered_taxonomy_keeps_distinctions_that_the_axes_lack(tmp_path):
    space = labelspace.fit(texts())
    things = ["film", "meal", "trip"]
    data = {
        "text": [f"The {thing} was {word}." for word in GOOD + BAD for thing in things],
        "label": things * len(GOOD + BAD),
    }
    space.register("things", data, sample="text", labels={"mood": "label"})
    space.save(tmp_path / "saved")
    loaded = labelspace.load(tmp_path / "saved")
    unseen = [
        f"What {word} {t}." for word in ("a fine", "a poor") for t in ("movie", "dinner", "journey")
    ]
    assert loaded.axes == {"mood": 1}
    labels = loaded.taxonomy("things").layer("mood").labels
    assert {(each.count, each.frequency) for each in labels} == {(len(GOOD + BAD), None)}
    assert loaded.project(unseen, taxonomy="things").labels["mood"] == things * 2
    with pytest.warns(UserWarning, match="rejected"):
        rows = loaded.relabel(["", *unseen * 20], to="things").table
    projected = loaded.project(unseen, taxonomy="things").probabilities["mood"]["meal"]
    relabelled = [each["meal"] for each in rows["mood_probabilities"].to_pylist()]
    np.testing.assert_allclose(relabelled[:6], projected, atol=1e-4)
