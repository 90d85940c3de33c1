"""The files that a worker has to read: the standard library and its environment's packages."""

import os
import sys
from pathlib import Path

from .environment import Environment

_NOT_NEEDED = ("site-packages", "dist-packages", "test", "idlelib", "ensurepip", "config-")

STANDARD_LIBRARY = Path(os.__file__).parent
LOADER_CACHE = Path("/etc/ld.so.cache")
_TIME_ZONES = Path("/usr/share/zoneinfo")


def python_files(environment: Environment) -> list[Path]:
    """Return them one by one, because site-packages often lies within the standard library."""
    paths = [path for path in STANDARD_LIBRARY.iterdir() if not path.name.startswith(_NOT_NEEDED)]
    paths += [Path(entry) for entry in sys.path if entry.endswith("lib-dynload")]
    paths += [_TIME_ZONES, *environment.paths()]
    return [path for path in dict.fromkeys(paths) if path.exists()]
