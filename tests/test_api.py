import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import labelspace
from benchmarks.places import ROOT
from labelspace.config.project import load_project
from labelspace.data.dataset import open_spec
from tests import levels


def test_a_saved_space_projects_without_torch(tmp_path):
    levels.space().save(tmp_path / "space")
    vector = levels.vectors([0.3])[0].tolist()
    program = (
        "import sys, labelspace\n"
        f"print(labelspace.load('space').project({vector}).coordinates['level'].item())\n"
        "assert 'torch' not in sys.modules"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, check=True
    )
    expected = levels.space().project(vector).coordinates["level"].item()
    assert float(done.stdout) == pytest.approx(expected, abs=1e-6)


def test_a_batch_gives_what_each_sample_gives_alone():
    space, vectors = levels.space(), levels.vectors(np.linspace(0, 1, 300))
    alone = [space.project(vector).coordinates["level"][0] for vector in vectors]
    np.testing.assert_allclose(space.project(vectors).coordinates["level"], alone, atol=1e-4)


def test_a_bad_sample_is_named_by_its_index():
    with pytest.raises(labelspace.SampleError, match=r"Sample 1 .* 2 numbers, not 12"):
        levels.space().project([[0.0] * 12, [1.0, 2.0]])


def test_a_frames_columns_are_taken_by_name():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((200, 3)), columns=list("abc"))
    frame["size"] = np.where(frame["a"] > 0.5, "large", "small")
    dataset = {"name": "sizes", "data": frame, "sample": list("abc"), "labels": {"size": "size"}}
    space = labelspace.fit({"modality": "vector", "datasets": [dataset]})
    expected = space.project(frame[list("abc")].to_numpy()).coordinates["size"][:, 0]
    turned = frame[list("cba")]
    np.testing.assert_allclose(space.project(turned).coordinates["size"][:, 0], expected)
    np.testing.assert_allclose(space.relabel(turned).to_pandas()["size_0"], expected, atol=1e-5)
    assert space.merge(to="sizes").to_pandas()["size_label"].tolist() == frame["size"].tolist()


def test_no_output_replaces_a_source_or_loses_a_row(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).random((200, 3)), columns=list("abc"))
    frame["size"] = np.where(frame["a"] > 0.5, "large", "small")
    frame.to_csv(source := tmp_path / "sizes.csv", index=False)
    (other := tmp_path / "other.csv").write_text(frame[:99].to_csv(index=False) + "ragged\n")
    (link := tmp_path / "link.csv").symlink_to(source)
    dataset = {"name": "sizes", "path": source, "sample": list("abc"), "labels": {"size": "size"}}
    project = {"modality": "vector", "datasets": [dataset]}
    space = labelspace.fit(project, tmp_path / "space")
    loaded, before = labelspace.load(tmp_path / "space"), (source.read_text(), other.read_text())
    for write in (
        lambda: space.merge(source),
        lambda: loaded.merge(link, project=project),
        lambda: space.relabel(other, link),
        lambda: loaded.relabel(other, source),
    ):
        with pytest.raises(labelspace.ConflictError, match="source of"):
            write()
    with pytest.raises(labelspace.ConflictError, match="would lose a row"):
        loaded.relabel(other, other)
    assert (source.read_text(), other.read_text()) == before
    assert space.merge(tmp_path / "out.csv").written == 200
    assert space.relabel(other, tmp_path / "out.csv").written == 99


def test_a_mistyped_option_suggests_the_right_one():
    with pytest.raises(labelspace.InputError, match="Did you mean 'sample'"):
        levels.space().relabel(levels.rows(3, ["a"], 0), sampel="vector")


def test_a_space_from_a_newer_release_or_a_damaged_one_is_refused(tmp_path):
    levels.space().save(tmp_path / "space")
    path = tmp_path / "space/manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))
    with pytest.raises(labelspace.InputError, match="newer labelspace"):
        labelspace.load(tmp_path / "space")
    path.write_text("{")
    with pytest.raises(labelspace.InputError, match="is damaged"):
        labelspace.load(tmp_path / "space")


def test_the_emotion_example_reads_the_corpora_as_they_lie(shared_data, tmp_path):
    text = (ROOT / "examples/emotions.yaml").read_text()
    (tmp_path / "p.yaml").write_text(text.replace("../../shared/data", str(shared_data)))
    counts = [
        open_spec(spec, "text").count() for spec in load_project(tmp_path / "p.yaml").datasets
    ]
    assert counts == [54_263, 17_528 + 9_674]  # one of the 9,675 neutral lines is blank
