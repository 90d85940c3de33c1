"""Decides what a worker can import, and makes it repeatable, before any submission is loaded."""

import importlib
import os
import random
import site
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

# The parts of a package that most homework uses, and that importing the package leaves out.
_SLOW_PARTS = {
    "matplotlib": "pyplot backends.backend_agg",
    "pandas": "io.formats.string io.formats.csvs",
    "scipy": "integrate interpolate linalg optimize sparse spatial special stats",
    "sklearn": """cluster compose datasets decomposition ensemble feature_extraction.text impute
        linear_model metrics model_selection neighbors pipeline preprocessing svm
        tree""",
}
_entropy = random.Random(0)  # stands in for the operating system's


def borrow(paths: Sequence[str], worker: str) -> Any:
    """Import what comes from the grader's own folders, before `restrict`. Return `worker`."""
    for path in paths:
        importlib.import_module(os.path.basename(path).removesuffix(".py"))
    module, _, name = worker.partition(":")
    return getattr(importlib.import_module(module), name)


def restrict(modules: Sequence[str], preload: Sequence[str], folder: str | None) -> None:
    """Leave only the standard library and `modules` importable, and import `preload`."""
    importlib.import_module("numpy")  # while the grader's own is still on the path
    del sys.path[-2:]  # see launcher.python_command
    allowed = {*sys.stdlib_module_names, *modules, "__main__"}
    for name in list(sys.modules):
        if name.partition(".")[0] not in allowed:
            del sys.modules[name]
    site.setquit()
    _replace_entropy()
    if folder and "matplotlib" in modules:
        _set_up_matplotlib(folder)
    import_all(preload)


def import_all(packages: Sequence[str]) -> None:
    """Import packages and their slow parts, so that no student's time is spent on that."""
    for name in packages:
        for part in ["", *(f".{part}" for part in _SLOW_PARTS.get(name, "").split())]:
            with suppress(Exception):  # whoever needs it will get the same error
                importlib.import_module(name + part)


def seed() -> None:
    """Give this worker the same random numbers as every other, and its children their own."""
    _reseed(0)
    os.register_at_fork(
        after_in_child=lambda: _reseed(_entropy.getrandbits(64)),
        after_in_parent=_entropy.random,
    )


def _reseed(number: int) -> None:
    _entropy.seed(number + 1)
    random.seed(number)


def _replace_entropy() -> None:
    """Make whatever is left unseeded draw from `_entropy`. NumPy does so through `secrets`."""
    real_seed = random.Random.seed

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        real_seed(self, _entropy.getrandbits(128) if a is None else a, version)

    random._urandom = _entropy.randbytes  # type: ignore[attr-defined]
    random.Random.seed = seed  # type: ignore[method-assign]
    random.seed = random._inst.seed


def _set_up_matplotlib(folder: str) -> None:
    """Let it draw to files only, and with its own fonts, as a worker can't read the machine's."""
    os.environ["MPLCONFIGDIR"] = os.path.join(folder, ".matplotlib")  # keeps its list of fonts
    matplotlib: Any = importlib.import_module("matplotlib")
    importlib.import_module("matplotlib.pyplot")
    del os.environ["MPLCONFIGDIR"]
    fonts = matplotlib.font_manager.fontManager
    fonts.ttflist = [font for font in fonts.ttflist if font.fname.startswith(folder)]
    matplotlib.use = lambda *args, **kwargs: None
    warnings.filterwarnings(
        "ignore", "(FigureCanvasAgg is non-interactive|Matplotlib is currently)"
    )
