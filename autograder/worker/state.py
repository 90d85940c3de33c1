"""Recognises code that can't carry anything from one call to the next.

A worker that has run only such code is as good as new, which saves starting another. Whatever
isn't known to be harmless counts as keeping state.
"""

import re
import sys
from collections.abc import Iterator, Mapping
from opcode import opmap
from types import CodeType, FunctionType, GenericAlias, ModuleType
from typing import Any

_LIBRARIES = {"collections", "collections.abc", "itertools", "math", "numpy", "re", "typing"}
_CONSTANTS = {type(None), bool, int, float, complex, str, bytes, range, re.Pattern, GenericAlias}
_WRITES = {
    opmap[name]
    for name in ("STORE_GLOBAL", "DELETE_GLOBAL", "STORE_ATTR", "DELETE_ATTR", "IMPORT_NAME")
}
# The names, in the built-ins and those libraries, that reach settings, files, chance or raw memory.
_RISKY = re.compile(
    r"_|set(?!default$|$)|.*(file|save|load|dump|random|empty|memmap|errstate|print.|cache)"
    r"|(open|input|globals|vars|eval|exec|getattr|delattr|id|hash|register|lib|core|ma|sys)$"
)


def keeps_no_state(modules: Mapping[ModuleType, Mapping[str, Any]]) -> bool:
    """Tell whether the functions in these files can change nothing but their own arguments.

    Each module comes with its names as they were before any call, as a call could hide one.
    """

    def is_own(value: Any) -> bool:
        return type(value) is FunctionType and any(value.__globals__ is vars(m) for m in modules)

    for names in modules.values():
        used = {name for name, value in names.items() if callable(value)}
        for function in filter(is_own, names.values()):
            codes = list(_codes(function.__code__))
            if not _is_plain(function) or any(_WRITES & {*code.co_code[::2]} for code in codes):
                return False
            used.update(name for code in codes for name in code.co_names)
        helpers = {name for name in names if name[:1] == "_" != name[1:2]}
        if any(map(_RISKY.match, used - helpers)):
            return False
        if not all(is_own(names[name]) or _is_fixed(names[name]) for name in used & names.keys()):
            return False
    return True


def _is_plain(function: FunctionType) -> bool:
    defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    return not (function.__closure__ or vars(function)) and all(map(_is_fixed, defaults))


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from _codes(constant)


def _is_fixed(value: Any) -> bool:
    """Tell whether this is a constant, one of the libraries, or a harmless function of theirs."""
    if type(value) in _CONSTANTS:
        return True
    if type(value) in (tuple, frozenset):
        return all(map(_is_fixed, value))
    if type(value) is ModuleType:
        return value.__name__ in _LIBRARIES
    libraries = [vars(sys.modules[name]) for name in _LIBRARIES if name in sys.modules]
    names = [name for library in libraries for name, own in library.items() if own is value]
    return callable(value) and bool(names) and not any(map(_RISKY.match, names))
