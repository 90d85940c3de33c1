"""The `student` fixture: the student's module and its objects, as a grader sees them.

They stay in the worker. Data comes back as data, and any other object as a `Remote`.
"""

import re
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import pytest

from ..assignment.folder import Assignment
from ..feedback.examples import MAX_CALL, call_example
from ..result import Example
from ..text import shortened
from ..values import wire
from ..values.mirror import SHARED, Mirror
from ..values.show import arguments_as_code
from ..worker.objects import EXCEPTION_CLASS
from ..worker.protocol import MAX_FREE_REPLY, Outcome
from .boundary import USE_A_SCRIPT, Boundary

_MAX_PRINTED = 2000

Ask = Callable[..., Any]  # sends a message to `graders._serve`, and returns its reply


class Call(NamedTuple):
    """One use of the student's code, kept in case a test fails."""

    name: str
    arguments: bytes | None  # encoded before the call could change them
    outcome: Outcome  # with its value encoded

    def example(self) -> Example:
        text, outcome = self.name, self.outcome
        if self.arguments:
            text += f"({arguments_as_code(*wire.decode(self.arguments))})"
        printed = shortened(outcome.printed + outcome.warned, _MAX_PRINTED)
        value = wire.decode(outcome.value) if outcome.kind == "returned" else None
        outcome = outcome._replace(value=value, printed=printed, warned="")
        return call_example(shortened(text, MAX_CALL), outcome)


class Failure(pytest.fail.Exception):  # type: ignore[name-defined, misc]
    """The student's code is wrong, missing or stopped. `except Exception` doesn't catch it."""

    def __init__(self, kind: str, call: Call | None = None) -> None:
        super().__init__(kind, pytrace=False)
        self.kind, self.call = kind, call


class StudentError(Exception):
    """An exception from the student's code. Each is also an instance of the matching class here."""

    kind = "raised"
    call: Call | None = None

    def __str__(self) -> str:
        return str(self.args[0]) if self.args else ""


class Student:
    """Carries out what a grader does to a `Remote`."""

    def __init__(self, ask: Ask, boundary: Boundary, assignment: Assignment) -> None:
        self._ask = ask
        self._boundary = boundary
        helpers = [code for name, code in assignment.provided.items() if name.endswith(".py")]
        code = b"\n".join([*assignment.solution_files().values(), *helpers])
        text = code.decode(errors="replace")
        self._required = {*re.findall(r"(?:def|class) +(\w+)", text), *assignment.defined_names}
        self.classes = set(re.findall(r"class +(\w+)", text))  # those that the reference has too
        self._exceptions: dict[str, type] = {}
        self._remotes: dict[int, Remote] = {}
        self.generation = 0
        self.module = Remote(self, None, "")

    def begin(self, test: str) -> None:
        self._test = test
        self.has_answered = False
        self.last_call: Call | None = None

    def act(self, action: str, *args: Any, name: str = "", kwargs: Any = None) -> Any:
        """Have the worker do something to its objects, and return or raise what comes of it."""
        if problem := self._boundary.problem():
            self._refuse(problem)
        generation = self._ask("worker")
        if is_new := generation != self.generation:
            self.generation, self._remotes = generation, {}
            self._mirror = Mirror(0, self._encode, self._decode)
        share, is_call = self._mirror.share, action == "call"
        arguments = wire.encode([args[1:], kwargs], other=_describe) if is_call else None
        shared = [*map(share, args)], {key: share(value) for key, value in (kwargs or {}).items()}
        request = self._encode([action, *shared]), self._mirror.changes()
        outcome = self._ask("act", *request, self._boundary.take_seeds(), is_new)
        self.has_answered = True
        sys.stdout.write(outcome.printed)
        sys.stderr.write(outcome.warned)
        value, shown = None, wire.encode(None)
        if outcome.value is not None:
            try:
                encoded, changes = wire.decode(outcome.value)
                self._mirror.apply(changes)
                value = self._decode(encoded)
                shown = wire.encode(value, MAX_FREE_REPLY, _describe)
            except Exception:  # it sent something else, or it was too large
                value = wire.Opaque("very large or unreadable value")
                shown = wire.encode(value)
        call = Call(name, arguments, outcome._replace(value=shown))
        if outcome.kind != "returned":
            raise self._error(action, args, call)
        if is_call or (action == "getattr" and not isinstance(value, Remote)):
            self.last_call = call
        if isinstance(value, Remote) and value._opaque.description == EXCEPTION_CLASS:
            return self._exception(self.act("bases", value))
        if isinstance(value, Remote) and action == "getattr":
            object.__setattr__(value, "_name", name)
        return value

    def _error(self, action: str, args: tuple[Any, ...], call: Call) -> BaseException:
        outcome = call.outcome
        if outcome.kind == "missing" and action == "getattr" and args[1] not in self._required:
            outcome = outcome._replace(kind="raised", errors=("builtins.AttributeError",))
        if outcome.kind != "raised":
            return Failure(outcome.kind, call)
        kind: Any = self._exception(outcome.errors)
        error: StudentError = kind.__new__(kind)
        error.args, error.call = (outcome.message,), call
        return error

    def _exception(self, names: Any) -> type:
        """Return the class that stands for one of the worker's, given it and its bases by name."""
        names = [name for name in names if isinstance(name, str)] or ["builtins.Exception"]
        if names[0] not in self._exceptions:
            module, _, name = names[0].rpartition(".")
            real = getattr(sys.modules.get(module), "__dict__", {}).get(name)
            is_real = isinstance(real, type) and issubclass(real, Exception) and "Group" not in name
            parents = (
                [real] if is_real else [self._exception(names[n:]) for n in range(1, len(names))]
            )
            bases: list[type] = []
            for base in parents:
                if not any(issubclass(other, base) for other in bases):  # type: ignore[arg-type]
                    bases.append(base)  # type: ignore[arg-type]
            self._exceptions[names[0]] = _subclass(name, bases)
        return self._exceptions[names[0]]

    def _encode(self, value: object) -> bytes:
        return wire.encode(value, other=self._handle_of)

    def _decode(self, encoded: bytes) -> Any:
        return wire.decode(encoded, self._fetch, real=True)

    def _handle_of(self, value: object) -> wire.Opaque:
        if not isinstance(value, Remote):
            self._refuse(f"it passes the student's code a {type(value).__name__}, which isn't data")
        assert isinstance(value, Remote)
        if value._generation != self.generation:
            message = "An object was lost when its process ended."
            raise Failure("missing", Call(value._name, None, Outcome("missing", message=message)))
        opaque: wire.Opaque = value._opaque
        return opaque

    def _fetch(self, opaque: wire.Opaque) -> object:
        if opaque.handle is None:
            return opaque
        if opaque.description == SHARED:
            return self._mirror.fetch(opaque.handle)
        if opaque.handle not in self._remotes:
            name = opaque.description.partition(" ")[0].lower()
            self._remotes[opaque.handle] = Remote(self, opaque, name)
        return self._remotes[opaque.handle]

    def _refuse(self, problem: str) -> None:
        self._ask("fault", f"The grader {self._test} can't work: {problem}. {USE_A_SCRIPT}")


def _subclass(name: str, bases: list[type]) -> type:
    """Make a StudentError with as many of the bases as can be combined."""
    for count in range(len(bases), 0, -1):
        own = bases[:count]
        try:
            extra = [] if any(issubclass(base, StudentError) for base in own) else [StudentError]
            return type(name, (*own, *extra), {"__str__": StudentError.__str__})
        except (TypeError, ValueError):
            continue
    return StudentError


def _describe(value: object) -> wire.Opaque:
    is_remote = isinstance(value, Remote) and value._opaque
    return wire.Opaque(value._opaque.description) if is_remote else wire.opaque(value)  # type: ignore[attr-defined]


class Remote:
    """The student's module, or one of its objects."""

    __slots__ = ("_generation", "_name", "_opaque", "_student")  # so that __dict__ is theirs
    __array_ufunc__ = None  # so that NumPy leaves `array * remote` to us
    _student: Student
    _opaque: Any
    _name: str
    _generation: int

    def __init__(self, student: Student, opaque: wire.Opaque | None, name: str) -> None:
        for slot, value in zip(
            self.__slots__, (student.generation, name, opaque, student), strict=True
        ):
            object.__setattr__(self, slot, value)

    @property
    def _subject(self) -> "Remote | None":
        return self if self._opaque else None

    @property
    def _is_expected(self) -> bool:
        """Whether the reference has this class too. Otherwise it stands where data was expected."""
        name = self._opaque.description.partition(" ")[0] if self._opaque else ""
        return name in self._student.classes

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("__array", "_pytest", "_is_coroutine", "__wrapped__")):
            raise AttributeError(name)  # libraries look for these on everything
        text = f"{self._name}.{name}" if self._name else name
        return self._student.act("getattr", self._subject, name, name=text)

    def __setattr__(self, name: str, value: object) -> None:
        self._student.act("setattr", self._subject, name, value, name=f"{self._name}.{name} = ...")

    def __delattr__(self, name: str) -> None:
        self._student.act("delattr", self._subject, name, name=f"del {self._name}.{name}")

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._student.act("call", self, *args, name=self._name, kwargs=kwargs)

    def __eq__(self, other: object) -> Any:
        if isinstance(other, Remote):
            return self._student.act("eq", self, other, name=f"{self._name} == {other._name}")
        # Plain data is likely to be the answer, so it never goes to the student's __eq__.
        data = self._student.act("data", self) if self._opaque else self
        return not isinstance(data, wire.Opaque | Remote) and data == other

    def __ne__(self, other: object) -> Any:
        if isinstance(other, Remote):
            return self._student.act("ne", self, other, name=f"{self._name} != {other._name}")
        return not self == other

    def __hash__(self) -> int:
        return int(self._student.act("hash", self)) if self._opaque else 0

    def __contains__(self, item: object) -> bool:
        if self._is_expected:
            return bool(self._student.act("contains", self, item, name=f"... in {self._name}"))
        return any(own is item or own == item for own in self)  # type: ignore[attr-defined]

    def __instancecheck__(self, value: object) -> bool:
        return isinstance(value, Remote) and bool(self._student.act("isinstance", value, self))

    def __subclasscheck__(self, value: object) -> bool:
        return isinstance(value, Remote) and bool(self._student.act("issubclass", value, self))

    def __enter__(self) -> Any:
        return self.__getattr__("__enter__")()

    def __exit__(self, *error: object) -> None:
        self.__getattr__("__exit__")(None, None, None)

    def __repr__(self) -> str:
        return str(self._student.act("repr", self)) if self._opaque else "<the student's module>"


def _forward(action: str) -> Callable[..., Any]:
    def method(self: Remote, *args: Any) -> Any:
        if not self._opaque:
            return object.__str__(self) if action == "str" else True
        return self._student.act(action, self, *args, name=f"{action} of {self._name}")

    return method


def _operator(action: str, *, reflected: bool) -> Callable[..., Any]:
    def method(self: Remote, other: Any) -> Any:
        # An object in place of a number could make `abs(got - 3) < 1e-6` true, whatever it held.
        if not (self._is_expected or isinstance(other, Remote)):
            return NotImplemented
        pair = (other, self) if reflected else (self, other)
        return self._student.act(action, *pair, name=f"{action.strip('_')} of {self._name}")

    return method


_FORWARDED = """abs bool complex delitem float format getitem index int invert iter len neg next pos
    reversed round setitem str"""
_ARITHMETIC = "add and_ floordiv lshift matmul mod mul or_ pow rshift sub truediv xor"
for _action in _FORWARDED.split():
    setattr(Remote, f"__{_action}__", _forward(_action))
for _action in "lt", "le", "gt", "ge":
    setattr(Remote, f"__{_action}__", _operator(_action, reflected=False))
for _action in _ARITHMETIC.split():
    _name = _action.strip("_")
    setattr(Remote, f"__{_name}__", _operator(_action, reflected=False))
    setattr(Remote, f"__r{_name}__", _operator(_action, reflected=True))
    setattr(Remote, f"__i{_name}__", _operator(f"i{_name}", reflected=False))
