"""Pretrained encoders, from Hugging Face or a folder, turned into ONNX graphs."""

import hashlib
import json
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from labelspace.errors import ConflictError, InputError
from labelspace.folders import new_folder
from labelspace.space.embedding_cache import cache_folder
from labelspace.space.manifest import BACKBONE_FILE, TOKENIZER_FILE, Backbone
from labelspace.space.texts import Tokens, pad
from labelspace.training.export import export_graph

DEFAULT_TEXT_BACKBONE = "sentence-transformers/all-MiniLM-L6-v2"
_EXPORT_VERSION = 2  # raise it when an export changes, so that cached ones are not reused
_FILES = ["*.json", "*.txt", "*.model", "model*.safetensors"]  # never a pickle
_PARITY_TEXTS = ("A short one.", "Somewhat longer, so that the others need padding.", "Why?")


class TextBackbone(nn.Module):
    """Token numbers (batch, length) to unit-length embeddings (batch, width).

    The first half is the model's own sentence embedding, which says what a text is about. The
    second is the mean of every state before it, which keeps the wording, punctuation and tone.
    """

    def __init__(self, source: Path) -> None:
        super().__init__()
        self.model = _load_model(source)
        pooling = _read_json(source / "1_Pooling" / "config.json")
        self.first_token = bool(pooling.get("pooling_mode_cls_token"))
        self.width: int = 2 * self.model.config.hidden_size

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        output = self.model(input_ids=tokens, attention_mask=mask, output_hidden_states=True)
        last, real = output.last_hidden_state, mask[..., None]
        inner = sum(output.hidden_states[:-1])
        halves = last[:, 0] if self.first_token else (last * real).sum(1), (inner * real).sum(1)
        return torch.cat([nn.functional.normalize(half, dim=1) for half in halves], 1) / 2**0.5


class ImageBackbone(nn.Module):
    """Pixels (batch, height, width, 3) of 0 to 255 to unit-length embeddings (batch, width)."""

    def __init__(self, source: Path) -> None:
        super().__init__()
        self.model = _load_model(source)
        settings = _read_json(source / "preprocessor_config.json")
        size = settings.get("crop_size") or settings.get("size") or 224
        self.side = int(min(filter(None, size.values())) if isinstance(size, dict) else size)
        self.mean = nn.Buffer(255 * torch.tensor(settings.get("image_mean", [0.5] * 3)))
        self.sd = nn.Buffer(255 * torch.tensor(settings.get("image_std", [0.5] * 3)))

    def forward(self, pixels: Tensor) -> Tensor:
        scaled = ((pixels.float() - self.mean) / self.sd).permute(0, 3, 1, 2)
        states = self.model(pixel_values=scaled).last_hidden_state
        # A transformer's class token, or a convolutional network's mean over its last map.
        pooled = states[:, 0] if states.dim() == 3 else states.mean(dim=(2, 3))
        return nn.functional.normalize(pooled, dim=1)


def locate(name: str) -> Path:
    """The folder of a backbone's files, downloading them unless they are already here."""
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

    repository = name if "/" in name else f"sentence-transformers/{name}"
    disable_progress_bars()
    with suppress(Exception):
        local = Path(snapshot_download(repository, allow_patterns=_FILES, local_files_only=True))
        if any(local.glob("model*.safetensors")) and (local / "config.json").exists():
            return local
    try:
        return Path(snapshot_download(repository, allow_patterns=_FILES))
    except Exception as error:  # the hub's errors share no base class
        raise InputError(
            f"Cannot fetch the backbone {name!r}: {str(error).splitlines()[0]} Check the name and "
            "your connection to huggingface.co, or set `backbone` to a folder that holds a model."
        ) from error


def install_backbone(name: str, modality: str, folder: Path) -> Backbone:
    """Put a frozen backbone's graph in `folder`, exporting it only the first time."""
    source = locate(name)
    files = sorted(path for path in source.rglob("*") if path.is_file())
    stamps = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime) for path in files]
    key = hashlib.sha256(repr((_EXPORT_VERSION, modality, stamps)).encode()).hexdigest()[:32]
    cached = cache_folder() / "backbones" / key
    if not (cached / "backbone.json").exists():
        # Another fit may export the same backbone at once; the first to finish is kept.
        with suppress(ConflictError), new_folder(cached) as scratch:
            if modality == "text":
                backbone = export_text(name, source, TextBackbone(source), scratch)
            else:
                backbone = _export_image(name, ImageBackbone(source), scratch)
            (scratch / "backbone.json").write_text(backbone.model_dump_json())
    for file in (BACKBONE_FILE, TOKENIZER_FILE):
        if (cached / file).exists():
            shutil.copyfile(cached / file, folder / file)
    return Backbone.model_validate_json((cached / "backbone.json").read_bytes())


def save_tokenizer(name: str, source: Path, folder: Path) -> None:
    from transformers import AutoTokenizer

    try:
        tokenizer: Any = AutoTokenizer.from_pretrained(source)
        tokenizer.backend_tokenizer.save(str(folder / TOKENIZER_FILE))
    except Exception as error:
        raise InputError(
            f"The backbone {name!r} has no usable tokenizer. Name a text encoder, such as "
            f"{DEFAULT_TEXT_BACKBONE}."
        ) from error


def export_text(name: str, source: Path, network: TextBackbone, folder: Path) -> Backbone:
    save_tokenizer(name, source, folder)
    config = network.model.config
    stated = _read_json(source / "sentence_bert_config.json").get("max_seq_length", 256)
    # RoBERTa-style models spend two positions on padding.
    max_tokens = min(stated, getattr(config, "max_position_embeddings", 512) - 2)
    tokens, mask = pad(Tokens(folder / TOKENIZER_FILE, max_tokens)(_PARITY_TEXTS)[0])
    example = {"tokens": torch.from_numpy(tokens), "mask": torch.from_numpy(mask)}
    export_graph(network, example, ["pooled"], folder / BACKBONE_FILE, ragged=True)
    return _describe(name, folder, width=network.width, max_tokens=max_tokens)


def _export_image(name: str, network: ImageBackbone, folder: Path) -> Backbone:
    shape, generator = (3, network.side, network.side, 3), torch.Generator().manual_seed(0)
    pixels = torch.randint(256, shape, generator=generator, dtype=torch.uint8)
    try:
        width = network(pixels).shape[1]
    except (TypeError, ValueError, AttributeError, RuntimeError) as error:
        raise InputError(
            f"The backbone {name!r} does not take images. Name one such as facebook/dinov2-small."
        ) from error
    export_graph(network, {"pixels": pixels}, ["pooled"], folder / BACKBONE_FILE)
    return _describe(name, folder, width=width, side=network.side)


def _describe(name: str, folder: Path, **sizes: Any) -> Backbone:
    digest = hashlib.sha256()
    for file in (BACKBONE_FILE, TOKENIZER_FILE):
        if (folder / file).exists():
            digest.update((folder / file).read_bytes())
    shown = Path(name).name if Path(name).is_dir() else name
    return Backbone(name=shown, digest=digest.hexdigest(), **sizes)


def _load_model(source: Path) -> Any:
    import transformers

    logs: Any = transformers.logging
    logs.set_verbosity_error()
    logs.disable_progress_bar()
    try:
        return transformers.AutoModel.from_pretrained(
            source, use_safetensors=True, attn_implementation="eager", dtype=torch.float32
        ).eval()
    except (OSError, ValueError, KeyError) as error:
        raise InputError(
            f"Cannot load a backbone from {source}: {str(error).splitlines()[0]} It needs a "
            "config.json and weights as safetensors."
        ) from error


def _read_json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.exists() else {}
