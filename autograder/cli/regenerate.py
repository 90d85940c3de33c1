"""`autograder regenerate`"""

from argparse import Namespace
from collections import Counter

from ..assignment.folder import Assignment
from ..assignment.hidden import regenerate
from ..text import one_line

_GUESSABLE = 2**64


def main(assignment: Assignment, options: Namespace) -> int:
    rows = None
    if options.corpus:
        from ..assignment.corpus import read_corpus  # which is slow to import

        rows = read_corpus(options.corpus)
        counts = Counter(label for label, _ in rows).most_common()
        classes = ", ".join(f"{count:,} {one_line(label)}" for label, count in counts)
        print(f"Read {len(rows):,} rows from {options.corpus}: {classes}.")
    store = regenerate(assignment, options.seed, rows, forget_corpus=options.no_corpus)
    source = ", drawing on the corpus" if store.header.corpus else ""
    print(f"Made hidden data {store.fingerprint} in {assignment.hidden}{source}.")
    print("Its seed, and every earlier one, is in history.tsv there. Keep that folder secret.")
    if abs(store.header.seed) < _GUESSABLE:
        print("So short a seed can be guessed. For a real class, leave --seed out.")
    return 0
