"""Tones of three pitches in class folders, and an untrained Whisper small enough to export."""

import io

import numpy as np
import soundfile

PITCHES = {"low": 200, "middle": 700, "high": 2500}


def tone(pitch, rate=16_000, seconds=0.5, channels=1, format="WAV"):
    time = np.arange(int(rate * seconds)) / rate
    wave = 0.3 * np.sin(2 * np.pi * pitch * time) * np.sin(np.pi * time / seconds)
    soundfile.write(file := io.BytesIO(), np.tile(wave[:, None], channels), rate, format=format)
    return file.getvalue()


def write_whisper(folder):
    import torch
    import transformers as hf

    torch.manual_seed(0)
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
    sizes = {f"{half}_{key}": n for half in ("encoder", "decoder") for key, n in sizes.items()}
    config = hf.WhisperConfig(d_model=16, max_source_positions=50, init_std=0.2, **sizes)
    hf.WhisperModel(config).save_pretrained(folder)
    hf.WhisperFeatureExtractor(chunk_length=1).save_pretrained(folder)
    return folder


def write_tones(folder):
    """`fine` is class folders of the three pitches, and `coarse` a table that knows two."""
    rng, lines = np.random.default_rng(0), ["path,label"]
    (folder / "coarse").mkdir(parents=True)
    for name, pitch in PITCHES.items():
        (folder / "fine" / name).mkdir(parents=True)
        for at in range(15):
            first, second = (tone(pitch * rng.uniform(0.9, 1.1), format=f) for f in ("WAV", "FLAC"))
            (folder / "fine" / name / f"{at}.wav").write_bytes(first)
            (folder / "coarse" / f"{name}{at}.flac").write_bytes(second)
            lines.append(f"{name}{at}.flac,{'shrill' if name == 'high' else 'soft'}")
    (folder / "coarse" / "list.csv").write_text("\n".join(lines))
    paths = {"fine": "fine", "coarse": "coarse/list.csv"}
    return [
        {"name": name, "path": str(folder / path), "labels": {"pitch": "label"}}
        for name, path in paths.items()
    ]
