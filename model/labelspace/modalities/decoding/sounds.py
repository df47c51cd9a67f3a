"""The one way a sound is decoded, for fitting and for serving."""

import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelspace.errors import InputError
from labelspace.extras import require
from labelspace.formats.unsupported import TO_FLAC
from labelspace.limits import Limits
from labelspace.modalities.decoding.files import read_file

Wave = NDArray[np.float32]

SOUND_SUFFIXES = (".wav", ".flac", ".ogg", ".mp3", ".opus", ".oga", ".aiff", ".aif")
_STARTS = {
    "wav": rb"(RIF[FX]|RF64)....WAVE",
    "flac": rb"fLaC",
    "ogg": rb"OggS",
    "aiff": rb"FORM....AIF[FC]",
    "mp3": rb"ID3|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]",
}
_COUNTING_TAG = re.compile(rb"\0{9}(Xing|Info)\0\0\0")
_SILENCE = 1e-4  # of full scale: three steps of a 16-bit file, which dither stays within
_BLOCK = 2**16  # frames read at once, so that many channels take no more memory than one
_LOWEST_RATE = 1000
_UNKNOWN_SIZE = 0x7FFF0000  # and above: what a program states that writes to a pipe


def sound_format(content: bytes) -> str | None:
    """The usual ending of such a file's name, by its first bytes."""
    return next((name for name, start in _STARTS.items() if re.match(start, content, re.S)), None)


def is_decoder(sample: object) -> bool:
    return hasattr(sample, "get_all_samples")


def open_sound(sample: Any, limits: Limits, rate: int | None = None) -> tuple[Wave, int]:
    """One channel, at `rate` or else at its own, and that rate.

    A sample is a file's bytes or path, `{"array": ..., "sampling_rate": ...}`, or the
    `AudioDecoder` that a Hugging Face dataset gives.
    """
    if isinstance(sample, str | Path):
        sample = read_file(Path(sample), limits)
    if is_decoder(sample):
        decoded = sample.get_all_samples()
        sample = {"array": decoded.data, "sampling_rate": decoded.sample_rate}
    if isinstance(sample, bytes | bytearray | memoryview):
        wave, own = _decode(bytes(sample), limits)
    else:
        wave, own = _from_array(sample, limits)
    if not len(wave):
        raise InputError("the sound is empty")
    if not np.isfinite(wave).all():
        raise InputError("the sound holds missing or infinite values")
    if wave.max() / 2 - wave.min() / 2 < _SILENCE:
        raise InputError("the sound is silent")
    if rate in (None, own):
        return wave, own
    require("audio", "Resampling a sound", "soxr")
    import soxr

    return soxr.resample(wave, own, rate), rate or own


def as_wav(wave: Wave, rate: int) -> bytes:
    require("audio", "Writing a sound", "soundfile")
    import soundfile

    scaled = wave / max(1.0, float(np.abs(wave).max()))
    soundfile.write(file := io.BytesIO(), scaled, rate, "PCM_16", format="WAV")
    return file.getvalue()


def _decode(content: bytes, limits: Limits) -> tuple[Wave, int]:
    require("audio", "Reading a sound", "soundfile")
    import soundfile  # here, since it loads a library that only sounds need

    class Stream(soundfile.SoundFile):  # type: ignore[misc]
        def seekable(self) -> bool:
            """soundfile would seek after each block. That restarts an MP3's decoder, and fails in
            a FLAC file of unknown length."""
            return False

    if not content:
        raise InputError("the sound file is empty")
    damaged, kind = "the sound is damaged or cut short. Save it again", sound_format(content)
    blocks, frames = [np.zeros(0, np.float32)], 0
    try:
        with Stream(io.BytesIO(content)) as file:
            while len(block := file.read(_BLOCK, "float32", always_2d=True)):
                _check_length(frames := frames + len(block), file.samplerate, limits)
                blocks.append(block.mean(axis=1))
            if _is_cut_short(content, kind, file.frames - frames):
                raise InputError(damaged)
            return np.concatenate(blocks), file.samplerate
    except soundfile.SoundFileError:
        other = "the file is not a sound, or one of a kind that is not read, such as M4A or WebM"
        raise InputError(damaged if kind else f"{other}. {TO_FLAC}") from None


def _is_cut_short(content: bytes, kind: str | None, frames_lacking: int) -> bool:
    """libsndfile plays what is left of such a file without a word."""
    if content.startswith((b"RIFF", b"FORM")):
        stated = int.from_bytes(content[4:8], "little" if kind == "wav" else "big")
        return len(content) < stated < _UNKNOWN_SIZE
    if kind == "ogg":  # its last page gives the length of each of its segments
        page = content[content.rfind(b"OggS\0") :]
        return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])
    # Without one of these tags, an MP3's length is only estimated.
    counted = kind == "flac" or (kind == "mp3" and _COUNTING_TAG.search(content) is not None)
    return counted and 0 < frames_lacking < _UNKNOWN_SIZE


def _from_array(sample: Any, limits: Limits) -> tuple[Wave, int]:
    try:
        if not isinstance(sample, Mapping):
            raise TypeError
        array, rate = np.asarray(sample["array"]), int(sample["sampling_rate"])
        if array.dtype.kind not in "fi" or array.ndim not in (1, 2):
            raise TypeError
    except (KeyError, TypeError, ValueError):
        raise InputError(
            'expected a sound file, or {"array": numbers, "sampling_rate": a number}'
        ) from None
    wave = array.astype(np.float32) / (2**15 if array.dtype == np.int16 else 1)
    if wave.ndim == 2:
        wave = wave.mean(axis=int(np.argmin(wave.shape))) if wave.size else wave.ravel()
    _check_length(len(wave), rate, limits)
    return np.asarray(wave, np.float32), rate


def _check_length(frames: int, rate: int, limits: Limits) -> None:
    if rate < _LOWEST_RATE:
        raise InputError(f"the sound states {rate} samples a second. Save it with its true rate")
    if frames > limits.sound_seconds * rate:
        what = f"the sound lasts over {limits.sound_seconds:,} seconds"
        raise limits.exceeded("sound_seconds", what)
