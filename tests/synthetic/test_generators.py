import h5py
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.spatial import ConvexHull

from labelspace import InputError
from labelspace.config.project import load_project
from labelspace.data.dataset import open_spec
from labelspace.synthetic.heads import generate_heads
from labelspace.synthetic.morphable import load_morphable
from labelspace.synthetic.sprites import AP_STARTS, HP_STARTS, generate_sprites, label_index


def pictures(folder):
    table = pd.read_csv(folder / "labels.csv")
    return table, np.stack([Image.open(folder / name) for name in table["file"]]).astype(float)


def centres(pixels):
    return pixels.sum(axis=1) @ np.arange(64) / pixels.sum(axis=(1, 2))


def test_labels_have_the_papers_ranges():
    positions = np.arange(64.0)
    assert np.bincount(label_index(positions, AP_STARTS)).tolist() == [24, 16, 24]
    assert np.bincount(label_index(positions, HP_STARTS)).tolist() == [11, 15, 12, 15, 11]


def test_sprites_lie_where_their_table_says(tmp_path):
    project = load_project(generate_sprites(tmp_path / "sprites", count=30))
    assert [open_spec(spec, "image").count() for spec in project.datasets] == [30, 30]
    for shape in ("ellipses", "squares", "hearts"):
        table, pixels = pictures(tmp_path / "sprites" / shape)
        np.testing.assert_allclose(centres(pixels), 15.5 + 32 * table["true_x"] / 63, atol=0.7)


def test_the_official_npz_is_read_without_its_pickle(tmp_path):
    values = np.array([[1, shape, 1, 0, x, 0.5] for shape in (1, 2, 3) for x in (0.0, 1.0)])
    images = np.zeros((6, 64, 64), np.uint8)
    images[np.arange(6), 0, np.arange(6)] = 1
    np.savez_compressed(
        tmp_path / "d.npz", imgs=images, latents_values=values, metadata=np.array({})
    )
    generate_sprites(tmp_path / "out", count=2, source=tmp_path / "d.npz")
    table, pixels = pictures(tmp_path / "out/ellipses")
    assert (centres(pixels).tolist(), list(table["column"])) == ([2, 3], ["left-ap", "right-ap"])


def ball():
    points = np.random.default_rng(0).normal(size=(3000, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    triangles = ConvexHull(points).simplices
    inward = np.linalg.det(points[triangles]) < 0
    triangles[inward] = triangles[inward, ::-1]
    return points, triangles


def test_a_basel_file_is_scaled_by_the_root_of_its_variance(tmp_path):
    points, triangles = ball()
    basis = np.eye(points.size, 2)
    with h5py.File(tmp_path / "model.h5", "w") as file:
        file["shape/model/mean"], file["shape/model/pcaBasis"] = points.ravel(), basis
        file["shape/model/pcaVariance"], file["shape/representer/cells"] = [9.0, 4.0], triangles.T
    model = load_morphable(tmp_path / "model.h5")
    np.testing.assert_allclose(model.modes[:, 0], [[3, 0, 0], [0, 2, 0]])
    np.testing.assert_array_equal(model.triangles, triangles)


def test_an_ict_folder_gives_each_identity_less_the_neutral_head(tmp_path):
    points, triangles = ball()
    faces = "".join(f"f {a}/1 {b}/1 {c}/1\n" for a, b, c in triangles + 1)
    for name, scale in (("generic_neutral_mesh", 1), ("identity000", 1.5)):
        vertices = "".join(f"v {x} {y} {z}\n" for x, y, z in scale * points)
        (tmp_path / f"{name}.obj").write_text(vertices + faces)
    np.testing.assert_allclose(load_morphable(tmp_path).modes, [0.5 * points], atol=1e-6)


def test_heads_are_lit_from_the_stated_side_and_split_by_identity(shared_data, tmp_path):
    generate_heads(tmp_path / "out", shared_data / "heads/ict_facekit.npz", identities=3, steps=5)
    table, pixels = pictures(tmp_path / "out/heads")
    assert (table.groupby("identity")["split"].nunique() == 1).all()
    front = (table["yaw"] == "front") & (table["identity"] == 0)
    assert (np.diff(centres(pixels[front])) > 0).all()


def test_a_file_that_is_no_model_is_named(tmp_path):
    (tmp_path / "model.npz").write_text("nothing")
    with pytest.raises(InputError, match=r"model\.npz"):
        generate_heads(tmp_path / "out", tmp_path / "model.npz")
