"""Reduces Python code to fingerprints that survive renaming, reordering and reformatting.

A fingerprint is the hash of a run of a few tokens. Students' code is only ever matched against a
regular expression here, so a file with syntax errors is as good as any other.
"""

import builtins
import keyword
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint32]

RUN = 7  # tokens in a fingerprint

_TOKEN = re.compile(
    r"""
    (?: # First comes whatever can be changed without understanding the code.
        [\s(),;\\\]}]+
      | \#[^\n]*
      | [rbfuRBFU]{0,2}
        (?: "{3}[^"]*(?:"(?!"")[^"]*)*"* | '{3}[^']*(?:'(?!'')[^']*)*'*
          | "[^"\\\n]*(?:\\.[^"\\\n]*)*"? | '[^'\\\n]*(?:\\.[^'\\\n]*)*'? )
      | (?:from[ ]+[\w.]+[ ]+)? import\b (?:[ ]*\([^()]*\) | [^\n;]*)
      | : (?:[ ]* (?:[A-Z][a-z]|int|float|str|bool|list|dict|set|tuple|np\.)  # a type hint
             [\w.\[\], |]{0,80} (?==[^=]))?
    )*
    (   def\s+\w+\s*\( [^()]* (?:\([^()]*\)[^()]*)* \) [^:\n]{0,200}  # a whole signature
      | \.?[0-9][0-9_.]* (?:[eE][-+]?[0-9]+)?
      | (?:self\.|\.)? \w+ (?:[ ]*\()?
      | [-+*/<>=!]=? | \S | \Z
    )
    """,
    re.VERBOSE | re.DOTALL,
)
_BOUNDARY, _VARIABLE, _CALL = range(3)


def fingerprints(files: Iterable[str]) -> Hashes:
    """Return the distinct fingerprints of some files' text, sorted."""
    hashes, _ = _runs([*chain.from_iterable(map(_TOKEN.findall, files))])
    return np.unique(hashes)


def spans(code: str, wanted: Hashes) -> Iterator[tuple[int, int]]:
    """Yield the start and end, in characters, of each stretch with the wanted fingerprints."""
    matches = list(_TOKEN.finditer(code))
    hashes, starts = _runs([match[1] for match in matches])
    covered = np.zeros(len(matches) + 1, np.int8)
    covered[starts[np.isin(hashes, wanted)][:, None] + np.arange(RUN)] = 1
    for first, after in np.flatnonzero(np.diff(covered, prepend=0)).reshape(-1, 2):
        end = matches[after - 1].end()
        yield matches[first].start(1), end + len(re.split(r"[^)\]}:]", code[end : end + 9])[0])


def _runs(tokens: list[str]) -> tuple[Hashes, NDArray[np.intp]]:
    """Return the hash and the position of each run of tokens that lies within one function."""
    kinds = np.fromiter(map(_kind, tokens), np.uint32, len(tokens))
    count = max(len(kinds) - RUN + 1, 0)
    hashes, whole = np.zeros(count, np.uint32), np.ones(count, bool)
    for offset in range(RUN):
        part = kinds[offset : offset + count]
        hashes = hashes * np.uint32(0x9E3779B1) + part
        whole &= part != _BOUNDARY
    return hashes[whole], np.flatnonzero(whole)


@lru_cache(maxsize=1 << 14)
def _kind(token: str) -> int:
    """Return a number for the token. All the names that a student may choose get the same one."""
    word = token.rstrip("( ").removeprefix("self.")
    if not word or word == "class" or word.split()[0] == "def":
        return _BOUNDARY
    if word.isidentifier() and not keyword.iskeyword(word):
        if not token.endswith("("):
            return _VARIABLE
        if not hasattr(builtins, word):
            return _CALL
    with suppress(ValueError):
        word = str(float(word))  # a number can be spelt in several ways
    return zlib.crc32(word.encode())
