"""Finds the pairs of submissions that share rare code. It is a lead for a human, and no more.

Only fingerprints that few files have are followed up, so the work grows with the size of the class
and not with the number of pairs in it.
"""

import hashlib
import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .fingerprints import Hashes, fingerprints

# Evidence is counted in fingerprints that only the two files have. One line has about five.
_LEAST = 30  # less than this is alike by chance in any class
_PLENTY = 100  # enough for near-twins, however many twins the class has
_WRONG_ANSWER = 20  # for the same wrong answers from one function

_NEAR_TWINS = 0.6  # the part of their rare code that near-twins share
_STANDS_OUT = 2.5  # times the evidence that is usual in the class
_PARTNERS = 10  # the most that are kept for one file


class Work(NamedTuple):
    """One student's code, or the reference's."""

    files: Sequence[str]  # the text of each
    wrong_answers: Collection[object] = ()  # equal for those who give the same ones


class Pair(NamedTuple):
    first: int  # positions among the works
    second: int
    evidence: float
    share: float  # of the rare code of the one that has less
    twins: bool  # they have exactly the same fingerprints
    wrong_answers: int  # how many rare ones both give


class Comparison:
    """Compares each work with all the others. Code that is `given` counts for nothing."""

    def __init__(self, works: Iterable[Work], given: Iterable[str]) -> None:
        handed_out = fingerprints(given)
        self._hashes: list[Hashes] = []
        self._digests: list[bytes] = []  # equal for twins
        self._answers: list[Collection[object]] = []
        for files, wrong_answers in works:
            hashes = np.setdiff1d(fingerprints(files), handed_out, assume_unique=True)
            self._hashes.append(hashes)
            self._digests.append(hashlib.sha256(hashes.tobytes()).digest())
            self._answers.append(wrong_answers)
        self._rarity = _rarity(len(self._hashes))
        self._digest_counts = Counter(self._digests)
        self._answer_counts = Counter(answer for own in self._answers for answer in own)
        self._index = _Index(self._hashes, self._rarity)

    def pairs(self) -> list[Pair]:
        """Return the pairs that are worth a look, with the most evidence first."""
        rare = [self._index.weights(hashes).sum() for hashes in self._hashes]
        twins: dict[bytes, list[int]] = {}
        for number, digest in enumerate(self._digests):
            if self._rarity[self._digest_counts[digest]]:
                twins.setdefault(digest, []).append(number)

        closest, candidates = [], {}
        for number, hashes in enumerate(self._hashes):
            partners = dict.fromkeys(twins.get(self._digests[number], ()), 0.0)
            partners.update(self._index.closest(hashes, _PARTNERS + 1))
            partners.pop(number, None)
            own = [self._pair(number, other, shared, rare) for other, shared in partners.items()]
            closest.append(max((pair.evidence for pair in own), default=0))
            candidates.update({pair[:2]: pair for pair in own if pair.evidence >= _LEAST})
        listed = _unusual(candidates.values(), closest)
        return sorted(listed, key=lambda pair: (-pair.evidence, pair.first, pair.second))

    def shared(self, pair: Pair) -> Hashes:
        """Return the fingerprints that count as evidence for the pair."""
        both: Hashes = np.intersect1d(self._hashes[pair.first], self._hashes[pair.second])
        return both if pair.twins else both[self._index.weights(both) > 0]

    def _pair(self, one: int, other: int, shared: float, rare: Sequence[float]) -> Pair:
        share = shared / (min(rare[one], rare[other]) or 1)
        rarity = self._rarity[self._digest_counts[self._digests[one]]]
        twins = self._digests[one] == self._digests[other]
        if twins:  # each part may be ordinary, and still the whole be rare
            shared, share = max(shared, rarity * len(self._hashes[one]) / 2), 1
        answers = [
            weight
            for answer in self._answers[one]
            if answer in self._answers[other]
            and (weight := self._rarity[self._answer_counts[answer]])
        ]
        # Anyone can slip in the same way, so wrong answers only add to what the code shows.
        evidence = shared + min(shared, _WRONG_ANSWER * sum(answers))
        return Pair(min(one, other), max(one, other), evidence, share, twins, len(answers))


def _rarity(size: int) -> NDArray[np.float64]:
    """Return what a thing is worth, by how many of the class have it: 1 for two, 0 for many."""
    many = min(max(size // 10, 6), 25)
    scale = max(size, 30)  # in a tiny class, a large fraction can still be a few
    weights = np.zeros(size + many + 1)
    weights[1 : many + 1] = np.log(scale / np.arange(1, many + 1)) / np.log(scale / 2)
    return weights.clip(max=1)


def _unusual(pairs: Iterable[Pair], closest: list[float]) -> Iterator[Pair]:
    """Yield the pairs that stand out, given each work's evidence with its closest partner.

    Short answers are alike by nature, so "usual" is what a tenth of the class reaches. A small
    class can't show that: there, several pairs may be copies, and only near-twins are listed.
    """
    ranked = sorted(closest, reverse=True)

    def bar(fewest: int, otherwise: float) -> float:
        rank = max(len(ranked) // 10, fewest)
        return _STANDS_OUT * ranked[rank] if rank < len(ranked) else otherwise

    for_near_twins, for_others = min(bar(24, 0), _PLENTY), bar(12, math.inf)
    for pair in pairs:
        if pair.evidence >= (for_near_twins if pair.share >= _NEAR_TWINS else for_others):
            yield pair


class _Index:
    """Says which works have each fingerprint."""

    def __init__(self, hashes: list[Hashes], rarity: NDArray[np.float64]) -> None:
        self._rarity = rarity
        # A fingerprint and a work in each entry, so that one sort in place groups them.
        entries = np.empty((sum(map(len, hashes)), 2), "<u4")
        np.concatenate(hashes, out=entries[:, 1])
        entries[:, 0] = np.arange(len(hashes), dtype=np.uint32).repeat(list(map(len, hashes)))
        entries.view("<u8").sort(axis=0)
        self._works, ordered = entries.T
        changes = np.flatnonzero(ordered[1:] != ordered[:-1]) + 1
        self._starts = np.concatenate([[0], changes, [len(ordered)]])
        self._distinct = ordered[self._starts[:-1]] if len(ordered) else ordered

    def weights(self, hashes: Hashes) -> NDArray[np.float64]:
        return self._rarity[self._find(hashes)[1]]

    def closest(self, hashes: Hashes, most: int) -> Iterator[tuple[int, float]]:
        """Yield the works that share the most with these fingerprints, and how much that is."""
        starts, counts = self._find(hashes)
        weights = self._rarity[counts]
        counts[weights == 0] = 0
        places = np.arange(counts.sum()) + (starts - counts.cumsum() + counts).repeat(counts)
        works, which = np.unique(self._works[places], return_inverse=True)
        totals = np.bincount(which, weights.repeat(counts))
        best = np.argsort(-totals, kind="stable")[:most]
        return zip(works[best].tolist(), totals[best].tolist(), strict=True)

    def _find(self, hashes: Hashes) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return where each fingerprint's works begin, and how many they are."""
        places = self._distinct.searchsorted(hashes)
        return self._starts[places], self._starts[places + 1] - self._starts[places]
