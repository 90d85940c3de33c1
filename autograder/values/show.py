"""Writes values out: as Python to paste, as text to read, and as plain JSON."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..text import printable, shortened
from ..worker.protocol import Step
from .wire import MAX_DEPTH, Opaque


def call_as_code(steps: Sequence[Step], spelling: str = "") -> str:
    calls: list[str] = []
    for name, args, kwargs in steps:
        arguments = [_code(arg) for arg in args or ()]
        arguments += [f"{key}={_code(value)}" for key, value in (kwargs or {}).items()]
        text = spelling if spelling and not calls else ", ".join(arguments)
        calls.append(name if args is None else f"{name}({text})")
    if len(calls) == 1:
        return calls[0]
    return "; ".join([f"model = {calls[0]}", *(f"model.{call}" for call in calls[1:])])


def _code(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"np.array({value.tolist()!r})"
    if isinstance(value, list):
        return f"[{', '.join(map(_code, value))}]"
    return f"<{value.description}>" if isinstance(value, Opaque) else repr(value)


def as_text(value: Any, digits: int = 4, depth: int = 4) -> str:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, float):
        text = f"{value:.{digits}g}"
        return f"{text}.0" if text.lstrip("-").isdigit() else text
    if isinstance(value, Opaque):
        return f"<{printable(value.description)}>"
    if not isinstance(value, list | tuple | set | dict):
        return shortened(repr(value), 200)
    if depth == 0:
        return "..."
    if isinstance(value, dict):
        pairs = list(value.items())[:25]
        parts = [": ".join(as_text(part, digits, depth - 1) for part in pair) for pair in pairs]
    else:
        items = sorted(value, key=as_text) if isinstance(value, set) else value
        parts = [as_text(item, digits, depth - 1) for item in items[:25]]
    opening, closing = {list: ("[", "]"), tuple: ("(", ")")}.get(type(value), ("{", "}"))
    return opening + shortened(", ".join(parts + ["..."] * (len(value) > 25)), 1000) + closing


def as_json(value: Any, depth: int = MAX_DEPTH) -> Any:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, list | tuple) and depth:
        return [as_json(item, depth - 1) for item in value]
    if isinstance(value, dict) and depth:
        return {str(as_json(key, 0)): as_json(item, depth - 1) for key, item in value.items()}
    return value if isinstance(value, int | None) else as_text(value)
