"""Gives an assignment the packages that it lists."""

from collections.abc import Sequence
from pathlib import Path

from ..sandbox.environment import Environment


def environment_for(packages: Sequence[str], root: Path) -> Environment:
    """Return the environment of the assignment in the folder `root`."""
    return Environment()
