"""Backbones for spans: a language model's state for each token."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from labelspace.modalities.inputs import BACKBONE_FILE
from labelspace.modalities.tokens import Tokens, pad
from labelspace.training.backbones.loading import refusing
from labelspace.training.backbones.text import PARITY_TEXTS, REMEDY, load_text
from labelspace.training.network.export.checked import export_graph

_MOST_TOKENS = 256  # a span's meaning lies near it, and attention's cost grows with the square


class TokenBackbone(nn.Module):
    """Token numbers (batch, length) to states (batch, length, width).

    They are the mean of the upper half of the layers: the last alone is bent to the model's own
    task, and tells kinds of entity apart less well.
    """

    def __init__(self, transformer: Any) -> None:
        super().__init__()
        self.transformer = transformer

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        layers = self.transformer(input_ids=tokens, attention_mask=mask).hidden_states
        upper = layers[len(layers) // 2 :]
        return torch.as_tensor(sum(upper)) / len(upper)


def export_token_states(name: str, source: Path, folder: Path) -> dict[str, int]:
    text = load_text(name, source, prefix="")
    most, network = min(text.max_tokens, _MOST_TOKENS), TokenBackbone(text.transformer).eval()
    rows = Tokens(text.save_tokenizer(folder), most)(PARITY_TEXTS)[0]
    with refusing(name, REMEDY):
        tokens, mask = map(torch.from_numpy, pad(rows))
        width = network(tokens, mask).shape[2]
        example = {"tokens": tokens, "mask": mask}
        export_graph(network, example, ["states"], folder / BACKBONE_FILE, ragged=True)
    return {"width": width, "max_tokens": most}
