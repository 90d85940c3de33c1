"""What is read from a student's code without running it."""

import ast

import numpy  # noqa: F401 - loaded in a worker, so that `from numpy import *` can be read
import pytest

from autograder.worker.outline import outlines
from autograder.worker.rules import problem_with_entry
from tests.support import ROOT


def outline(source, name="f", forbid=(), graded=("f", "g", "h"), **others):
    files = {"m.py": source} | {f"{k.replace('__', '/', 1)}.py": v for k, v in others.items()}
    return outlines(files, {name: forbid}, graded)[name]


def function(body):
    lines = "".join(f"    {line}\n" for line in body.split("; "))
    return (
        f"import random\nimport numpy as np\nHALF = 0.5\ndef f(X, y, k):\n{lines}"
        "def g(X): pass\ndef flat(k): return np.ones(k) / k\ndef total(X): return X.sum()\n"
    )


PLACEHOLDERS = """
raise NotImplementedError
raise NotImplementedError(f"{k} to do")
pass
'A docstring.'; ...
return 0
return 0.0, 1.0
return -np.inf
return HALF
return float("nan")
return X
return X.copy()
return np.array(X, dtype=float)
return X[:]
return X * 1.0
return [x for x in X]
return 0 * X
return X - X
return np.broadcast_to(y, X.shape)
return X * 0.0 + 0.5
return np.zeros((k, len(X[0])))
return np.zeros(y.max() + 1)
return np.zeros_like(X).astype(int).tolist()
return np.ones(k) / k
return np.full((k, X.shape[1]), 1 / k)
return np.log(np.ones((len(X), k)) / k)
return [1 / k] * k
return [1 / len(y) for _ in y]
return [[0] * len(row) for row in X]
return {label: 0 for label in y}
return np.random.randint(0, k, len(X))
return random.choice(range(len(y)))
return flat(k)
r = np.random.default_rng(0).random((len(X), k)); return r / r.sum(axis=1, keepdims=True)
X = np.asarray(X); n, d = X.shape; return np.zeros((n, d), dtype=X.dtype)
classes = np.unique(y); return np.ones(len(classes)) / len(classes)
n = int(y.max()) + 1; return np.ones(n) / n
out = []; for row in X:;     out.append([0.5] * k); return np.array(out)
out = []; for _ in range(k):;     out += [1 / k]; return out
out = np.empty(k); for i in range(k):;     out[i] = 1 / k; return out
out = np.empty(len(X)); for i, row in enumerate(X):;     out[i] = 0; return out
out = []; i = 0; while i < len(X):;     out.append(0);     i += 1; return out
assert k > 0; if y.min() < 0:;     raise ValueError; return 0
if X is None or len(X) == 0:;     return []; return [0]
print(X, X.shape); return 0
print("to do")
import torch; return 0
"""
ATTEMPTS = """
t = 0; for v in X:;     t = v; return t
return X.sum(axis=5)
np.argmax(X)
print(np.argmax(X))
print("Hello", X)
return np.argmax(likelihood)
return X[0]
return X.T
return 2 * k
return g(X)
return total(X)
return missing(X)
return len(set(y))
return list(dict.fromkeys(y))
return [x for x in list if x > 0]
return len([x for x in X if x]) / len(X)
return np.full(k, y.mean())
return np.random.choice(k, p=X / X.sum())
return sum(range(k))
return list(range(y, k + 1))
return (X > 0) * 0.5
return f"{X}!"
import sklearn.svm; return sklearn.svm.SVC().fit(X, y)
scores = X @ y; raise NotImplementedError
best = 0; for i in range(k):;     if X[i] > X[best]:;         best == i; return best
out = np.zeros(k); for label in y:;     out[label] = 1; return out
out = np.zeros(k); for i in range(k):;     out[i] = np.mean(y == i)
a, b = 0, 1; for _ in range(k):;     a, b = b, a + b; return a
out = []; for x in X:;     out.insert(0, x); return out
X.sort()
if y.min() < 0:;     raise ValueError
return isinstance(k, int)
X.append(0)
X[0], X[1] = X[1], X[0]
return X.sum(
"""


@pytest.mark.parametrize("body", PLACEHOLDERS.strip().split("\n"))
def test_a_placeholder_is_no_attempt(body):
    assert not outline(function(body)).attempted


@pytest.mark.parametrize("body", ATTEMPTS.strip().split("\n"))
def test_wrong_or_broken_work_is_an_attempt(body):
    assert outline(function(body)).attempted


def test_every_solution_and_student_mistake_is_an_attempt():
    paths = [*ROOT.glob("reference/solutions/*.py"), *ROOT.glob("tests/mistakes/*.py")]
    for path in [ROOT / "reference/nb.py", *paths]:
        text = path.read_text()
        names = [node.name for node in ast.parse(text).body if isinstance(node, ast.FunctionDef)]
        found = outlines({"nb.py": text}, dict.fromkeys(names, ()), names)
        assert [name for name in names if not found[name].attempted] == [], path


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("", ("", 0, 0, False)),
        ("def f(x): return 0\n@cache\ndef f(x):\n    return x + 1", ("m.py", 2, 4, True)),
        ("def f(x): return x + 1\ndef f(x): return 0", ("m.py", 2, 2, False)),
        ("def f(x): return x + 1\ndef f(x):\n    raise NotImplementedError", ("m.py", 1, 1, True)),
        ("def f(x): return x + 1\nf = f(3)\nf = [1]", ("m.py", 1, 1, True)),
        ("def f(x): return 0\nf = cache(f)", ("m.py", 1, 1, False)),
        ("def g(x): return 0\nf = g", ("m.py", 2, 2, False)),
        ("f = lambda x: 0", ("m.py", 1, 1, False)),
        ("from math import sqrt as f", ("m.py", 1, 1, True)),
        ("from tools import zero as f", ("tools.py", 1, 1, False)),
        ("from tools import *", ("tools.py", 2, 2, True)),
        ("\ufeffdef f(x):\r\n    return x + 1\r\n", ("m.py", 1, 2, True)),
        ("def f(x): return " + "x + " * 900 + "x", ("m.py", 1, 1, True)),
    ],
    ids=range(13),
)
def test_the_definition_that_counts(source, expected):
    tools = {"tools": "def zero(x): return 0\ndef f(x): return -x"} if "tools" in source else {}
    assert outline(source, **tools)[:4] == expected


@pytest.mark.parametrize(
    ("source", "uses"),
    [
        ("def f(x): return g(x)", ["g"]),
        ("def f(x): return f(x)", []),
        ("def f(g): return g(1)", []),
        ("def f(x):\n    g = 2\n    return [h for h in x.g], g", []),
        ("def f(x): return [g for g in x], g(x)", ["g"]),
        ("def f(x): return helper(x)\ndef helper(x): return map(other, x)\nother = h", ["h"]),
        ("def f(x): return g(x)\ndef g(x): return h(x)", ["g", "h"]),
        ("import tools\ndef f(x): return tools.go(x)", ["h"]),
        ("def f(x): return 1\nprint(g(f(1)))", []),
    ],
)
def test_uses(source, uses):
    source = f"def g(x): pass\ndef h(x): pass\n{source}"
    assert outline(source, tools="import m\ndef go(x): return m.h(x)").uses == uses


# The lines that break the entry are those that end with a comment.
@pytest.mark.parametrize(
    ("entry", "source"),
    [
        ("sorted", "def f(x):\n    return sorted(x)  #"),
        ("sorted", "def f(x): return g(x)\ndef g(x): return sorted(x)  #\ndef h(x): sorted(x)"),
        ("sorted", "order = sorted  #\ndef f(x): return order(x)"),
        ("sorted", "def f(x, order=sorted):  #\n    return order(x)"),
        ("sorted", "import builtins as b\ndef f(x): return b.sorted(x)  #"),
        ("sorted", "def d(f): return lambda x: sorted(f(x))  #\n@d\ndef f(x): return x"),
        ("sorted", "def f(x): return f'{sorted(x)}'  #"),
        ("sorted", "def f(x: sorted) -> sorted:\n    'sorted(x)'\n    return x.sorted"),
        ("sorted", "def sorted(x): return x\ndef f(x): return sorted(x)"),
        ("sorted", "def f(x):\n    sorted = []\n    return lambda: sorted"),
        ("sorted", "def f(x): return x\nf = f(sorted([1]))\nprint(sorted(f))"),
        ("sorted", "def f(x): return sorted(x)\ndef f(x): return x[::-1]"),
        ("sorted", "def g(:\ndef f(x): return sorted(g(x))  #"),
        ("sum", "from numpy import *\ndef f(x): return sum(x)"),
        ("sum", "from math import *\ndef f(x): return sum(x)  #"),
        ("math", "from math import *\ndef f(x): return len(x)"),
        ("math", "import math, re\ndef f(x): return re.split(x)"),
        ("numpy", "def f(x):\n    from numpy.linalg import norm\n    return norm(x)  #"),
        ("numpy.mean", "import numpy as np\ndef f(x): return np.mean(x)  #"),
        ("numpy.mean", "import numpy.linalg\ndef f(x): return numpy.mean(x)  #"),
        ("numpy.mean", "from numpy import mean as m\ndef f(x): return m(x)  #"),
        ("numpy.mean", "from numpy import *\ndef f(x): return mean(x)  #"),
        ("numpy.mean", "import numpy\nn = numpy\ndef f(x): return n.mean(x)  #"),
        ("numpy.mean", "import numpy\ndef f(x):\n    n = numpy\n    return n.mean(x)  #"),
        ("numpy.mean", "try: import numpy as n\nexcept: n = None\ndef f(x): n.mean(x)  #"),
        ("numpy.mean", "import numpy as np\ndef f(x): return x.mean(), np.meanest"),
        ("numpy.mean", "from numpy import *\ndef mean(x): pass\ndef f(x): return mean(x)"),
        (".sort", "def f(x):\n    (list(x)\n        .sort())  #"),
        (".sort", "import numpy as np\ndef f(x): return np.sort(x)  #"),
        (".sort", "def sort(x): pass\ndef f(x): sort(x)"),
        (".sort", "import tools\ndef f(x): tools.sort(x)"),
        (".sort", "class B:\n    def sort(self): pass\ndef f(x): B().sort()"),
        (".sort", "class B:\n    def sort(self): pass\ndef f(x): x.sort()  #"),
        (".sort", "class B:\n    def sort(self): self.items.sort()  #\ndef f(x): B().sort()"),
        (
            ".mean",
            "class f:\n    def a(self, x): self.mean = x.mean()  #\n    b = lambda s: s.mean",
        ),
        ("for", "def f(x):\n    return [y\n        for y in x]  #"),
        ("for", "def f(x):\n    for y in x:  #\n        pass\nfor y in (): pass"),
        ("in", "def f(x):\n    for y in x:\n        print(y not in x)  #"),
        ("while", "def f(x):\n    while x:  #\n        pass"),
    ],
)
def test_forbidden(entry, source):
    lines = [number for number, line in enumerate(source.split("\n"), 1) if line.endswith("#")]
    found = outline(source, forbid=[entry], tools="def sort(x): pass").forbidden
    assert found == [("m.py", line, entry) for line in lines]


def test_a_forbidden_name_is_found_through_a_package():
    files = {
        "pkg/__init__.py": "from .f import f",
        "pkg/f.py": "from . import tools\ndef f(x): return tools.order(x)",
        "pkg/tools.py": "def unused(x): return sorted(x)\ndef order(x): return sorted(x)",
    }
    found = outlines(files, {"f": ["sorted"]}, ["f"])["f"]
    assert found == ("pkg/f.py", 2, 2, True, [], [("pkg/tools.py", 2, "sorted")])


MODEL = """\
class Base:
    def score(self, x): return max(x)
class Model(Base):
    def __init__(self): self.items = list()
    def fit(self, x): self.items = sorted(x)
    def predict(self, x): return self.score(x)
    def size(self): return len(self.items)
    def guess(self, x): return [0] * len(self.items)
"""


def test_a_method_reaches_the_constructor_and_what_it_calls():
    graded = [f"Model.{name}" for name in ("fit", "predict", "score", "size", "guess", "absent")]
    found = outlines({"m.py": MODEL}, dict.fromkeys(graded, ("sorted", "max", "list")), graded)
    broken = [("m.py", 2, "max"), ("m.py", 4, "list")]
    assert found["Model.predict"] == ("m.py", 6, 6, True, ["Model.score"], broken)
    assert [one.attempted for one in found.values()] == [True] * 4 + [False] * 2
    assert outline(MODEL, "Model", ["sorted"]).forbidden == [("m.py", 5, "sorted")]


def test_a_script_is_read_whole():
    script = "if __name__ == '__main__':\n    print(sorted(input()))\n"
    assert outline(script, "m.py", ["sorted"]) == ("m.py", 1, 2, True, [], [("m.py", 2, "sorted")])
    assert not outline('"""Greet the user."""\nimport sys\nLIMIT = 3\n', "m.py").attempted


def test_entries_that_would_forbid_nothing_are_refused():
    for entry in "sorted", ".sort", "numpy.mean", "sklearn", "for", "lambda", "copy", "format":
        assert problem_with_entry(entry) == ""
    for entry in "", ".", "sorted()", " for", "a..b", ".a.b", "def", "+":
        assert problem_with_entry(entry)
    assert '"numpy.mean"' in problem_with_entry("np.mean")
    assert '".sort"' in problem_with_entry("sort")
    assert '".sort"' in problem_with_entry("list.sort")
