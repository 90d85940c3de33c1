"""Decides what a worker can import, before any submission is loaded."""

import site
import sys


def settle_in() -> None:
    """Leave only the standard library and NumPy importable, whatever else is installed."""
    del sys.path[-2:]  # see launcher.python_command
    allowed = {*sys.stdlib_module_names, "numpy", "__main__"}
    for name in list(sys.modules):
        if name.partition(".")[0] not in allowed:
            del sys.modules[name]
    site.setquit()
