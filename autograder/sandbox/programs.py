"""The programs that a worker may start if its environment allows any: this Python and /bin/sh."""

import os
import sys
from pathlib import Path

from .environment import Environment
from .runtime import STANDARD_LIBRARY

PYTHON = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
SHELL = Path("/bin/sh")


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
