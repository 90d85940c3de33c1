"""Watches for what a grader sets up in its own process, and expects the student's code to see.

A seed is passed on to the worker. A patch can't be, so it is the grader's fault, and the message
points to `Case.script`.
"""

import builtins
import random
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest

from ..assignment.folder import Assignment

USE_A_SCRIPT = "The student's code runs in another process. Use Case.script to do this beside it."


class Boundary:
    def __init__(self, assignment: Assignment) -> None:
        self._own_folder = str(assignment.reference)
        self._input = builtins.input, sys.stdin
        self._patches: dict[int, str] = {}  # what each active patcher has replaced
        self._seeds: dict[str, tuple[Any, Callable[[], bool]]] = {}
        self._watch_seed(random, random.getstate)
        self._watch_seed(np.random, lambda: repr(np.random.get_state(legacy=True)[2:]))  # type: ignore[index]
        _after(pytest.MonkeyPatch, "setattr", self._patched)
        _after(pytest.MonkeyPatch, "delattr", self._patched)
        _after(pytest.MonkeyPatch, "setenv", self._patched)
        _after(pytest.MonkeyPatch, "undo", self._unpatched)
        if mock := sys.modules.get("unittest.mock"):
            patcher = type(mock.patch("builtins.print"))
            _after(patcher, "__enter__", lambda p: self._patched(p, p.target, p.attribute))
            _after(patcher, "__exit__", self._unpatched)

    def problem(self) -> str:
        """Return what the student's code would wrongly fail to see if it were called now."""
        if self._patches:
            return f"it calls the student's code while {min(self._patches.values())} is patched"
        if (builtins.input, sys.stdin) != self._input:
            return "it calls the student's code while the input is replaced"
        return ""

    def take_seeds(self) -> list[tuple[str, Any]]:
        """Return each generator that has just been seeded, with its seed.

        One that the grader has drawn from since is for its own inputs, and stays secret.
        """
        seeds = [(name, seed) for name, (seed, is_fresh) in self._seeds.items() if is_fresh()]
        self._seeds = {}
        return seeds

    def _watch_seed(self, module: Any, position: Callable[[], object]) -> None:
        def seeded(*args: Any, **kwargs: Any) -> None:
            seed, start = next(iter([*args, *kwargs.values()]), None), position()
            self._seeds[module.__name__] = seed, lambda: position() == start

        _after(module, "seed", seeded)

    def _patched(self, patcher: object, target: Any, name: Any = "", *_: Any, **__: Any) -> None:
        if type(target).__name__ == "Remote":  # the student's own object, which does get it
            return
        place = target if isinstance(target, str) else f"{getattr(target, '__name__', '')}.{name}"
        is_own = str(getattr(target, "__file__", "")).startswith(self._own_folder)
        if not is_own and place not in ("sys.stdout", "sys.stderr"):  # prints do come back
            self._patches[id(patcher)] = place

    def _unpatched(self, patcher: object, *_: Any) -> None:
        self._patches.pop(id(patcher), None)


def _after(owner: Any, name: str, then: Callable[..., None]) -> None:
    """Have `then` called with the same arguments after each call of a function or method."""
    original = getattr(owner, name)

    def watched(*args: Any, **kwargs: Any) -> Any:
        value = original(*args, **kwargs)
        then(*args, **kwargs)
        return value

    setattr(owner, name, watched)
