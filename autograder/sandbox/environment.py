"""What a worker may use besides the standard library. Light to import."""

import os
import sys
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

# So that packages open no windows, and start no threads or processes of their own.
PACKAGE_SETTINGS = {
    "MPLBACKEND": "agg",
    "JOBLIB_MULTIPROCESSING": "0",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
}


@dataclass(frozen=True)
class Environment:
    """The one value from which a worker's import path and its confinement follow."""

    requirements: tuple[str, ...] = ()  # the exact versions, as pip takes them
    modules: tuple[str, ...] = ("numpy",)  # the top-level names that can be imported
    names: tuple[str, ...] = ("NumPy",)  # the packages to name in a message
    folder: str | None = None  # where they are installed, unless they are the grader's own
    preload: tuple[str, ...] = ()  # the modules to import before any submission is loaded
    programs: bool = False  # whether a worker may start this Python and /bin/sh
    borrowed: tuple[str, ...] = ()  # the paths of any `modules` that the grader has itself
    worker: str = "autograder.worker.requests:Worker"  # the class that answers the requests

    def numpy(self) -> Path:
        """Return the folder of the NumPy that workers use."""
        return Path(self.folder, "numpy") if self.folder else own_numpy()

    def paths(self) -> list[Path]:
        """Return the folders that may hold the packages' files."""
        numpy = self.numpy()
        paths = [numpy.parent] if self.folder else [numpy, numpy.with_name("numpy.libs")]
        return [*paths, *map(Path, self.borrowed)]

    def activate(self) -> None:
        """Make the packages importable in this process. Call it before NumPy is imported."""
        if self.folder and self.folder not in sys.path:
            # After the standard library, and before the grader's own packages.
            sys.path.insert(sys.path.index(str(own_numpy().parent)), self.folder)
            os.environ.update(PACKAGE_SETTINGS)


@cache
def own_numpy() -> Path:
    """Return the folder of the NumPy that was installed with the grader."""
    spec = find_spec("numpy")
    assert spec and spec.origin
    return Path(spec.origin).parent
