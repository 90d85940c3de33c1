"""Shows how far a long step has got."""

import sys
from collections.abc import Iterable
from typing import TypeVar

_T = TypeVar("_T")


def progress(items: Iterable[_T], total: int, unit: str = "submissions") -> Iterable[_T]:
    """Return the items, with a progress bar if there is a terminal to draw it on."""
    if not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # no thread, as a killed grader is replaced by a fork
    return tqdm(items, total=total, unit=f" {unit}", leave=False)
