"""Restricted Boltzmann Machines with true likelihoods, typed columns and learned wiring.

`RBM` and `RBMClassifier` are scikit-learn estimators. `run` trains a whole experiment, and `open` reads its results.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._native import VERSION

if TYPE_CHECKING:
    from ._estimators import RBM, RBMClassifier, UnreliableEstimateWarning
    from ._results import Figure, Results, open, run

__version__ = VERSION
__all__ = ["RBM", "Figure", "RBMClassifier", "Results", "UnreliableEstimateWarning", "open", "run"]


def __getattr__(name: str) -> Any:
    # Importing scikit-learn takes about a second, which the `rbmscope` command should not have to wait for.
    if name not in __all__:
        raise AttributeError(f"module 'rbmscope' has no attribute {name!r}")
    module = "._results" if name in ("Figure", "Results", "open", "run") else "._estimators"
    return getattr(import_module(module, __name__), name)


def __dir__() -> list[str]:
    return __all__
