"""What a worker may import besides the standard library."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Environment:
    requirements: tuple[str, ...] = ()  # the exact versions, as pip takes them
    modules: tuple[str, ...] = ("numpy",)  # the top-level names that can be imported
    names: tuple[str, ...] = ("NumPy",)  # the packages to name in a message
    folder: str | None = None  # where they are installed, unless they are the grader's own
