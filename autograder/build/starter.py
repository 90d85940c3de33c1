"""Makes the first files of an assignment from the instructor's own solution."""

import ast
import json
import keyword
import sys
from pathlib import Path
from typing import NamedTuple

from ..errors import UserError

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Definition = _Function | ast.ClassDef

# A module's name needn't be its package's, and a guess could install a stranger's code.
_PACKAGES = {name: name for name in ("matplotlib", "networkx", "pandas", "scipy", "sympy")}
_PACKAGES |= {"PIL": "pillow", "sklearn": "scikit-learn"}
_TAKEN = {
    *("autograder", "cases", "conftest", "graders", "hidden", "mistakes", "numpy", "provided"),
    *("pytest", "reference", "sample", "solutions", "templates", "test_public"),
}

_SETTINGS = """\
# Every key is optional. The autograder's docs/reference.md lists them all.
title = {title}
filename = {filename}
packages = {packages} # what students may import, besides the standard library and NumPy
# forbid = ["sorted", ".sort"]

# [functions.{first}]
# points = 20
"""
_CASES = '''\
"""The inputs. Your solution supplies the answers.

Students see the "public" cases, and the "search" cases are used to find their mistakes. The
"hidden" cases are drawn from a secret seed, so take some of their values from `rng`, which is a
numpy.random.RandomState. Delete the generator of anything that shouldn't be graded.

    yield Case([3, 1, 2], reverse=True)          # the arguments of one call
    yield Case(rng.randint(0, 9, 5).tolist())    # random ones
    yield Case([], raises=ValueError)            # an expected exception
    yield Case(10).then("deposit", 5)            # make an object, then call a method
    yield Case.script(function, 5)               # anything else: function(module, 5) is run
"""

from autograder import Case, cases
'''
_GENERATOR = '''

@cases("public hidden search", "{name}")
def {generator}_cases(rng):
    """Yield a few cases, with different answers."""
    # yield {example}
'''
_HANDOUT = """\
# {title}

Complete `{filename}`. Its docstrings say what to write. In this folder, run:

```sh
python -m pip install -r requirements.txt
python -m pytest    # the checks: they fail until you write the code
```

**Hand in `{filename}` to Gradescope.**

<!-- points -->
<!-- /points -->
"""


class Starter(NamedTuple):
    files: dict[str, bytes]  # by their paths in the assignment's folder
    graded: list[str]
    unknown_imports: list[str]  # which the instructor has to list or provide


def starter_for(solution: Path) -> Starter:
    """Return an assignment that lacks only its cases. The solution is read, and never run."""
    source, module = _read(solution)
    examples = _examples(module, solution.name)
    imported = _imported(module) - {"numpy", *sys.stdlib_module_names}
    title = solution.stem.replace("_", " ").capitalize()
    settings = _SETTINGS.format(
        title=_toml(title),
        filename=_toml(solution.name),
        packages=_toml(sorted(_PACKAGES[name] for name in imported & _PACKAGES.keys())),
        first=_toml(next(iter(examples))),
    )
    generators = [
        _GENERATOR.format(name=name, generator=name.removesuffix(".py"), example=example)
        for name, example in examples.items()
    ]
    handout = _HANDOUT.format(title=title, filename=solution.name)
    files = {
        f"reference/{solution.name}": source,
        "reference/assignment.toml": settings.encode(),
        "reference/cases.py": "".join([_CASES, *generators]).encode(),
        "student_template/README.md": handout.encode(),
    }
    return Starter(files, list(examples), sorted(imported - _PACKAGES.keys()))


def _read(solution: Path) -> tuple[bytes, ast.Module]:
    name = solution.stem
    if not solution.is_file():
        raise UserError(f"There is no file {solution}.")
    if solution.suffix != ".py":
        raise UserError(f"{solution} is not a Python file. Save your solution as a .py file.")
    if not name.isidentifier() or keyword.iskeyword(name) or name.startswith("_"):
        raise UserError(
            f"Students will import {solution.name}, so rename it with only letters, digits and "
            "underscores, starting with a letter, such as homework_1.py."
        )
    if name in _TAKEN or name in sys.stdlib_module_names:
        raise UserError(
            f"Python or the autograder already uses the name {name}. Rename {solution}."
        )
    try:
        source = solution.read_bytes()
        module = ast.parse(source)
    except OSError as error:
        raise UserError(f"Can't read {solution}: {error.strerror}.") from None
    except (SyntaxError, ValueError) as error:
        line = f", line {error.lineno}" if isinstance(error, SyntaxError) and error.lineno else ""
        raise UserError(f"{solution}{line}: this isn't valid Python: {error.args[0]}.") from None
    return source, module


def _examples(module: ast.Module, filename: str) -> dict[str, str]:
    """Return each thing to grade, with the form of a case for it."""
    definitions = [node for node in module.body if isinstance(node, _Definition)]
    runs = any(_calls(node) for node in module.body if node not in definitions)
    is_program = runs and ("input" in _calls(module) or not definitions)
    examples = {
        node.name: _example(node)
        for node in filter(_is_to_write, definitions)
        # A function that talks to the user is graded as a part of the program.
        if not (is_program and isinstance(node, _Function) and "input" in _calls(node))
    }
    if is_program:
        examples[filename] = 'Case("the first line typed", "the second")'
    if not examples:
        raise UserError(f"{filename} has no function, class or program to grade.")
    return examples


def _calls(code: ast.AST) -> set[str]:
    return {ast.unparse(node.func) for node in ast.walk(code) if isinstance(node, ast.Call)}


def _is_to_write(node: _Definition) -> bool:
    """Return whether this is for students to write, and not a private helper or a bare class."""
    return not node.name.startswith("_") and any(isinstance(n, _Function) for n in ast.walk(node))


def _example(node: _Definition) -> str:
    if not isinstance(node, ast.ClassDef):
        return f"Case({', '.join(_parameters(node))})"
    methods = {
        child.name: _parameters(child)[1:] for child in node.body if isinstance(child, _Function)
    }
    calls = [[f'"{name}"', *rest] for name, rest in methods.items() if not name.startswith("_")]
    steps = "".join(f".then({', '.join(call)})" for call in calls[:2])
    return f"Case({', '.join(methods.get('__init__', ()))}){steps}"


def _parameters(node: _Function) -> list[str]:
    return [parameter.arg for parameter in [*node.args.posonlyargs, *node.args.args]]


def _imported(module: ast.Module) -> set[str]:
    nodes = list(ast.walk(module))
    names = [alias.name for n in nodes if isinstance(n, ast.Import) for alias in n.names]
    names += [n.module for n in nodes if isinstance(n, ast.ImportFrom) and n.module]
    return {name.partition(".")[0] for name in names}


def _toml(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)
