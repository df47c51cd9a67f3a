"""ONNX graphs, run by onnxruntime on a GPU where it offers one."""

import os
import threading
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from labelspace.errors import InputError

_SLOWER = ["SkipLayerNormFusion"]  # on a CPU, the fused operator takes four times as long


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _runtime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, on import
    import onnxruntime

    return onnxruntime


def has_gpu() -> bool:
    return "CUDAExecutionProvider" in _runtime().get_available_providers()


class Graph:
    """One graph, loaded on first use. Safe to call from several threads."""

    def __init__(self, path: Path, threads: int | None = None) -> None:
        self.path = path
        self._threads = threads
        self._session: Any = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type["Graph"], tuple[Path, int | None]]:
        return Graph, (self.path, self._threads)

    def __call__(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        if self._session is None:
            with self._lock:
                self._session = self._session or self._open()
        outputs: list[NDArray[Any]] = self._session.run(None, inputs)
        return outputs

    def _open(self) -> Any:
        onnxruntime = _runtime()
        options = onnxruntime.SessionOptions()
        # onnxruntime ignores CPU affinity and OMP_NUM_THREADS, and its idle threads spin.
        options.intra_op_num_threads = self._threads or usable_cores()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 3
        providers: list[object] = ["CPUExecutionProvider"]
        if has_gpu():
            # TF32 keeps three digits, too few for the 1e-4 agreement between CPU and GPU.
            providers.insert(0, ("CUDAExecutionProvider", {"use_tf32": "0"}))
        try:
            return onnxruntime.InferenceSession(
                self.path, options, providers=providers, disabled_optimizers=_SLOWER
            )
        except Exception as error:  # onnxruntime's errors share no base class
            raise InputError(
                f"Cannot load {self.path}: {error}. Restore the space from a copy, or fit it again."
            ) from error
