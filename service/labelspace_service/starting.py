"""What makes a process start sooner. Most of a short command's time goes to its imports."""

import atexit
import gc
import sys


class _NoPandas:
    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("This process runs without pandas.", name=name)


def start_quickly(*, needs_pandas: bool) -> None:
    """Arrow imports pandas wherever it finds it, though only a fit's libraries and Ray use it."""
    gc.set_threshold(100_000)  # what is imported never becomes garbage
    atexit.register(gc.freeze)
    if not needs_pandas:
        sys.meta_path.insert(0, _NoPandas())
