"""Reading a morphable head model: an npz, an ICT-FaceKit folder or a Basel Face Model 2019 file."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from labelspace.errors import InputError
from labelspace.extras import require

MODES = 40  # later modes barely move a pixel at 64 by 64
# ICT-FaceKit numbers its face, head and neck first; its eyeballs lie in this stretch.
_ICT_SKIN, _ICT_EYES = (0, 11248), (21451, 24591)


@dataclass(frozen=True)
class MorphableModel:
    """A head is `mean` plus standard normal weights times `modes`; y is up, the nose towards +z."""

    mean: NDArray[np.float32]  # (vertices, 3)
    modes: NDArray[np.float32]  # (modes, vertices, 3)
    triangles: NDArray[np.int64]  # (triangles, 3)


def load_morphable(path: Path) -> MorphableModel:
    try:
        if path.is_dir():
            mean, modes, triangles = _facekit(path)
        elif path.suffix.lower() in (".h5", ".hdf5"):
            mean, modes, triangles = _basel(path)
        else:
            with np.load(path, allow_pickle=False) as arrays:
                mean, modes, triangles = arrays["mean"], arrays["modes"], arrays["triangles"]
        if modes.shape[1:] != mean.shape or triangles.max() >= len(mean):
            raise ValueError("its mean, modes and triangles do not match")
    except (OSError, KeyError, ValueError, TypeError, zipfile.BadZipFile) as error:
        raise InputError(
            f"Cannot read a head model from {path}: {error}. Name an npz with `mean`, `modes` "
            "and `triangles`, an ICT-FaceKit folder, or a Basel Face Model 2019 .h5 file."
        ) from error
    return MorphableModel(
        mean.astype(np.float32), modes[:MODES].astype(np.float32), triangles.astype(np.int64)
    )


_Arrays = tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.int64]]


def _basel(path: Path) -> _Arrays:
    require("formats", f"Reading {path.name}", "h5py")
    import h5py

    with h5py.File(path) as file:
        model = file["shape/model"]
        # The basis is orthonormal, so a mode is its column times the root of its variance.
        modes = model["pcaBasis"][:, :MODES] * np.sqrt(model["pcaVariance"][:MODES])
        mean = model["mean"][:].reshape(-1, 3)
        return mean, modes.T.reshape(-1, *mean.shape), file["shape/representer/cells"][:].T


def _facekit(folder: Path) -> _Arrays:
    if (folder / "FaceXModel").is_dir():
        folder = folder / "FaceXModel"
    mean, triangles = _obj(folder / "generic_neutral_mesh.obj")
    identities = sorted(folder.glob("identity*.obj"))[:MODES]
    if not identities:
        raise ValueError("it has no identity000.obj")
    visible = (triangles < _ICT_SKIN[1]) | (
        (triangles >= _ICT_EYES[0]) & (triangles < _ICT_EYES[1])
    )
    modes = np.stack([_obj(file)[0] - mean for file in identities])
    return mean, modes, triangles[visible.all(axis=1)]


def _obj(path: Path) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    vertices, triangles = [], []
    for line in path.read_text(encoding="utf-8", errors="replace").splitlines():
        kind, *fields = line.split() or [""]
        if kind == "v":
            vertices.append([float(field) for field in fields[:3]])
        elif kind == "f":
            corners = [int(field.partition("/")[0]) - 1 for field in fields]
            triangles += [[corners[0], *corners[i : i + 2]] for i in range(1, len(corners) - 1)]
    return np.array(vertices), np.array(triangles, dtype=np.int64)
