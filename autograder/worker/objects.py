"""The worker's side of the `student` fixture: it keeps objects, and acts on them when asked."""

import importlib
import operator
from collections.abc import Callable, Sequence
from typing import Any

from ..values import wire
from ..values.mirror import SHARED, Mirror
from .program import Program, call, class_names, member
from .protocol import MAX_FREE_REPLY

EXCEPTION_CLASS = "exception class"

_BUILT_INS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (
        *(abs, bool, complex, delattr, divmod, float, format, hash, int, isinstance, issubclass),
        *(iter, len, next, repr, reversed, round, setattr, str),
    )
}


class Objects:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._kept: list[object] = []
        self._handles: dict[int, int] = {}
        self._mirror = Mirror(1, self._encode, self._decode)

    def act(
        self, request: bytes, changes: dict[int, bytes | None], seeds: Sequence[Any], is_new: bool
    ) -> object:
        """Do what the grader asks. The subject is the first argument, or None for the module."""
        if is_new:  # another run of the graders, which shares nothing yet
            self._mirror = Mirror(1, self._encode, self._decode)
        self._mirror.apply(changes)
        for module, seed in seeds:
            importlib.import_module(module).seed(seed)
        action, args, kwargs = self._decode(request)
        if action == "getattr" and args[0] is None and args[1] == "__dict__":
            modules = reversed(self._program.loader.modules.values())
            return {k: v for m in modules for k, v in vars(m).items() if not k.startswith("__")}
        if action in ("getattr", "setattr", "delattr") and args[0] is None:
            args[0] = self._module_for(action, args[1])
        if action == "getattr":
            return member(*args)
        if action == "call":
            return call(args[0], getattr(args[0], "__name__", "It"), args[1:], kwargs)
        if action == "bases":
            return class_names(args[0])
        if action == "data":
            return wire.as_data(args[0])
        return (_BUILT_INS.get(action) or getattr(operator, action))(*args)

    def _module_for(self, action: str, name: str) -> object:
        modules = self._program.loader.modules
        if action == "setattr" and not any(name in vars(module) for module in modules.values()):
            return next(iter(modules.values()))
        return self._program.module_of(name)

    def reply(self, value: object) -> bytes:
        """Encode a result, together with the changes to the values that the grader shares."""
        shared = self._mirror.share(value)
        return wire.encode([self._encode(shared), self._mirror.changes()], MAX_FREE_REPLY)

    def _encode(self, value: object) -> bytes:
        return wire.encode(value, MAX_FREE_REPLY, self._keep, self._is_data)

    def _decode(self, encoded: bytes) -> Any:
        return wire.decode(encoded, self._fetch, real=True)

    def _is_data(self, value: object) -> bool:
        """Return whether to send a value as data. A student's own kind of list stays here."""
        own = {module.__name__ for module in self._program.loader.modules.values()}
        return type(value).__module__ not in own or isinstance(value, tuple | int | float)

    def _keep(self, value: object) -> wire.Opaque:
        if self._handles.setdefault(id(value), len(self._kept)) == len(self._kept):
            self._kept.append(value)
        is_exception = isinstance(value, type) and issubclass(value, BaseException)
        description = EXCEPTION_CLASS if is_exception else wire.opaque(value).description
        return wire.Opaque(description, self._handles[id(value)])

    def _fetch(self, opaque: wire.Opaque) -> object:
        if opaque.handle is None:
            return opaque
        if opaque.description == SHARED:
            return self._mirror.fetch(opaque.handle)
        return self._kept[opaque.handle]
