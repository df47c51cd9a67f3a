"""SciPy's functions, imported when first called. Outside `training`, take them from here.

Serving and relabelling call none, so they start sooner, and run in the light install.
"""

from importlib import import_module
from typing import Any

from labelspace.extras import require


class _Deferred:
    """Stands for a function or a submodule of SciPy, which is imported when it is first used."""

    def __init__(self, module: str, name: str) -> None:
        self._module, self._name = module, name
        self._found: Any = None

    def _load(self) -> Any:
        if self._found is None:
            require("extend", "Learning from rows", "scipy")
            self._found = getattr(import_module(self._module), self._name)
        return self._found

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self._load()(*arguments, **options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # copying and introspection ask for these, and must not import
            raise AttributeError(name)
        return getattr(self._load(), name)


cho_solve = _Deferred("scipy.linalg", "cho_solve")
cholesky = _Deferred("scipy.linalg", "cholesky")
eigh = _Deferred("scipy.linalg", "eigh")
lapack = _Deferred("scipy.linalg", "lapack")
solve_triangular = _Deferred("scipy.linalg", "solve_triangular")
approx_fprime = _Deferred("scipy.optimize", "approx_fprime")
isotonic_regression = _Deferred("scipy.optimize", "isotonic_regression")
minimize = _Deferred("scipy.optimize", "minimize")
csr_array = _Deferred("scipy.sparse", "csr_array")
expit = _Deferred("scipy.special", "expit")
log_softmax = _Deferred("scipy.special", "log_softmax")
logsumexp = _Deferred("scipy.special", "logsumexp")
ndtri = _Deferred("scipy.special", "ndtri")
