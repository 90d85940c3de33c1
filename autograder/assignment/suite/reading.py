"""Finds out how a suite is meant to be run, by reading its code and scripts. None of it is run."""

import ast
import builtins
import posixpath
import re
import shlex
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from functools import cached_property
from typing import Any, NamedTuple

from ...submission.source import helper_source

Files = Mapping[str, bytes]

_HAS_TESTS = re.compile(rb"(?m)^\s*(async +)?def +test")
_NEEDS_PYTEST = re.compile(rb"(?m)^(def +test|class +Test\w*(\(\))?:|(import|from) +pytest\b)")
_DECORATORS = "weight number visibility hide_errors tags leaderboard partial_credit"
_STARTS_A_PROGRAM = ("run", "Popen", "call", "check_call", "check_output", "system")
_UPLOAD = re.compile(r".*?(?:^|/)submission(?:/+(.*))?")
_SOURCE = re.compile(r"^.*?(?:^|/)source(?:/+|$)")


class Script:
    """One of the suite's Python files."""

    def __init__(self, path: str, source: bytes) -> None:
        self.path = path
        self.nodes: list[ast.AST] = []
        # Collecting the tests reports a syntax error, if it matters.
        with warnings.catch_warnings(), suppress(SyntaxError, ValueError):
            warnings.simplefilter("ignore")
            self.nodes = list(ast.walk(ast.parse(source)))

    @cached_property
    def attributes(self) -> dict[str, list[str]]:
        """The attributes that it takes from each name."""
        used: dict[str, list[str]] = {}
        for node in self.nodes:
            if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
                used.setdefault(node.value.id, []).append(node.attr)
        return used

    def imports(self) -> Iterator[tuple[str, Sequence[str]]]:
        """Yield each module that it imports, with the names that it takes from it."""
        used = self.attributes
        for node in self.nodes:
            match node:
                case ast.Import(aliases):
                    for alias in aliases:
                        yield alias.name, used.get(alias.asname or alias.name, ())
                case ast.ImportFrom(module, aliases, level):
                    package = self.path.split("/")[:-level] if level else []
                    base = ".".join([*package, *filter(None, [module])])
                    names = tuple(alias.name for alias in aliases)
                    if module:
                        yield base, self._unbound() if names == ("*",) else names
                    else:
                        yield from ((f"{base}.{name}".lstrip("."), ()) for name in names)
        for call in self.calls("import_module", "__import__"):
            if isinstance(name := argument(call, 0, "name"), str) and name[:1].isidentifier():
                yield name, ()

    def _unbound(self) -> tuple[str, ...]:
        """Return the names that only an `import *` can have given."""
        used, bound = set(), {*dir(builtins), *_DECORATORS.split()}
        for node in self.nodes:
            match node:
                case ast.Name(name, ast.Load()):
                    used.add(name)
                case ast.alias(name, alias):
                    bound.add(alias or name.partition(".")[0])
                case _:
                    bound.update(getattr(node, field, "") for field in ("id", "name", "arg"))
        return tuple(sorted(name for name in used - bound if not name.startswith("_")))

    def calls(self, *names: str) -> list[ast.Call]:
        """Return the calls of any function or method with one of these names."""
        calls = (node for node in self.nodes if isinstance(node, ast.Call))
        return [c for c in calls if getattr(c.func, "attr", getattr(c.func, "id", "")) in names]

    @cached_property
    def strings(self) -> list[str]:
        """Its short strings, without docstrings."""
        prose = {id(node.value) for node in self.nodes if isinstance(node, ast.Expr)}
        values = (n.value for n in self.nodes if isinstance(n, ast.Constant) and id(n) not in prose)
        return [value for value in values if isinstance(value, str) and len(value) < 200]


def argument(call: ast.Call, position: int, keyword: str) -> Any:
    """Return an argument's value if it is written out, or else None."""
    given = [
        *call.args[position : position + 1],
        *(k.value for k in call.keywords if k.arg == keyword),
    ]
    with suppress(ValueError, TypeError, IndexError):
        return ast.literal_eval(given[0])
    return None


class Harness(NamedTuple):
    """What the suite's own run_tests.py would do."""

    tests: list[str]  # the files, in the order in which they run
    path: list[str]  # the folders to import from, besides the suite's own
    uses_pytest: bool
    visibility: str
    failure_prefix: str
    shows_prints: bool


def read_harness(files: Files) -> Harness:
    code = {path: files[path] for path in sorted(files, key=_parts) if path.endswith(".py")}
    runners = [Script(p, text) for p, text in code.items() if b"JSONTestRunner(" in text]
    command = text_of(files, "run_autograder")
    runners.sort(key=lambda runner: (runner.path not in command, runner.path != "run_tests.py"))

    def option(function: str, position: int, keyword: str, default: Any) -> Any:
        """Return an argument that the suite's runner passes to `function`, or else `default`."""
        calls = [call for runner in runners[:1] for call in runner.calls(function)]
        value = argument(calls[0], position, keyword) if calls else None
        return value if isinstance(value, type(default)) else default

    start = _in_suite(option("discover", 0, "start_dir", "?"))
    pattern = option("discover", 1, "pattern", "test*.py")
    if tests := [path for path in code if _is_discovered(path, start, pattern, files)]:
        roots = [_in_suite(option("discover", 2, "top_level_dir", start))]
    else:
        inside = {path: text for path, text in code.items() if path.startswith(f"{start}/")}
        tests = _likely_tests(inside) or _likely_tests(code)
        roots = [_import_root(test, files) for test in tests]
    needs_pytest = re.search(r"(?m)^[^#]*\bpy\.?test\b", command) or any(
        _NEEDS_PYTEST.search(code[path]) for path in tests
    )
    return Harness(
        tests,
        list(dict.fromkeys(roots)),
        bool(needs_pytest and not runners),
        option("JSONTestRunner", 5, "visibility", "visible"),
        option("JSONTestRunner", 8, "failure_prefix", "Test Failed: "),
        option("JSONTestRunner", 4, "buffer", True),
    )


class Sources:
    """The suite's tests, and all that they import of its other files."""

    def __init__(self, files: Files, harness: Harness) -> None:
        self.files, self.harness = files, harness
        self.scripts: dict[str, Script] = {}
        self.local: dict[str, list[str]] = {}  # the names taken from each of its own files
        self.foreign: dict[str, list[str]] = {}  # and from each module that it doesn't have
        self.imported_by: dict[str, list[str]] = {}  # the files that each imports
        self.roots = [*harness.path, "", *map(posixpath.dirname, harness.tests)]
        waiting = [*harness.tests, *(p for p in files if posixpath.basename(p) == "conftest.py")]
        while waiting:
            if (path := waiting.pop(0)) in self.scripts:
                continue
            script = self.scripts[path] = Script(path, self.files[path])
            imported = self.imported_by[path] = []
            for module, names in script.imports():
                imported += self._follow(script, module, names)
            waiting += imported
        self.foreign_packages = {module.partition(".")[0] for module in self.foreign}

    def _follow(self, script: Script, module: str, names: Sequence[str]) -> list[str]:
        """Note where an import leads, and return those of the suite's files that it reaches."""
        file, reached = self._find(module), []
        is_empty_package = file and file.endswith("__init__.py") and not self.files[file].strip()
        for name in names:
            inner = self._find(f"{module}.{name}")
            if inner or is_empty_package:
                used = script.attributes.get(name, [])
                reached += self._follow(script, f"{module}.{name}", used)
        if file:
            self.local.setdefault(file, []).extend(names)
        elif not reached:
            self.foreign.setdefault(module, []).extend(names)
        return [*filter(None, [file]), *reached]

    def _find(self, module: str) -> str | None:
        """Return the suite's file for a module, if it has one."""
        stem, roots = module.replace(".", "/"), self.roots + self._added_roots
        paths = (posixpath.join(r, stem + end) for r in roots for end in (".py", "/__init__.py"))
        return next(filter(self.files.__contains__, paths), None)

    @property
    def _added_roots(self) -> list[str]:
        """The folders that the tests may put on the import path themselves."""
        scripts = [s for s in self.scripts.values() if b"sys.path" in self.files[s.path]]
        return [
            posixpath.basename(text.rstrip("/")) for script in scripts for text in script.strings
        ]

    def programs(self) -> list[str]:
        """Return the programs that the code starts, as far as it writes out their names."""
        found = []
        for script in self.scripts.values():
            for call in script.calls(*_STARTS_A_PROGRAM):
                if call.args and re.match(r"subprocess|os\.|Popen", ast.unparse(call.func)):
                    found += re.findall(r"^\[?f?['\"]([\w./+-]+)", ast.unparse(call.args[0]))
        return list(dict.fromkeys(found))

    def strings(self, paths: Iterable[str]) -> list[str]:
        return [text for path in paths for text in self.scripts[path].strings]


def _is_discovered(path: str, start: str, pattern: str, files: Files) -> bool:
    """Tell whether unittest finds a file. Below the folder `start`, it enters only packages."""
    name = posixpath.basename(path)
    is_reached = _import_root(path, files, stop_at=start) == start
    return is_reached and fnmatch(name, pattern) and name[:-3].isidentifier()


def _likely_tests(code: Files) -> list[str]:
    with_tests = [path for path, text in code.items() if _HAS_TESTS.search(text)]
    named = [path for path in code if re.search(r"(^|/)test[^/]*$|_tests?\.py$", path)]
    usual = [path for path in named if re.match(r"tests?/|[^/]*$", path)]
    others = [path for path in with_tests if b"TestCase" in code[path]]
    return next((paths for paths in (usual, named, others) if {*paths} & {*with_tests}), [])


def _import_root(path: str, files: Files, stop_at: str = "") -> str:
    """Return the nearest folder around a file that is not a package, or else `stop_at`."""
    folder = posixpath.dirname(path)
    while folder not in ("", stop_at) and f"{folder}/__init__.py" in files:
        folder = posixpath.dirname(folder)
    return folder


def _parts(path: str) -> list[str]:
    return path.split("/")


def _in_suite(path: str) -> str:
    """Return a path as it is from the suite's top folder, which is itself ""."""
    return posixpath.normpath(_SOURCE.sub("", path)).removeprefix("/").removesuffix(".")


def text_of(files: Files, name: str) -> str:
    lines = helper_source(files.get(name, b"")).splitlines()
    return b"\n".join(lines).decode("utf-8-sig", "replace")


def commands(files: Files, script: str) -> Iterator[list[str]]:
    """Yield the words of each command in a shell script."""
    text = re.sub(r"(?m)(^|\s)#.*|\\\n", " ", text_of(files, script))  # comments and joined lines
    for line in re.split(r"\n|;|&&|\|\|", text):
        with suppress(ValueError):
            yield shlex.split(re.sub(r"\s\d?>.*", "", line))


def copies(files: Files) -> Iterator[tuple[str, str]]:
    """Yield each path or pattern that run_autograder copies from the upload, and where it goes."""
    for words in commands(files, "run_autograder"):
        words = [word for word in words if word not in ("then", "do", "sudo") and word[:1] != "-"]
        if len(words) < 3 or words[0] not in ("cp", "mv", "rsync"):
            continue
        target = _in_suite(words[-1])
        for found in filter(None, map(_UPLOAD.fullmatch, words[1:-1])):
            source = posixpath.normpath(found[1] or ".")
            is_folder = not posixpath.splitext(target)[1]
            if source == "." or "$" in source + target or _UPLOAD.fullmatch(words[-1]):
                yield "*", "*"
            elif is_folder and posixpath.basename(source) != posixpath.basename(target):
                yield source, posixpath.join(target, posixpath.basename(source))
            else:
                yield source, target
