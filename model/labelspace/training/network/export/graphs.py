"""The encoder and decoder as they are saved: whole, from prepared samples to coordinates."""

from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from labelspace.space.manifest import DECODER_FILE, ENCODER_FILE, WEIGHTS_FILE, Method
from labelspace.training.network.coordinates import Frame
from labelspace.training.network.export.checked import export_graph
from labelspace.training.network.export.novelty import Novelty
from labelspace.training.network.modules import Autoencoder, Pixels


class Encoder(nn.Module):
    def __init__(self, network: Autoencoder, frame: Frame, novelty: Novelty) -> None:
        super().__init__()
        self.network, self.frame, self.novelty = network, frame, novelty

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        features = self.network.front(inputs)
        style, content, _ = self.network.encode(features)
        return self.frame(style), content, self.novelty(features)


class Decoder(nn.Module):
    """To images (batch, height, width, channels) of 0 to 1, or to vectors (batch, width)."""

    def __init__(
        self, network: Autoencoder, frame: Frame, size: tuple[int, ...], gain: float
    ) -> None:
        super().__init__()
        self.network, self.frame, self.size, self.gain = network, frame, size, gain

    def forward(self, coordinates: Tensor, content: Tensor) -> Tensor:
        front = self.network.front
        output = self.network.decode(self.gain * self.frame.style(coordinates), content)
        if not isinstance(front, Pixels):
            return front.mean_output(output)
        # Enlarging the logits, not the pixels, keeps edges sharp.
        planes = nn.functional.interpolate(
            output.reshape(-1, *front.shape), scale_factor=float(front.pool), mode="bilinear"
        )
        return front.mean_output(planes[:, :, : self.size[0], : self.size[1]]).permute(0, 2, 3, 1)


def save_graphs(encoder: Encoder, example: Tensor, folder: Path, method: Method) -> None:
    """Export both graphs, each checked against torch on `example`, and save the weights."""
    example = example.repeat_interleave(-(-3 // len(example)), dim=0)
    export_graph(
        encoder,
        {"inputs": example},
        ["style", "code", "novelty"],
        folder / ENCODER_FILE,
        plain=True,
    )
    with torch.no_grad():
        coordinates, content, _ = encoder(example)
    gain = 2.0 if method == "paper" else 1.0  # Eq. 5 hands the decoder the sum of two draws
    decoder = Decoder(encoder.network, encoder.frame, tuple(example.shape[1:]), gain)
    inputs = {"coordinates": coordinates.contiguous(), "content": content.contiguous()}
    export_graph(decoder, inputs, ["sample"], folder / DECODER_FILE, plain=True)
    weights = {name: value.contiguous().clone() for name, value in encoder.state_dict().items()}
    save_file(weights, folder / WEIGHTS_FILE)
