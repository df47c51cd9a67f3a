"""Text backbones. sentence-transformers says what a model's sentence embedding is."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer, normalizers
from torch import Tensor, nn

from labelspace.modalities.inputs import BACKBONE_FILE, TOKENIZER_FILE
from labelspace.modalities.tokens import Tokens, embed_tokens, pad
from labelspace.space.runtime.graphs import Graph
from labelspace.training.backbones.hub import module_folders
from labelspace.training.backbones.loading import (
    MODEL_OPTIONS,
    UnusableError,
    check_weights,
    refusing,
)
from labelspace.training.network.export.checked import export_graph

REMEDY = (
    "A text backbone needs a config.json, a tokenizer and weights as safetensors, and no code of "
    "its own. Name one such as sentence-transformers/all-MiniLM-L6-v2."
)
PARITY_TEXTS = ("A short one.", "Somewhat longer, so that the others need padding.", "Why?")
_LEAST_COSINE = 0.99
_USUAL_TOKENS = 512  # attention's memory grows with the square of a text's length
_NO_LIMIT = 10**9  # a tokenizer that has none states a larger number


class TextBackbone(nn.Module):
    """Token numbers (batch, length) to unit-length embeddings (batch, width).

    First comes the model's own sentence embedding, which says what a text is about. Then comes
    the mean of every state before the last, which keeps the wording, punctuation and tone.
    """

    def __init__(self, name: str, library: Any, prefix: str, max_tokens: int) -> None:
        super().__init__()
        self.name, self.library, self.prefix, self.max_tokens = name, library, prefix, max_tokens
        self.sentence_width: int = library.get_embedding_dimension()
        # Some models leave the prefix's tokens out of their pooling.
        prepared = library.preprocess([PARITY_TEXTS[0]], prompt=prefix)
        skips = not all(getattr(module, "include_prompt", True) for module in library)
        self._unpooled = int(prepared.get("prompt_length", 0)) if skips else 0
        self.transformer.config.output_hidden_states = True

    @property
    def transformer(self) -> Any:
        return self.library.transformers_model

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        first, *later = self.library
        features = first({"input_ids": tokens, "attention_mask": mask})
        if self._unpooled:  # the library's own way branches on the mask, and cannot be exported
            features["attention_mask"] = mask * (mask.cumsum(1) > self._unpooled)
        for module in later:
            features = module(features)
        sentence = features["sentence_embedding"][:, : self.sentence_width]
        inner = (sum(features["all_layer_embeddings"][:-1]) * mask[..., None]).sum(1)
        parts = [nn.functional.normalize(part, dim=1) for part in (sentence, inner)]
        return torch.cat(parts, 1) / 2**0.5

    def save_tokenizer(self, folder: Path) -> Path:
        """With the prefix in it, so that whatever reads the space needs to know nothing of that."""
        with refusing(self.name, REMEDY):
            tokenizer = Tokenizer.from_str(self.library.tokenizer.backend_tokenizer.to_str())
            if self.prefix:
                steps = [normalizers.Prepend(self.prefix), tokenizer.normalizer]
                tokenizer.normalizer = normalizers.Sequence([s for s in steps if s is not None])
            tokenizer.no_padding()
            tokenizer.no_truncation()
            tokenizer.save(str(folder / TOKENIZER_FILE))
        return folder / TOKENIZER_FILE


def export_pretrained(
    name: str, source: Path, folder: Path, prefix: str | None = None
) -> dict[str, int]:
    return export_text(load_text(name, source, prefix), folder)


def load_text(name: str, source: Path, prefix: str | None) -> TextBackbone:
    with refusing(name, REMEDY):
        folders = module_folders(source)
        for folder in folders:
            if (folder / "pytorch_model.bin").exists() and not any(folder.glob("*.safetensors")):
                raise UnusableError("it has weights only as a pickle. Save them as safetensors.")
        library: Any = SentenceTransformer(
            str(source), device="cpu", local_files_only=True, model_kwargs=dict(MODEL_OPTIONS)
        ).eval()
        model = library.transformers_model
        if model is None or getattr(library, "tokenizer", None) is None:
            raise UnusableError(f"it is no transformer for texts. {REMEDY}")
        _check_tokenizer(library.tokenizer, model)
        if library.tokenizer.pad_token is None:  # as GPT-2's; padding is masked, so any will do
            library.tokenizer.pad_token = library.tokenizer.convert_ids_to_tokens(0)
        if prefix is None:
            prefix = library.prompts.get(library.default_prompt_name) or ""
        network = TextBackbone(name, library, prefix, _max_tokens(library, source)).eval()
        # sentence-transformers does not pass on which weights were missing.
        _, found = type(model).from_pretrained(
            folders[0], config=model.config, output_loading_info=True, **MODEL_OPTIONS
        )
        tokens = torch.tensor([library.tokenizer(PARITY_TEXTS[0])["input_ids"]])
        check_weights(
            model, found["missing_keys"], lambda: network(tokens, torch.ones_like(tokens))
        )
    return network


def export_text(network: TextBackbone, folder: Path) -> dict[str, int]:
    """Write the graph and the tokenizer, if they agree with the library. Returns their sizes."""
    tokenize = Tokens(network.save_tokenizer(folder), network.max_tokens)
    with refusing(network.name, REMEDY):
        rows = tokenize(PARITY_TEXTS)[0]
        tokens, mask = map(torch.from_numpy, pad(rows))
        width = network.cpu()(tokens, mask).shape[1]
        example = {"tokens": tokens, "mask": mask}
        export_graph(network, example, ["pooled"], folder / BACKBONE_FILE, ragged=True)
        ours = embed_tokens(Graph(folder / BACKBONE_FILE), rows, width)[:, : network.sentence_width]
        theirs = network.library.encode(
            list(PARITY_TEXTS),
            prompt=network.prefix,
            batch_size=1,
            normalize_embeddings=True,
            show_progress_bar=False,
        )
        cosine = np.min((ours * theirs).sum(axis=1) / np.linalg.norm(ours, axis=1))
        if not cosine >= _LEAST_COSINE:
            raise UnusableError(
                f"exported, its embeddings have a cosine of only {cosine:.2f} with its own. "
                "Name another model, or embed the texts yourself and fit the vectors."
            )
    return {"width": width, "max_tokens": network.max_tokens}


def _check_tokenizer(tokenizer: Any, model: Any) -> None:
    """Without its files, transformers makes a tokenizer to which every word is unknown."""
    words = tokenizer.get_vocab().keys() - {*tokenizer.all_special_tokens}
    if len(words - tokenizer.get_added_vocab().keys()) < 2:  # T5's knows the space
        raise UnusableError(
            "its tokenizer's files are missing. Put tokenizer.json beside its weights, or "
            "connect to huggingface.co so that it can be downloaded."
        )
    if tokenizer.vocab_size > (rows := model.get_input_embeddings().num_embeddings):
        raise UnusableError(
            f"its tokenizer has {tokenizer.vocab_size:,} tokens, and the model only {rows:,}. "
            "Put the model's own tokenizer beside its weights."
        )


def _max_tokens(library: Any, source: Path) -> int:
    stated = library.max_seq_length or _NO_LIMIT
    is_chosen = (source / "modules.json").exists() and stated < _NO_LIMIT
    limits = [stated if is_chosen else min(stated, _USUAL_TOKENS)]
    for name, module in library.named_modules():
        if name.endswith(".position_embeddings") and isinstance(module, nn.Embedding):
            # RoBERTa-style models count positions from after their padding token.
            first = 0 if module.padding_idx is None else module.padding_idx + 1
            limits.append(module.num_embeddings - first)
    return int(min(limits))
