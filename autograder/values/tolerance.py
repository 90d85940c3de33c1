"""How close an answer has to be. The settings use this before NumPy may be imported."""

from typing import NamedTuple


class Tolerance(NamedTuple):
    rtol: float
    atol: float
    exact_types: bool = False
