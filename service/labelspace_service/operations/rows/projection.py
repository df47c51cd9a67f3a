"""Projecting samples and decoding points, for callers that do not hold the library's objects."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PIL import Image

from labelspace.config.reader_options import ReaderOptions
from labelspace.data.dataset import open_dataset
from labelspace.errors import InputError
from labelspace.kinds.gaussians import Prior
from labelspace.limits import current_limits
from labelspace.modalities import modality_named, modality_of_file
from labelspace.modalities.image import Images
from labelspace.space import decoding
from labelspace.space.loaded import FrozenSpace
from labelspace_service.operations.catalogue.spaces import StoredSpace, open_space
from labelspace_service.store.store import Store

_DATASETS = (
    *(".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx", ".npz", ".zip", ".gz"),
    *(".sav", ".zsav", ".dta", ".arff"),
)


def open_warm_space(store: Store, reference: str, known: StoredSpace | None) -> StoredSpace:
    """As `open_space`, with the encoder loaded, so that no request waits for that."""
    opened = open_space(store, reference, known)
    if known is None or known.id != opened.id:
        warm_up(opened.space)
    return opened


def warm_up(space: FrozenSpace) -> None:
    """Load the graphs by running them once."""
    space.project([modality_named(space.modality).example(space.manifest.inputs)])


def check_files(space: FrozenSpace, files: list[bytes]) -> list[bytes]:
    """For files whose names are not known, and which are taken for images."""
    takes_files = modality_named(space.modality).suffixes
    return check_samples(space, space.modality if takes_files else Images.name, files)


def check_samples(space: FrozenSpace, modality: str, samples: list[Any]) -> list[Any]:
    """Besides being clear, this keeps a text from being opened as the path of an image."""
    given, taken = modality_named(modality).plural, modality_named(space.modality).plural
    if modality not in (space.modality, modality_named(space.modality).document_modality):
        raise InputError(
            f"Space {space.name!r} takes {taken}, not {given}. "
            f"Give it {taken}, or name another space."
        )
    if not samples:
        raise InputError(f"There are no {given} to project. Give at least one.")
    if len(samples) > 1 and len(samples) > (limits := current_limits()).batch_length:
        raise limits.exceeded("batch_length", f"The batch has {len(samples):,} items")
    return samples


def project_together(
    space: FrozenSpace, requests: list[list[Any]], taxonomy: str | None, prior: Prior
) -> list[dict[str, Any] | Exception]:
    """Each request's own reply or error, from one call of the encoder where all are sound."""
    samples = [sample for request in requests for sample in request]
    try:
        reply = space.project(samples, taxonomy=taxonomy, prior=prior).to_json()
    except Exception as error:
        if len(requests) == 1:
            return [error]
        return [project_together(space, [request], taxonomy, prior)[0] for request in requests]
    results = iter(reply["results"])
    return [reply | {"results": [next(results) for _ in request]} for request in requests]


def decode(
    space: FrozenSpace,
    at: Mapping[str, float | list[float] | str],
    *,
    like: bytes | Path | None = None,
    taxonomy: str | None = None,
    traverse: str | None = None,
    axis: int = 0,
    steps: int = 9,
) -> Image.Image:
    if traverse is None:
        return decoding.decode(space, at, like=like, taxonomy=taxonomy)
    if at:
        raise InputError("A traversal takes no coordinates. Give an image to start from instead.")
    return decoding.traverse(space, traverse, axis, steps=steps, like=like)


def as_png(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def read_files(space: FrozenSpace, files: list[Path]) -> tuple[list[str], list[Any]]:
    """The samples that `files` hold, and a name for each. An image or a text is one file."""
    names: list[str] = []
    samples: list[Any] = []
    modality = modality_named(space.modality)
    for file in files:
        check_samples(space, (modality_of_file(file.name) or modality).name, [file])
        if modality.by_column:
            dataset = open_dataset(file, ReaderOptions(), modality=modality.name)
            for batch in space.aligned(dataset).batches(4096):
                if batch.rejected:
                    raise InputError(f"{batch.rejected[0]}. Mend the row, or use `relabel`.")
                names += [f"{file}[{key}]" for key in batch.ids]
                samples += list(batch.samples)
        elif file.is_dir() or file.suffix.lower() in _DATASETS:
            raise InputError(f"{file} is a dataset, not one sample. Use `labelspace relabel`.")
        else:
            names.append(str(file))
            samples.append(modality.from_file(file))
    return names, samples
