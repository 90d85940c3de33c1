"""The starting file has what students need, and none of the answer."""

import pytest

from autograder.build.stubs import stubs_of

REFERENCE = '''\
"""Shapes. Stop after MAX_ITER steps."""

from __future__ import annotations
import heapq
import math
import re
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

MAX_ITER: int = 100  # a hint
LIMIT = 2 * MAX_ITER
SECRET = 3
PATTERN = re.compile("[a-z]+")
RAW = "[a-z]+"
TABLE = {2: 4, 3: 9}
WORDS = re.split(",", "a,b")  # given


class Empty(ValueError):
    pass


class Colour(Enum):
    RED = auto()


class Shape:
    SIDES = 4

    def area(self): return SECRET


@dataclass(frozen=True)
class Box(Shape):
    """A box."""

    width: float
    colour: Colour = Colour.RED
    tags: list = field(default_factory=list)

    @property
    def size(self):
        # a hint
        return self._twice()

    def _twice(self):
        raise Empty

    def __repr__(self):  # given
        return "a box"


# given
def root(x):
    return math.sqrt(x)  # never negative


def helper(): pass


def short(é: Any, most=LIMIT): return heapq.nlargest(SECRET, é)


async def fetch(name):
    """Match PATTERN or RAW. Keep your squares in TABLE."""
    name = name.strip()  # given
    return PATTERN.match(name)
'''
STUBS = '''\
"""Shapes. Stop after MAX_ITER steps."""

from __future__ import annotations
import math
import re
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

MAX_ITER: int = 100
LIMIT = 2 * MAX_ITER
PATTERN = None  # to be written
RAW = None  # to be written
TABLE = None  # to be written
WORDS = re.split(",", "a,b")  # given


class Empty(ValueError):
    pass


class Colour(Enum):
    RED = auto()


class Shape:
    def area(self):
        raise NotImplementedError


@dataclass(frozen=True)
class Box(Shape):
    """A box."""

    width: float
    colour: Colour = Colour.RED
    tags: list = field(default_factory=list)

    @property
    def size(self):
        raise NotImplementedError

    def __repr__(self):  # given
        return "a box"


def root(x):
    return math.sqrt(x)  # never negative


def short(é: Any, most=LIMIT):
    raise NotImplementedError


async def fetch(name):
    """Match PATTERN or RAW. Keep your squares in TABLE."""
    name = name.strip()  # given
    raise NotImplementedError
'''


@pytest.mark.parametrize(
    "source",
    [REFERENCE, REFERENCE.replace("\n", "\r\n"), f"\ufeff{REFERENCE}"],
    ids=["plain", "CRLF", "BOM"],
)
def test_stubs_keep_what_students_need(source):
    stubs = stubs_of(source, ["Box", "short", "fetch"])
    assert stubs == STUBS
    exec(stubs, {"__name__": __name__})


def test_a_graded_method_brings_its_class():
    source = "class M:\n\tdef fit(self, x): return 1\n\tdef _help(self): pass\n"
    stubs = stubs_of(source, ["M.fit"])
    assert stubs == "class M:\n\tdef fit(self, x):\n\t    raise NotImplementedError\n"


def test_a_graded_name_that_is_assigned_is_left_to_write():
    assert stubs_of("square = lambda x: x * x\n", ["square"]) == "square = None  # to be written\n"


def test_a_script_keeps_its_docstring_and_given_code():
    source = '"""Greet."""\nimport sys\nname = input("Name? ")  # given\nprint("Hi", name)\n'
    assert stubs_of(source, []) == '"""Greet."""\n\nname = input("Name? ")  # given\n'


def test_a_package_keeps_the_imports_of_its_own_modules():
    assert stubs_of("import heapq\nfrom .core import f\n", []) == "from .core import f\n"
