"""A worker is used again only if the code in it can't remember anything."""

from types import ModuleType

import pytest

from autograder.worker.state import keeps_no_state

KEEPS = [
    "def f(x, seen=[]): seen.append(x)",
    "def f(x, *, seen=([],)): seen[0].append(x)",
    "seen = {}\ndef f(x): seen[x] = 1",
    "seen = []\ndef f(xs): return [seen.append(x) for x in xs]",
    "n = 0\ndef f():\n global n\n n += 1",
    "def f(): f.calls = 1",
    "def f(): f.seen.append(1)\nf.seen = []",
    "def f(): setattr(f, 'calls', 1)",
    "def f(): f.__dict__['calls'] = 1",
    "def f(): globals()['n'] = 1",
    "import functools\n@functools.cache\ndef f(): return []",
    "def make():\n seen = []\n return lambda x: seen.append(x)\nf = make()",
    "f = [].append",
    "class A:\n seen = []\ndef f(): A.seen.append(1)",
    "import itertools\nids = itertools.count()\ndef f(): return next(ids)",
    "import numpy as np\ntable = np.zeros(2)\ndef f(): table[0] += 1",
    "import numpy as np\ndef f(): np.seterr(all='raise')",
    "from numpy import seterr as loud\ndef f(): loud(all='raise')",
    "import numpy as np\ndef f(): return np.random.rand()",
    "from numpy.random import rand\ndef f(): return rand()",
    "import numpy as np\ndef f(): return np.empty(3)",
    "import numpy as np\ndef f(x): np.save('x', x)",
    "def f():\n import random as r\n return r.choice([1, 2])",
    "import sys\ndef f(): sys.stdout.close()",
    "def f(): open('log', 'a')",
]
HARMLESS = [
    "import numpy as np\nEPS = 1e-9\ndef _log(x): return np.log(x + EPS)\nf = lambda x: _log(x)",
    "from math import log\ndef f(xs, base=2): return {x: log(x, base) for x in set(xs)}",
    "example = [1, 2]\ndef f(xs): xs.sort(); print(xs)",
]


@pytest.mark.parametrize("source", KEEPS + HARMLESS)
def test_only_harmless_code_is_said_to_keep_no_state(source):
    module = ModuleType("m")
    exec(source, vars(module))
    assert keeps_no_state({module: vars(module)}) == (source in HARMLESS)
