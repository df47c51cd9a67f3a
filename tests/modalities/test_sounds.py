"""A sound's file gives the same wave as any player's, or says what is wrong with it."""

import io
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from labelspace.data.inspect.inspection import inspect_dataset
from labelspace.errors import InputError
from labelspace.limits import Limits
from labelspace.modalities.decoding.sounds import open_sound

RATE = 44_100
TIMES = np.arange(5 * RATE) / RATE
WAVE = 0.5 * np.sin(2 * np.pi * (200 + 300 * TIMES) * TIMES)


def saved(kind, channels=1, **options):
    wave = np.tile(WAVE[:, None], channels)
    soundfile.write(file := io.BytesIO(), wave, RATE, format=kind, **options)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["MP3", "OGG", "FLAC", "AIFF", "WAV"])
@pytest.mark.parametrize("channels", [1, 2])
def test_a_long_sound_is_what_it_is_when_read_whole_and_half_of_it_is_refused(kind, channels):
    content = saved(kind, channels)
    whole = soundfile.read(io.BytesIO(content), dtype="float32", always_2d=True)[0].mean(axis=1)
    assert np.abs(open_sound(content, Limits())[0] - whole).max() < 1e-6
    with pytest.raises(InputError, match="cut short"):
        open_sound(content[: len(content) // 2], Limits())


def test_a_flac_that_was_written_to_a_pipe_states_no_length():
    content = bytearray(saved("FLAC"))
    content[21] &= 0xF0  # the 36 bits that count its samples
    content[22:26] = bytes(4)
    assert np.abs(open_sound(bytes(content), Limits())[0] - WAVE).max() < 1e-4


@pytest.mark.parametrize(
    ("name", "start"), [("a.m4a", b"\0\0\0\x18ftypmp42"), ("a.webm", b"\x1aE\xdf\xa3")]
)
def test_a_recording_in_a_container_is_not_called_a_video(write, name, start):
    with pytest.raises(InputError, match=r"not a sound, or one of a kind .*ffmpeg -i"):
        open_sound(start + bytes(100), Limits())
    with pytest.raises(InputError, match=r"a kind of sound that is not read.*ffmpeg -i"):
        inspect_dataset(write(f"set/dog/{name}", start + bytes(100)).parents[1])


def test_a_decoder_from_hugging_face_is_a_sound():
    samples = SimpleNamespace(data=WAVE[None].astype(np.float32), sample_rate=RATE)
    decoder = SimpleNamespace(get_all_samples=lambda: samples)
    wave, rate = open_sound(decoder, Limits())
    assert (np.abs(wave - WAVE).max() < 1e-6, rate) == (True, RATE)
    found = inspect_dataset({"clip": [decoder] * 2, "label": ["a", "b"]})
    assert (found.modality, found.rows) == ("audio", 2)
