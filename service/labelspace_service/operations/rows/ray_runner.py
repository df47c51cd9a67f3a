"""The chunk function on Ray Data. Nodes need labelspace, but neither the store nor the files."""

import logging
import os
import pickle
import site
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from labelspace.data.batch import Batch
from labelspace.errors import InputError, LabelspaceError
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import EDITS_FILE, FILES, MANIFEST_FILE
from labelspace.space.rows.relabelling import Relabelled
from labelspace_service.operations.rows.local_runner import without_samples
from labelspace_service.operations.rows.relabelling import Plan, RelabelOptions

_CHUNKS_A_CORE = 8  # sent at once, which bounds memory however large the dataset is

_loaded: dict[str, tuple[FrozenSpace, Any]] = {}  # in a Ray worker: its space, and its folder


def on_ray(address: str, plan: Plan, batches: Iterable[Batch]) -> Iterator[Relabelled]:
    with _connected(address) as ray:
        space = plan.stored.space
        paths = [space.folder / name for name in FILES]
        files = {path.name: path.read_bytes() for path in paths if path.exists()}
        files[MANIFEST_FILE] = space.manifest.model_dump_json().encode()
        files[EDITS_FILE] = space.edits.model_dump_json().encode()
        arguments = f"{plan.stored.id}.{space.revision}", [ray.put(files)], plan.options
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order = True
        context.enable_progress_bars = context.print_on_execution_start = False
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        remaining = iter(batches)
        while True:
            window = _CHUNKS_A_CORE * max(1, int(ray.cluster_resources().get("CPU", 1)))
            blocks = [ray.put(_block(batch)) for batch in islice(remaining, window)]
            if not blocks:
                return
            done = ray.data.from_arrow_refs(blocks).map_batches(
                _relabel_block, fn_args=arguments, batch_size=None, batch_format="pyarrow"
            )
            for block in done.iter_batches(batch_size=None, batch_format="pyarrow"):
                for outcome in _contents(block):
                    if isinstance(outcome, LabelspaceError):
                        raise outcome
                    yield outcome


def _block(value: object) -> pa.Table:
    """Pickle is Ray's own wire format, between our own processes. Nothing is stored in it."""
    return pa.table({"value": pa.array([pickle.dumps(value)], pa.large_binary())})


def _contents(block: pa.Table) -> Iterator[Any]:
    return (pickle.loads(cell.as_buffer()) for cell in block["value"])


def _relabel_block(
    block: pa.Table, key: str, files: list[Any], options: RelabelOptions
) -> Iterator[pa.Table]:
    import ray

    if key not in _loaded:
        _loaded.clear()
        folder = tempfile.TemporaryDirectory(prefix="labelspace-")
        for name, content in ray.get(files[0]).items():
            Path(folder.name, name).write_bytes(content)
        _loaded[key] = FrozenSpace.load(folder.name, threads=1), folder
    relabeller = options.labelling(_loaded[key][0]).relabeller
    for batch in _contents(block):
        try:
            chunk = relabeller(batch)
        except LabelspaceError as error:  # as a value, or Ray would wrap it in a traceback
            yield _block(error)
        else:
            yield _block(without_samples(chunk))


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    options: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    with ExitStack() as cleanup:
        if address == "local":
            # Even with statistics off, a new Ray head asks the cloud's metadata addresses where
            # it runs, unless this file is in its home. The other setting keeps it on loopback.
            home = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="labelspace-"))
            Path(home, "ray_bootstrap_config.yaml").write_text("{}")
            os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
            os.environ.setdefault("PYTHONUSERBASE", site.getuserbase())
            variable = "USERPROFILE" if os.name == "nt" else "HOME"
            cleanup.callback(os.environ.update, {variable: str(Path.home())})
            os.environ[variable] = home
            options["include_dashboard"] = False
        try:
            import ray
            import ray.data
        except ImportError:
            raise InputError(
                "--ray needs Ray. Install labelspace with its `ray` extra: pip install '.[ray]'."
            ) from None
        try:
            ray.init(address, **options)
        except (ConnectionError, ValueError, RuntimeError) as error:
            raise InputError(
                f"Cannot reach Ray at {address!r}: {error} Check the address, or use `--ray local`."
            ) from error
        cleanup.callback(ray.shutdown)
        try:
            yield ray
        except ray.exceptions.RayError as error:
            raise LabelspaceError(
                f"Ray failed: {str(error).strip().splitlines()[-1]}. Check that every node has "
                "this version of labelspace, and enough memory."
            ) from error
