"""Replaces some of the student's functions with correct ones that the grader answers for."""

import inspect
import sys
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from copy import copy
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from ..values import wire
from ..values.mirror import updated
from .program import Program
from .protocol import Step

# From an encoded call to [the reference's `Worker.answer`, whether to make its changes to the
# arguments], or to why there is no answer.
Ask = Callable[[bytes], Any]


class NoAnswer(ValueError):
    """A correct version of the function has no answer for these arguments."""


def install(program: Program, examples: Sequence[tuple[Step, bool]], ask: Ask) -> ExitStack:
    """Stand in for the function of each example, until the result is closed.

    Each example comes with whether the student's own function is safe to try on it, which shows
    the kind of container that the rest of their code expects from it.
    """
    models = [
        program.attempt(lambda: program.run([step]), 0).value if returns else None  # noqa: B023
        for step, returns in examples
    ]
    undo = ExitStack()
    undo.callback(program.loader.stand_ins.clear)
    namespaces = {file: vars(module) for file, module in program.loader.modules.items()}
    for (step, _), model in zip(examples, models, strict=True):
        in_order = [namespaces.get(program.graded.get(step.name, ""), {}), *namespaces.values()]
        own = next((names[step.name] for names in in_order if step.name in names), None)
        replacement = _stand_in(own, step, model, ask)
        for file, names in namespaces.items():
            aliases = [name for name, value in names.items() if callable(own) and value is own]
            if step.name not in names:  # it could not be defined
                aliases.append(step.name)
                undo.callback(names.pop, step.name, None)
            undo.callback(names.update, {name: names[name] for name in aliases if name in names})
            names.update(dict.fromkeys(aliases, replacement))
            program.loader.stand_ins |= {(file, alias): replacement for alias in aliases}
    return undo


def _stand_in(own: Any, example: Step, model: Any, ask: Ask) -> Callable[..., Any]:
    count, known = len(example.args), example.kwargs or {}

    def stand_in(*args: Any, **kwargs: Any) -> Any:
        if callable(own) and (kwargs or len(args) != count):
            with suppress(TypeError):
                args, kwargs = _in_order(inspect.signature(own).bind(*args, **kwargs))
        answer = ask(wire.encode([example.name, list(args), kwargs]))
        if isinstance(answer, str):
            raise NoAnswer(answer)
        value, changed, printed = wire.decode(answer[0], real=True)
        given = dict(enumerate(args)) | kwargs
        for key, new in changed.items() if answer[1] else ():
            old = given[key]
            is_alike = isinstance(old, np.ndarray) == isinstance(new, np.ndarray)
            _write_into(old, new if is_alike else _as_student_returns(old, new))
        sys.stdout.write(printed)
        return _as_student_returns(model, value)

    def _in_order(bound: inspect.BoundArguments) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """Pass by position, as the student may have renamed the parameters or added some."""
        extra = {
            name: value
            for name, value in list(bound.arguments.items())[count:]
            if name in known or value is not bound.signature.parameters[name].default
        }
        return (
            (bound.args[:count], extra) if len(bound.args) >= count else (bound.args, bound.kwargs)
        )

    return stand_in


def _as_student_returns(model: Any, answer: Any) -> Any:
    """Put the answer in the containers that the student's own function uses."""
    if isinstance(model, np.ndarray) and model.ndim and isinstance(answer, np.ndarray | list):
        array = np.asarray(answer)
        if model.ndim == array.ndim + 1 and model.shape[-1] == 1:
            array = array[..., None]
        if array.dtype.kind in "biu" and (array.astype(model.dtype) == array).all():
            array = array.astype(model.dtype)
        return array.view(type(model))
    if isinstance(model, list | tuple) and model:
        is_row = isinstance(answer, np.ndarray) and answer.ndim == 1 and isinstance(model, list)
        if is_row and isinstance(model[0], int | float | np.generic):  # far quicker in one step
            return list(answer) if isinstance(model[0], np.generic) else answer.tolist()
        if isinstance(answer, list | tuple | np.ndarray):
            same_length = len(model) == len(answer) and isinstance(model, tuple)
            models = model if same_length else [model[0]] * len(answer)
            make = getattr(model, "_make", tuple) if same_length else tuple  # a named tuple's
            items = list(map(_as_student_returns, models, answer))
            return items if isinstance(model, list) else make(items)
        return [answer] if len(model) == 1 and isinstance(answer, np.generic) else answer
    if isinstance(model, dict) and isinstance(answer, dict) and type(model) is not dict:
        own = copy(model)  # such as a Counter, or a defaultdict with its factory
        own.clear()
        own.update(answer)
        return own
    if isinstance(model, deque | frozenset) and isinstance(answer, list | set):
        return type(model)(answer)
    plain = answer.item() if isinstance(answer, np.generic) else answer
    if isinstance(model, Fraction | Decimal) and isinstance(plain, int | float):
        return type(model)(plain)
    return answer if isinstance(model, np.generic) else plain


def _write_into(old: Any, new: Any) -> Any:
    """Return the student's own container with the new contents, or else the new value."""
    if isinstance(old, list | deque) and isinstance(new, list):
        # Rows that stay where they are keep being the same lists, which the caller may hold.
        is_moved = sorted(map(wire.encode, old)) == sorted(map(wire.encode, new))
        if len(old) == len(new) and not is_moved:
            new = list(map(_write_into, old, new))
        old.clear()
        old.extend(new)
        return old
    if isinstance(old, dict) and isinstance(new, dict):
        new = {key: _write_into(old.get(key), value) for key, value in new.items()}
        old.clear()
        old.update(new)
        return old
    return updated(old, new)
