"""Every kind of model gives the embedding that its own library gives, or is refused by name."""

import json
import string

import numpy as np
import pytest
import torch
import transformers as hf
from PIL import Image
from safetensors.torch import load_file, save_file
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Pooling, Transformer

import labelspace
from labelspace.errors import InputError
from labelspace.modalities.decoding.images import ImagePreprocessing
from labelspace.modalities.inputs import Inputs
from labelspace.space.runtime.preparation import Preparer
from labelspace.training.backbones import install_backbone
from tests.service.harness import Site

TEXTS = ["I love this film", "I hate this film", "So long, and " + "on and on, " * 20 + "the end."]
SIZES = {
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "initializer_range": 0.5,  # or an untrained model gives nearly the same for any input
}
LETTERS = string.ascii_lowercase + ".,:?"
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *LETTERS, *(f"##{c}" for c in LETTERS)]
SQUARE = {"height": 32, "width": 32}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def text_model(folder, model=None):
    model = model or hf.BertModel(hf.BertConfig(vocab_size=len(WORDS), **SIZES))
    model.save_pretrained(folder)
    hf.BertTokenizer({word: at for at, word in enumerate(WORDS)}).save_pretrained(folder)
    return folder


def embedded(source, samples, **options):
    """As a space that has this backbone embeds them."""
    modality = "text" if isinstance(samples[0], str) else "image"
    (folder := source.with_name("space")).mkdir(exist_ok=True)
    backbone = install_backbone(str(source), modality, folder, **options)
    side = {"height": backbone.side, "width": backbone.side}
    image = backbone.side and ImagePreprocessing(**side, channels=3, resize="crop")
    inputs = Inputs(modality=modality, backbone=backbone, image=image)
    return Preparer(inputs, folder)(samples).values


def assert_alike(ours, theirs):
    theirs = torch.as_tensor(theirs).flatten(1)
    cosines = torch.cosine_similarity(torch.from_numpy(ours[:, : theirs.shape[1]]), theirs)
    assert cosines.min() >= 0.99, cosines


def refusal(source, modality="text"):
    with pytest.raises(InputError) as refused:
        install_backbone(str(source), modality, source.parent)
    assert str(source) in str(refused.value)
    return str(refused.value)


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    """Two models that differ in nothing but their weights. Each is exported only once."""
    torch.manual_seed(0)
    sizes = SIZES | {"hidden_size": 128, "intermediate_size": 128, "initializer_range": 0.05}
    models = (hf.BertModel(hf.BertConfig(vocab_size=len(WORDS), **sizes)) for _ in range(2))
    return [str(text_model(tmp_path_factory.mktemp("twin"), model)) for model in models]


@pytest.mark.parametrize("quantise", [False, True])
def test_weights_that_torch_writes_beside_the_graph_go_with_the_space(
    tmp_path, monkeypatch, twins, quantise
):
    """It does so past 1.5 GB, which is more than a test should write."""
    monkeypatch.setattr("torch.onnx._internal.exporter._onnx_program._LARGE_MODEL_THRESHOLD", 0)
    data = {
        "text": [f"{c}{d} {c}" for c in "az" for d in LETTERS],
        "label": 30 * ["a"] + 30 * ["z"],
    }
    datasets = [{"name": "letters", "data": data, "sample": "text", "labels": {"first": "label"}}]
    digests = set()
    for source in twins:
        project = {"modality": "text", "backbone": source, "quantise_backbone": quantise}
        space = labelspace.fit(project | {"datasets": datasets}, progress=False)
        assert space.manifest.inputs.backbone.quantised == quantise
        assert (space.folder / "backbone.onnx.data").exists()
        digests.add(space.manifest.inputs.backbone.digest)
    assert len(digests) == 2
    space.export(tmp_path / "space.zip")
    with Site(tmp_path) as site:
        site.cli("space", "import", tmp_path / "space.zip")
        (found,) = site.cli("project", "space", "--text", "zb z", "--taxonomy", "letters")[
            "results"
        ]
    assert found["labels"] == {"first": "z"}


def test_a_sentence_model_keeps_its_pooling_later_layers_and_length(tmp_path):
    first = Transformer(str(text_model(tmp_path / "plain")), max_seq_length=24)
    library = SentenceTransformer(modules=[first, Pooling(16, "cls"), Dense(16, 8)], device="cpu")
    library.save(str(tmp_path / "model"), create_model_card=False)
    ours = embedded(tmp_path / "model", TEXTS)
    assert ours.shape == (3, 8 + 16)
    assert_alike(ours, library.encode(TEXTS))


def test_a_prefix_goes_before_every_text(tmp_path):
    modules = [Transformer(str(text_model(tmp_path / "plain"))), Pooling(16, include_prompt=False)]
    library = SentenceTransformer(modules=modules, device="cpu")
    library.save(str(tmp_path / "model"), create_model_card=False)
    theirs = library.encode(TEXTS, prompt="Query: ")
    assert_alike(embedded(tmp_path / "model", TEXTS, prefix="Query: "), theirs)
    with pytest.raises(AssertionError):
        assert_alike(library.encode(TEXTS), theirs)


def test_t5_is_read_by_its_encoder(tmp_path):
    config = hf.T5Config(vocab_size=len(WORDS), d_model=16, d_kv=8, d_ff=16, num_layers=1)
    source = text_model(tmp_path / "model", hf.T5ForConditionalGeneration(config))
    assert_alike(embedded(source, TEXTS), SentenceTransformer(str(source)).encode(TEXTS))


def test_a_model_without_its_tokenizer_is_refused(tmp_path):
    for file in text_model(tmp_path / "model").glob("tokenizer*"):
        file.unlink()
    assert "tokenizer" in refusal(tmp_path / "model")


def test_a_pickle_is_never_opened(tmp_path):
    modules = [Transformer(str(text_model(tmp_path / "plain"))), Pooling(16), Dense(16, 8)]
    SentenceTransformer(modules=modules).save(str(tmp_path / "model"), create_model_card=False)
    weights = tmp_path / "model/2_Dense/model.safetensors"
    torch.save(load_file(weights), weights.with_name("pytorch_model.bin"))
    weights.unlink()
    assert "pickle" in refusal(tmp_path / "model")


def vit():
    model = hf.ViTForImageClassification(hf.ViTConfig(image_size=32, patch_size=8, **SIZES))
    return model, hf.ViTImageProcessor(size=SQUARE), lambda x: model.vit(x).last_hidden_state[:, 0]


def swin():
    sizes = {"embed_dim": 16, "depths": [1], "num_heads": [2], "window_size": 4}
    model = hf.SwinModel(hf.SwinConfig(image_size=32, initializer_range=0.5, **sizes))
    return model, hf.ViTImageProcessor(size=SQUARE), lambda x: model(x).pooler_output


def siglip():
    model = hf.SiglipVisionModel(hf.SiglipVisionConfig(image_size=32, patch_size=8, **SIZES))
    return model, hf.SiglipImageProcessor(size=SQUARE), lambda x: model(x).pooler_output


def clip():
    vision = {"image_size": 32, "patch_size": 8, **SIZES}
    model = hf.CLIPModel(hf.CLIPConfig(text_config=SIZES, vision_config=vision, projection_dim=8))
    processor = hf.CLIPImageProcessor(size={"shortest_edge": 48}, crop_size=SQUARE)
    return model, processor, lambda x: model.get_image_features(x).pooler_output


def image_model(folder, make):
    model, processor, embed = make()
    model.eval().save_pretrained(folder)
    processor.save_pretrained(folder)
    return lambda images: embed(processor(images, return_tensors="pt")["pixel_values"]).detach()


@pytest.mark.parametrize("make", [vit, swin, siglip, clip])
def test_an_image_model_keeps_its_own_crop_and_pooling(tmp_path, make):
    library = image_model(tmp_path / "model", make)
    blotches = np.random.default_rng(0).integers(0, 256, (3, 4, 4, 3), np.uint8)
    images = [Image.fromarray(each).resize((64, 64), Image.Resampling.BICUBIC) for each in blotches]
    assert_alike(embedded(tmp_path / "model", images), library(images))


@pytest.mark.parametrize("modality", ["text", "image"])
def test_weights_under_other_names_are_refused(tmp_path, modality):
    source = tmp_path / "model"
    text_model(source) if modality == "text" else image_model(source, vit)
    weights = {f"wrapper.{k}": v for k, v in load_file(source / "model.safetensors").items()}
    save_file(weights, source / "model.safetensors", {"format": "pt"})
    assert "of the model's weights" in refusal(source, modality)


def test_a_timm_model_and_one_of_another_modality_are_refused(tmp_path):
    (timm := tmp_path / "resnet").mkdir()
    config = {"architecture": "resnet18", "num_classes": 2, "pretrained_cfg": {"tag": "a1"}}
    (timm / "config.json").write_text(json.dumps(config))
    save_file({"conv1.weight": torch.zeros(1)}, timm / "model.safetensors")
    assert "timm model" in refusal(timm, "image")
    assert "An image backbone" in refusal(text_model(tmp_path / "bert"), "image")
    image_model(tmp_path / "vit", vit)
    assert "A text backbone" in refusal(tmp_path / "vit")
