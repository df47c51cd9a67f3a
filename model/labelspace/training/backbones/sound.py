"""Sound backbones: Whisper's encoder, or a model that hears the wave itself, as wav2vec2 does."""

from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional

from labelspace.modalities.inputs import BACKBONE_FILE
from labelspace.training.backbones.loading import (
    MODEL_OPTIONS,
    UnusableError,
    check_weights,
    refusing,
)
from labelspace.training.network.export.checked import check_parity, export_graph

_REMEDY = (
    "A sound backbone is a model of Whisper's or wav2vec2's kind, with a config.json, a "
    "preprocessor_config.json and weights as safetensors. Name one such as openai/whisper-tiny."
)
_DEPTHS = 5  # the early states know a sound's timbre, and the late ones its words
_WINDOW_SECONDS = 20  # attention's memory grows with the square of a clip's length


def _side_by_side(states: list[Tensor]) -> Tensor:
    depths = sorted({round(at * (len(states) - 1) / (_DEPTHS - 1)) for at in range(_DEPTHS)})
    return torch.cat([states[at] for at in depths], dim=2)


class WhisperStates(nn.Module):
    """Sounds (batch, samples) to states (batch, time, width), without padding them to 30 s."""

    def __init__(self, model: Any, extractor: Any) -> None:
        super().__init__()
        self.encoder, self._hop = model.encoder, extractor.hop_length
        self.window: int = 2 * self._hop * model.config.max_source_positions
        size = extractor.n_fft
        turns = torch.outer(torch.arange(size // 2 + 1), torch.arange(size)).double() / size
        waves = torch.cat([(2 * torch.pi * turns).cos(), (2 * torch.pi * turns).sin()])
        self.fourier = nn.Buffer((waves * torch.hann_window(size)).float()[:, None])
        self.mel = nn.Buffer(torch.tensor(extractor.mel_filters.T, dtype=torch.float32))

    def spectrum(self, sound: Tensor) -> Tensor:
        """What Whisper's own extractor gives: (batch, mels, frames)."""
        half = self.fourier.shape[2] // 2
        padded = functional.pad(sound[:, None], (half, half), "reflect")
        parts = functional.conv1d(padded, self.fourier, stride=self._hop)[..., :-1].square()
        logs = (self.mel @ (parts[:, : half + 1] + parts[:, half + 1 :])).clamp(min=1e-10).log10()
        return (torch.maximum(logs, logs.amax(dim=(1, 2), keepdim=True) - 8) + 4) / 4

    def forward(self, sound: Tensor) -> Tensor:
        encoder = self.encoder
        first = functional.gelu(encoder.conv1(self.spectrum(sound)))
        states = [functional.gelu(encoder.conv2(first)).transpose(1, 2)]
        state = states[0] + encoder.embed_positions(torch.arange(states[0].shape[1]))
        for layer in encoder.layers:
            states.append(state := layer(state, None))
        return _side_by_side([*states[:-1], encoder.layer_norm(state)])


class WaveStates(nn.Module):
    def __init__(self, model: Any, extractor: Any) -> None:
        super().__init__()
        self.model, self._standardises = model, extractor.do_normalize
        self.window: int = _WINDOW_SECONDS * extractor.sampling_rate

    def forward(self, sound: Tensor) -> Tensor:
        if self._standardises:
            sound = sound - sound.mean(dim=1, keepdim=True)
            sound = sound / (sound.square().mean(dim=1, keepdim=True) + 1e-7).sqrt()
        return _side_by_side(list(self.model(sound, output_hidden_states=True).hidden_states))


def export_sound(name: str, source: Path, folder: Path) -> dict[str, int]:
    with refusing(name, _REMEDY):
        model, found = transformers.AutoModel.from_pretrained(
            source, trust_remote_code=False, output_loading_info=True, **MODEL_OPTIONS
        )
        is_whisper = model.config.model_type == "whisper"
        if not (is_whisper or model.main_input_name == "input_values"):
            raise UnusableError(f"it is a model of another kind. {_REMEDY}")
        extractors: Any = transformers.AutoFeatureExtractor
        extractor = extractors.from_pretrained(source, trust_remote_code=False)
        network = (WhisperStates if is_whisper else WaveStates)(model, extractor).eval()
        rate, generator = extractor.sampling_rate, torch.Generator().manual_seed(0)
        sound = torch.rand(3, min(rate, network.window // 2), generator=generator) - 0.5
        check_weights(model, found["missing_keys"], lambda: network(sound[:1]))
        with torch.no_grad():
            width = network(sound[:1]).shape[2]
        export_graph(network, {"sound": sound}, ["states"], folder / BACKBONE_FILE, ragged=True)
        check_parity(
            network, {"sound": sound[:, : sound.shape[1] * 5 // 7]}, folder / BACKBONE_FILE
        )
    return {"width": width, "rate": rate, "window": network.window}
