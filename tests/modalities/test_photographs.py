"""With no setting, held-out rows choose between the built-in encoder and a pretrained one."""

import datasets
import numpy as np
import pytest
import torch
import transformers as hf

import labelspace
from labelspace.config.reader_options import ReaderOptions
from labelspace.data.dataset import open_dataset
from labelspace.modalities.image import Images
from labelspace.progress import silent
from labelspace.synthetic.sprites import SIDE
from labelspace.training.backbones.trial import Outcome, try_backbone

ROWS = 60
KINDS = np.arange(ROWS) % 2


def _grain(seed):
    """Harsh or soft stripes, which average away, on patches of random colours."""
    patches = np.random.default_rng(seed).integers(110, 146, (ROWS, 64, 8, 3)).repeat(8, axis=2)
    stripes = np.where(KINDS, 5, 100)[:, None, None, None] * (-1) ** np.arange(64)[:, None]
    return (patches + stripes).astype(np.uint8)


def _tried(images, folder):
    options = ReaderOptions(labels={"kind": "label"})
    dataset = open_dataset({"image": images, "label": KINDS}, options)
    return try_backbone(Images(), {"own": dataset}, folder, silent)


@pytest.fixture
def no_model(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))


def test_a_backbone_that_sees_more_is_kept_and_its_images_are_shown_and_merged(
    tmp_path, monkeypatch
):
    torch.manual_seed(0)
    config = hf.ResNetConfig(embedding_size=8, hidden_sizes=[8], depths=[1], layer_type="basic")
    hf.ResNetModel(config).save_pretrained(tmp_path)
    hf.ConvNextImageProcessor(size={"shortest_edge": 32}).save_pretrained(tmp_path)
    monkeypatch.setattr(Images, "trial_backbone", str(tmp_path))
    data = {"image": _grain(0), "label": np.take(["harsh", "soft"], KINDS)}
    dataset = {"name": "grain", "data": data, "labels": {"kind": "label"}}
    space = labelspace.fit({"modality": "image", "datasets": [dataset]}, progress=False)
    assert space.manifest.inputs.backbone.side == 112
    assert space.project(_grain(1), taxonomy="grain").labels["kind"] == list(data["label"])
    space.save(tmp_path / "saved")
    saved = labelspace.load(tmp_path / "saved")
    harsh, soft = (np.std(saved.decode({"kind": label})) for label in ("harsh", "soft"))
    assert harsh > 50 and soft < 20
    space.merge(tmp_path / "merged", to="grain", samples=True)
    options = {"data_dir": str(tmp_path / "merged"), "cache_dir": tmp_path / "cache"}
    merged = datasets.load_dataset("imagefolder", **options)["train"]
    assert merged.features["label"].int2str(list(merged["label"])) == list(data["label"])
    assert np.array_equal([np.asarray(row["image"]) for row in merged], data["image"])
    saved.report(tmp_path / "report.html")
    assert "The nearest fitted images" in (tmp_path / "report.html").read_text()


def test_drawings_and_images_that_their_pixels_explain_need_no_model(no_model, tmp_path):
    drawings = np.zeros((ROWS, SIDE, SIDE), np.uint8)
    for drawing, at in zip(drawings, range(ROWS), strict=True):
        drawing[at // 2 : at // 2 + 20, 10:30] = 255
    lit = _grain(0) // 2 + (100 * KINDS[:, None, None, None]).astype(np.uint8)
    assert _tried(drawings, tmp_path) == _tried(lit, tmp_path) == Outcome()


def test_with_no_network_photographs_keep_the_built_in_encoder_and_say_so(no_model, tmp_path):
    outcome = _tried(_grain(0), tmp_path)
    assert outcome.backbone is None
    assert "facebook/dinov2-small" in outcome.warnings[0] and "a folder" in outcome.warnings[0]
