"""Sounds, embedded by a pretrained encoder."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import numpy as np

from labelspace.errors import InputError
from labelspace.formats.table import Table
from labelspace.limits import current_limits
from labelspace.modalities.base import CacheUse, Embedded, Embedder, Front, Given, Prepared
from labelspace.modalities.decoding.sounds import (
    SOUND_SUFFIXES,
    Wave,
    as_wav,
    open_sound,
    sound_format,
)
from labelspace.modalities.detection import holds_sounds, lists_files
from labelspace.modalities.files import FileModality, cached_by_file
from labelspace.modalities.inputs import Backbone, Inputs
from labelspace.modalities.sources import Dataset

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
        for _ in _decoded(samples, None, problems):
            pass
        return problems

    def survey(self, datasets: Mapping[str, Dataset], backbone: Backbone | None) -> Inputs:
        return Inputs(modality=self.name, backbone=backbone)

    def front(self, inputs: Inputs, embedder: Embedder) -> Front:
        backbone = inputs.backbone
        assert backbone

        def prepare(samples: Given, cache: CacheUse) -> Prepared:
            values = np.zeros((len(samples), backbone.width), np.float32)
            problems: dict[int, str] = {}
            for group in _decoded(samples, backbone.rate, problems):
                waves = list(group.values())

                def compute(indices: list[int], waves: list[Wave] = waves) -> Embedded:
                    return np.stack([_embed(waves[at], embedder, backbone) for at in indices])

                values[list(group)] = embedder.fetch([w.tobytes() for w in waves], compute, cache)
            return Prepared(values, problems)

        return cached_by_file(prepare, inputs, embedder)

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


def _decoded(
    samples: Given, rate: int | None, problems: dict[int, str]
) -> Iterator[dict[int, Wave]]:
    """A few sounds at a time, by index. Those that cannot be read go to `problems`."""
    limits, group, size = current_limits(), {}, 0
    for at, sample in enumerate(samples):
        try:
            group[at] = open_sound(sample, limits, rate)[0]
        except InputError as error:
            problems[at] = str(error)
            continue
        if (size := size + len(group[at])) > _DECODED:
            yield group
            group, size = {}, 0
    if group:
        yield group


def _embed(wave: Wave, embedder: Embedder, backbone: Backbone) -> Embedded:
    """The mean of the encoder's states over time.

    A clip runs alone and at its own length, so it costs what it lasts, and its neighbours in a
    batch cannot change its result.
    """
    assert backbone.rate and backbone.window
    wave = wave / np.abs(wave).max(initial=1e-9)  # corpora differ in their gain
    least = min(_LEAST_SECONDS * backbone.rate, backbone.window)
    means = []
    for piece in np.array_split(wave, max(1, -(-len(wave) // backbone.window))):
        padded = np.pad(piece, (0, max(0, least - len(piece))))
        states = embedder(sound=padded[None])[0][0]  # (time, width)
        means.append(states[: max(2, len(states) * len(piece) // len(padded))].mean(axis=0))
    mean = np.mean(means, axis=0)
    return np.asarray(mean / np.linalg.norm(mean), np.float32)
