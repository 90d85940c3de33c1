"""The Python that a worker gets: the files that it reads, and any programs that it may start."""

import os
import sys
from pathlib import Path

from .environment import Environment

_NOT_NEEDED = ("site-packages", "dist-packages", "test", "idlelib", "ensurepip", "config-")

STANDARD_LIBRARY = Path(os.__file__).parent
PYTHON = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
SHELL = Path("/bin/sh")
LOADER_CACHE = Path("/etc/ld.so.cache")
_TIME_ZONES = Path("/usr/share/zoneinfo")


def python_files(environment: Environment) -> list[Path]:
    """List the standard library, part by part as it often holds site-packages, and the packages."""
    paths = [path for path in STANDARD_LIBRARY.iterdir() if not path.name.startswith(_NOT_NEEDED)]
    paths += [Path(entry) for entry in sys.path if entry.endswith("lib-dynload")]
    paths += [_TIME_ZONES, *environment.paths()]
    return [path for path in dict.fromkeys(paths) if path.exists()]


def make_venv(folder: Path, environment: Environment) -> None:
    """Make a virtual environment, of links, whose Python sees only the environment's packages."""
    packages = folder / "lib" / STANDARD_LIBRARY.name / "site-packages"
    packages.mkdir(parents=True)
    installed = Path(environment.folder).iterdir() if environment.folder else environment.paths()
    for path in {*installed, *map(Path, environment.borrowed)}:
        (packages / path.name).symlink_to(path)
    (folder / "bin").mkdir()
    for name, program in {"python": PYTHON, "python3": PYTHON, "sh": SHELL}.items():
        (folder / "bin" / name).symlink_to(program)
    (folder / "pyvenv.cfg").write_text(
        f"home = {PYTHON.parent}\ninclude-system-site-packages = false\n"
    )


def use_venv(folder: Path) -> None:
    """Make its Python the one that is found, by name or as `sys.executable`."""
    sys.executable = str(folder / "bin/python")
    os.environ["PATH"] = f"{folder / 'bin'}:{os.environ['PATH']}"
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    os.environ["LD_ORIGIN_PATH"] = str(PYTHON.parent)  # a jail has no /proc to tell the loader
