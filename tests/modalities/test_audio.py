"""Sounds: however they were saved, and whatever is wrong with them."""

import io
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
import soundfile

import labelspace
from labelspace.data.inspect.inspection import inspect_dataset
from labelspace.space.runtime.graphs import Graph
from labelspace.space.runtime.preparation import Preparer
from tests.modalities.tones import PITCHES, tone


@pytest.fixture(scope="module")
def space(site):
    folders = (path.parent for path in site.home.glob("spaces/*/backbone.onnx"))
    return labelspace.load(next(folders))


def test_a_tone_gets_its_pitch_in_any_format_rate_length_and_channels(space):
    ways = [
        {"rate": 44_100, "channels": 2, "format": "FLAC"},
        {"rate": 48_000, "channels": 6},
        {"rate": 8000, "seconds": 0.3},
        {"rate": 22_050, "format": "OGG"},
        {"rate": 44_100, "channels": 2, "format": "MP3"},
        {"seconds": 2.5},  # longer than this model hears at once
    ]
    sounds = [tone(pitch, **way) for pitch in PITCHES.values() for way in ways]
    expected = [name for name in PITCHES for _ in ways]
    assert space.project(sounds, taxonomy="fine").labels["pitch"] == expected
    wave = {"array": soundfile.read(io.BytesIO(sounds[0]))[0] / 10, "sampling_rate": 44_100}
    alone, together = (space.project(each).coordinates["pitch"][0] for each in (wave, sounds))
    assert alone == pytest.approx(together, abs=1e-2)


def test_the_graph_hears_what_whisper_does_and_no_longer_than_the_clip(site, space):
    import torch
    import transformers as hf

    wave = np.random.default_rng(0).uniform(-1, 1, 16_000).astype(np.float32)
    extractor = hf.AutoFeatureExtractor.from_pretrained(site.folder / "whisper")
    features = extractor(wave, sampling_rate=16_000, return_tensors="pt").input_features
    with torch.no_grad():
        theirs = hf.AutoModel.from_pretrained(site.folder / "whisper").encoder(features)[0]
    graph = Graph(space.folder / "backbone.onnx")
    assert graph(sound=wave[None])[0][..., -16:] == pytest.approx(theirs.numpy(), abs=1e-3)
    assert graph(sound=wave[None, :3200])[0].shape[1] == 10


def test_a_bad_sound_rejects_its_own_row_with_the_reason(space, tmp_path, monkeypatch):
    monkeypatch.setenv("LABELSPACE_MAX_SOUND_SECONDS", "2")
    bad = {
        "cut short": tone(200)[:4000],
        "damaged": tone(200, format="FLAC")[:60],
        "silent": tone(0),
        "file is empty": b"",
        "sound is empty": tone(200, seconds=1e-9),
        "LABELSPACE_MAX_SOUND_SECONDS": tone(200, seconds=3),
        "ffmpeg": b"\0\0\0\x20ftypM4A " + bytes(100),
        "not a sound": b"path,label\n",
    }
    for at, content in enumerate([*bad.values(), *[tone(200)] * 9]):
        (tmp_path / f"{at}.wav").write_bytes(content)
    with pytest.warns(UserWarning, match="8 rows were rejected"):
        rows = space.relabel(tmp_path, to="fine")
    assert rows.table["pitch_label"].to_pylist() == ["low"] * 9
    for at, (cause, row) in enumerate(zip(bad, rows.rejected, strict=True)):
        assert cause in row.reason and f"{at}.wav" in row.reason
    assert inspect_dataset(tmp_path).rejected == len(bad)


def test_a_kept_sound_is_not_decoded_again_and_a_refused_one_is_not_kept(space, monkeypatch):
    prepare = Preparer(space.manifest.inputs, space.folder)
    sounds = [tone(311), tone(312, seconds=3), tone(312, seconds=3)]
    with monkeypatch.context() as patch:
        patch.setenv("LABELSPACE_MAX_SOUND_SECONDS", "2")
        assert list(prepare(sounds, "write").problems) == [1, 2]
    expected = prepare(sounds).values
    np.testing.assert_array_equal(prepare(sounds, "write").values, expected)
    monkeypatch.delattr("labelspace.modalities.audio.open_sound")
    np.testing.assert_array_equal(prepare(sounds, "read").values, expected)


def test_sounds_are_found_in_folders_in_lists_and_inside_a_table(site):
    inside = pa.table({"audio": [{"bytes": tone(200), "path": None}] * 2, "label": ["a", "b"]})
    for data, rows in ((site.folder / "fine", 45), (site.folder / "coarse", 45), (inside, 2)):
        found = inspect_dataset(data)
        assert (found.modality, found.rows, list(found.labels)) == ("audio", rows, ["label"])


def test_a_table_of_texts_is_still_read_beside_recordings_that_it_does_not_list(tmp_path):
    for name in ("one/a.wav", "one/b.wav", "two/a.wav"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(tone(200))
    (tmp_path / "said.csv").write_text("text,label\nSo glad,joy\nGo away,anger\n")
    assert inspect_dataset(tmp_path).modality == "text"


def test_projecting_a_sound_loads_no_torch(site, space):
    program = "import labelspace, sys; labelspace.load(sys.argv[1]).project(sys.argv[2]);"
    program += "sys.exit('torch' in sys.modules)"
    sound = site.folder / "fine" / "low" / "0.wav"
    assert subprocess.run([sys.executable, "-c", program, space.folder, sound]).returncode == 0


def test_with_no_network_a_fit_names_its_model_and_how_to_supply_it(site, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    dataset = {"name": "fine", "path": site.folder / "fine", "labels": {"pitch": "label"}}
    with pytest.raises(labelspace.InputError, match=r"openai/whisper-tiny.*a folder that holds"):
        labelspace.fit({"modality": "audio", "datasets": [dataset]}, progress=False)
