"""Compiles a file one top-level statement at a time, so that a broken one spoils only itself.

Python's own parser decides what is broken. Runs in a worker, as parsing can exhaust a process.
"""

import __future__

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from copy import copy
from functools import lru_cache
from importlib.util import decode_source
from types import CodeType
from typing import NamedTuple

_STARTS_BLOCK = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]")
_DEFINITION = re.compile(r"^[ \t]*(?:async +)?(?:def|class)\s+(\w+)", re.MULTILINE)
_ASSIGNMENT = re.compile(r"(\w+)\s*=")
_MAGIC = re.compile(r"(\s*)(%+|!+ *)[\w./].*")
_ODD_SPACE = re.compile("[\u00a0\u2000-\u200d\u202f\u3000\ufeff]")
_UNFINISHED = re.compile("never closed|unterminated triple-quoted|unexpected EOF")
_UNCOMPILABLE = (SyntaxError, ValueError, RecursionError, MemoryError)

_FUTURE = re.compile(r"(?m)^from __future__ .*annotations")
_LAZY_ANNOTATIONS = __future__.annotations.compiler_flag


class Statement(NamedTuple):
    line: int
    role: str  # "instant", like a plain def; "definition" of another kind; or "script"
    names: tuple[str, ...]  # what it would bind
    code: CodeType | None
    error: str = ""  # why there is no code
    column: int = 0  # where in its line Python stopped, counting from 1


def decode(source: bytes) -> tuple[str, bool]:
    """Return a file's text, and whether that is all of it."""
    try:
        return decode_source(source), True
    except (SyntaxError, UnicodeError, LookupError):
        return decode_source(b"\n\n" + source.decode("utf-8-sig", "replace").encode())[2:], False


def compile_file(source: bytes, filename: str) -> tuple[str, list[Statement]]:
    """Return the file's text and its statements."""
    text, whole = decode(source)
    why = "the file is not in UTF-8, or the encoding it declares, so some characters were lost"
    statements = [] if whole else [Statement(0, "script", (), None, why)]
    flags = _LAZY_ANNOTATIONS * bool("__future__" in text and _FUTURE.search(text))
    for part in parse(text):
        statements += [part] if isinstance(part, Statement) else _compiled(part, filename, flags)
    return text, statements


@lru_cache(maxsize=16)  # outlines and second tries read the same text again
def parse(text: str) -> list[ast.stmt | Statement]:
    """Return the top-level statements. Each broken one is a `Statement` with its error."""
    try:
        return [*ast.parse(text).body]
    except _UNCOMPILABLE:
        return list(_salvage(text.split("\n")))


def second_try(node: ast.stmt, filename: str) -> list[Statement]:
    """Return what may still work of a statement that failed, or that caught a failed import.

    That is a definition without its annotations, so that `table: pd.DataFrame` doesn't need
    pandas, or each import of a `try` block by itself.
    """
    if isinstance(node, ast.Try):
        imports = [part for part in node.body if isinstance(part, ast.Import | ast.ImportFrom)]
        return [single for part in imports for single in _compiled(part, filename, 0)]
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.AnnAssign):
        return _compiled(node, filename, _LAZY_ANNOTATIONS)
    return []


def _compiled(node: ast.stmt, filename: str, flags: int) -> list[Statement]:
    if not isinstance(node, ast.Import | ast.ImportFrom):
        return [_compile(node, filename, flags)]
    singles = [copy(node) for _ in node.names]  # `import pandas, math` still gives math
    for single, alias in zip(singles, node.names, strict=True):
        single.names = [alias]
    return [_compile(single, filename, flags) for single in singles]


def first_input(statements: Sequence[Statement], modules: Collection[str]) -> int:
    """Return the position of the first script line that may ask for input. `modules` all may."""
    asking = {"input", "stdin", "fileinput", *modules}
    uses = [(statement, _used_names(statement.code)) for statement in statements]
    while more := {name for s, used in uses if used & asking for name in s.names} - asking:
        asking |= more
    found = (n for n, (s, used) in enumerate(uses) if s.role == "script" and used & asking)
    return next(found, len(statements))


def without_script(statements: Sequence[Statement], reason: str, start: int = 0) -> list[Statement]:
    """Leave out the script lines from `start` on, but those that make a name for a definition."""
    used = {name for s in statements if s.role != "script" for name in _used_names(s.code)}
    kept = []
    for statement in reversed(statements[start:]):
        if statement.role == "script" and statement.code and used.isdisjoint(statement.names):
            statement = statement._replace(code=None, error=reason)
        used |= _used_names(statement.code)
        kept.append(statement)
    return [*statements[:start], *kept[::-1]]


def _used_names(code: object) -> set[str]:
    if not isinstance(code, CodeType):
        return set()
    return set(code.co_names).union(*map(_used_names, code.co_consts))


def _compile(node: ast.stmt, filename: str, flags: int) -> Statement:
    try:
        code = compile(ast.Module([node], []), filename, "exec", flags, dont_inherit=True)
    except _UNCOMPILABLE as error:
        return _broken(error, node.lineno, _bound_names(node))
    return Statement(node.lineno, _role(node), _bound_names(node), code)


def _broken(error: Exception, line: int, names: tuple[str, ...]) -> Statement:
    reason = f"{type(error).__name__}: {getattr(error, 'msg', error)}"
    column = getattr(error, "offset", None) or 0
    return Statement(getattr(error, "lineno", None) or line, "script", names, None, reason, column)


def _role(node: ast.stmt) -> str:
    match node:
        case ast.FunctionDef(decorator_list=[], args=ast.arguments(defaults=[], kw_defaults=[])):
            return "instant"
        case ast.Expr(value=ast.Constant()):
            return "instant"
        case (
            ast.FunctionDef()
            | ast.AsyncFunctionDef()
            | ast.ClassDef()
            | ast.Import()
            | ast.ImportFrom()
        ):
            return "definition"
        case ast.Assign() | ast.AnnAssign():
            calls = any(isinstance(child, ast.Call) for child in ast.walk(node))
            return "script" if calls else "definition"
    return "script"


def _bound_names(node: ast.AST) -> tuple[str, ...]:
    match node:
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            return (name,)
        case ast.Name(id=name, ctx=ast.Store()):
            return (name,)
        case ast.alias(name=name, asname=alias):
            return (alias or name.partition(".")[0],)
        case ast.stmt() | ast.Tuple() | ast.withitem():
            return tuple(
                name for child in ast.iter_child_nodes(node) for name in _bound_names(child)
            )
    return ()


def _salvage(lines: list[str]) -> Iterator[ast.stmt | Statement]:
    """Parse block by block, where a block begins at each line that isn't indented."""
    starts = [0] + [number for number in range(1, len(lines)) if _STARTS_BLOCK.match(lines[number])]
    edges = [*starts, len(lines)]
    start = 0
    while start < len(lines):
        ends = [edge for edge in edges if edge > start]
        while len(ends) > 1 and lines[max(start, edges[-len(ends) - 1])].startswith("@"):
            del ends[0]  # a decorator belongs with what follows
        try:
            body, start = _parse_block(lines, start, ends)
            yield from body
        except _UNCOMPILABLE as error:
            at = min((getattr(error, "lineno", None) or start + 1) - 1, len(lines) - 1)
            if magic := _MAGIC.fullmatch(lines[at]):
                lines[at] = f"{magic[1]}pass"
                yield Statement(at + 1, "script", (), None, "this is a notebook's command")
            elif "non-printable" in str(error) and _ODD_SPACE.search(lines[at]):
                lines[at] = _ODD_SPACE.sub(lambda odd: " " * odd[0].isspace(), lines[at])
                why = (
                    f"line {at + 1} has invisible characters, as pasted text can. Retype its spaces"
                )
                yield Statement(0, "script", (), None, why)
            elif at > start and _is_stray_definition(error, lines, at):
                edges = sorted({*edges, at})
            else:
                block = "\n".join(lines[start : ends[0]])
                named = _ASSIGNMENT.match(block) or _DEFINITION.search(block)
                while at > start and lines[at].lstrip()[:1] in ("", "#"):
                    at -= 1  # a missing body is reported at whatever line comes last
                yield _broken(error, start + 1, (named[1],) if named else ())._replace(line=at + 1)
                start = ends[0]


def _is_stray_definition(error: Exception, lines: list[str], at: int) -> bool:
    """Return whether the error is only a `def` that is a space or two out of line."""
    return "unindent" in str(error) and bool(_DEFINITION.match(lines[at]))


def _parse_block(lines: list[str], start: int, ends: list[int]) -> tuple[list[ast.stmt], int]:
    """Parse up to the first of `ends` that isn't inside a string or brackets."""
    errors: list[SyntaxError] = []
    for previous, end in zip([start, *ends], ends, strict=False):
        if errors and "triple" in errors[-1].msg:
            if not any('"""' in line or "'''" in line for line in lines[previous:end]):
                continue
        elif errors and (
            _DEFINITION.match(lines[previous]) or not _UNFINISHED.search(errors[-1].msg)
        ):
            break
        try:
            return ast.parse("\n" * start + "\n".join(lines[start:end])).body, end
        except SyntaxError as error:
            errors.append(error)
    raise errors[0]
