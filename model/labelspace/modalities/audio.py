"""Sounds, embedded by a pretrained encoder."""

from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar

import numpy as np

from labelspace.formats.table import Table
from labelspace.limits import current_limits
from labelspace.modalities.base import Embedded, Embedder, Front, Given
from labelspace.modalities.decoding.files import each_decoded
from labelspace.modalities.decoding.sounds import (
    SOUND_SUFFIXES,
    Wave,
    as_wav,
    open_sound,
    sound_format,
)
from labelspace.modalities.detection import holds_sounds, lists_files
from labelspace.modalities.files import FileFront, FileModality
from labelspace.modalities.inputs import Inputs

# A shorter clip is heard with silence after it, as the encoders were taught on longer ones. On
# spoken digits that halves the left-out loss.
_LEAST_SECONDS = 2
_DECODED = 2**23  # samples of sound in memory at once
_PREVIEW_RATE, _PREVIEW_SECONDS = 22_050, 60


class Sounds(FileModality):
    name, noun = "audio", "sound"
    json_schema: ClassVar[dict[str, Any]] = {"description": "Sound files in base64"}
    suffixes = SOUND_SUFFIXES
    column_names = ("audio", "sound", "wav", "clip", "file", "filename", "path", "filepath")
    exporter = "labelspace.training.backbones.sound", "export_sound"
    default_backbone = "openai/whisper-tiny"

    def holds(self, table: Table, column: str) -> bool:
        return holds_sounds(table, column) or lists_files(table, column, self.suffixes)

    def problems(self, samples: Given) -> dict[int, str]:
        problems: dict[int, str] = {}
        for _ in each_decoded(samples, partial(open_sound, limits=current_limits()), problems):
            pass
        return problems

    def front(self, inputs: Inputs, embedder: Embedder) -> Front:
        return _SoundFront(inputs, embedder)

    def example(self, inputs: Inputs) -> Any:
        return {"array": np.sin(np.arange(1600.0)), "sampling_rate": 16_000}

    def as_file(self, sample: Any) -> tuple[bytes, str]:
        if isinstance(sample, bytes):
            return sample, sound_format(sample) or "wav"
        return as_wav(*open_sound(sample, current_limits())), "wav"

    def describe(self, inputs: Inputs) -> list[str]:
        return [f"Sounds are heard by {inputs.backbone.name}."] if inputs.backbone else []

    def preview(self, sample: Any) -> tuple[bytes, str]:
        wave, rate = open_sound(sample, current_limits(), _PREVIEW_RATE)
        return as_wav(wave[: _PREVIEW_SECONDS * rate], rate), "audio/wav"


class _SoundFront(FileFront):
    def decode(self, samples: Given, problems: dict[int, str]) -> Iterator[dict[int, Wave]]:
        decode = partial(open_sound, limits=current_limits(), rate=self.backbone.rate)
        group, size = {}, 0
        for index, (wave, _) in each_decoded(samples, decode, problems):
            group[index], size = wave, size + len(wave)
            if size > _DECODED:
                yield group
                group, size = {}, 0
        if group:
            yield group

    def embed(self, decoded: list[Wave]) -> Embedded:
        return np.stack([self._embed_clip(wave) for wave in decoded])

    def _embed_clip(self, wave: Wave) -> Embedded:
        """The mean of the encoder's states over time.

        A clip runs alone and at its own length, so it costs what it lasts, and its neighbours in a
        batch cannot change its result.
        """
        rate, window = self.backbone.rate, self.backbone.window
        assert rate and window
        wave = wave / np.abs(wave).max(initial=1e-9)  # corpora differ in their gain
        least, means = min(_LEAST_SECONDS * rate, window), []
        for piece in np.array_split(wave, max(1, -(-len(wave) // window))):
            padded = np.pad(piece, (0, max(0, least - len(piece))))
            states = self.embedder(sound=padded[None])[0][0]  # (time, width)
            means.append(states[: max(2, len(states) * len(piece) // len(padded))].mean(axis=0))
        mean = np.mean(means, axis=0)
        return np.asarray(mean / np.linalg.norm(mean), np.float32)
