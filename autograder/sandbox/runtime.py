"""The files that a worker has to read: the standard library and NumPy, and no other package."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

_NOT_NEEDED = ("site-packages", "dist-packages", "test", "idlelib", "ensurepip", "config-")

STANDARD_LIBRARY = Path(os.__file__).parent
LOADER_CACHE = Path("/etc/ld.so.cache")


def numpy_folder() -> Path:
    spec = find_spec("numpy")
    assert spec and spec.origin
    return Path(spec.origin).parent


def python_files() -> list[Path]:
    """Listed one by one, because site-packages often lies within the standard library."""
    numpy = numpy_folder()
    paths = [path for path in STANDARD_LIBRARY.iterdir() if not path.name.startswith(_NOT_NEEDED)]
    paths += [Path(entry) for entry in sys.path if entry.endswith("lib-dynload")]
    paths += [numpy, numpy.with_name("numpy.libs")]
    return [path for path in dict.fromkeys(paths) if path.exists()]
