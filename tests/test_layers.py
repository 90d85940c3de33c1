"""Imports run one way, and the framework knows nothing of any assignment."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name

from tests.support import ROOT

# Each part may import only those before it.
ORDER = """
    errors text progress files tables authoring values worker sandbox submission assignment result
    feedback grading local platforms build batch cli __main__
""".split()  # noqa: SIM905
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): path
    for path in (ROOT / "autograder").rglob("*.py")
    if path.name != "__init__.py"
}


def imports(module):
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in MODULES)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            yield from {base, *(f"{base}.{alias.name}" for alias in node.names)} & MODULES.keys()


def test_parts_import_only_earlier_parts():
    for module in MODULES:
        part = module.split(".")[1]
        allowed = ORDER[: ORDER.index(part) + 1]
        assert {name.split(".")[1] for name in imports(module)} <= set(allowed), module


def test_no_modules_import_one_another_in_a_cycle():
    graph = {module: set(imports(module)) for module in MODULES}
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULES)


def test_numpy_is_not_imported_before_the_assignment_has_chosen_its_own():
    code = "import sys; from autograder.cli import grade, init, main; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT) == b"False\n"


def test_no_file_uses_private_parts_of_pytest():
    users = [
        name
        for name, path in MODULES.items()
        if re.search(r"(from|import) _pytest", path.read_text())
    ]
    assert users == []


def test_the_framework_holds_no_naive_bayes():
    for path in (ROOT / "autograder").rglob("*"):
        if path.is_file() and path.suffix != ".pyc":
            text = path.read_text().replace("bayes-autograder", "")
            assert not re.search(r"(?i)bayes|likelihood|\bpriors?\b|\bspam\b", text), path
