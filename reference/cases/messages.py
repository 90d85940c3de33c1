"""Messages to draw cases from: made up, or from the instructor's corpus."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from numpy.random import RandomState

from autograder import UserError

Corpus = Sequence[tuple[str, str]]
Labelled = list[tuple[str, int]]

_COMMON = "a the to you your for is at on now today call we it and me this are".split()  # noqa: SIM905
_WORDS = (
    "lunch library notes class lab room 101 meeting dinner window cashew train late mum exam "
    "freezer callback winter walk thanks tomorrow 6pm",
    "win winner cash prize free offer claim urgent 1000 bonus credit click deal 4u voucher "
    "selected reply txt 50 gift loan expires",
)
_AFTER = [" "] * 12 + [", ", ". ", "! ", "!!! ", "? ", "-", "/", "... ", ": ", "'s ", " & ", "\n"]
_LABELS = {
    **dict.fromkeys(["ham", "0", "0.0", "not spam", "not_spam", "non-spam", "false", "no"], 0),
    **dict.fromkeys(["spam", "1", "1.0", "true", "yes"], 1),
}
# These have a check of their own, and a corpus mustn't decide whether they cost other points too.
_ODD_LETTERS = re.compile(r"[^\Wa-zA-Z0-9]")
_FEWEST = 5  # of each class
_LONGEST = 600  # characters kept of a message, so that plain loops stay quick


def words_of(message: str) -> list[str]:
    return re.findall("[a-z0-9]+", message.lower())


def made_up(rng: RandomState, n: int) -> Labelled:
    """The classes overlap, so that some messages are close calls."""
    messages = []
    for label in rng.permutation([int(index % 3 == 0) for index in range(n)]):
        pools = [_COMMON, _WORDS[label].split(), _WORDS[1 - label].split()]
        text = ""
        for choice in rng.choice(3, rng.randint(3, 11), p=[0.4, 0.4, 0.2]):
            word = pools[choice][rng.randint(len(pools[choice]))]
            text += [word, word, word, word.title(), word.upper()][rng.randint(5)]
            text += _AFTER[rng.randint(len(_AFTER))]
        messages.append((text.strip(), int(label)))
    return _distinct(messages)


def drawn(rng: RandomState, n: int, corpus: Corpus | None) -> Labelled:
    """Up to n messages, a third of them spam. No two have the same words."""
    if corpus is None:
        return made_up(rng, n)
    if unknown := sorted({label for label, _ in corpus} - _LABELS.keys()):
        raise UserError(f"A corpus's labels must be ham and spam, or 0 and 1, not {unknown[0]!r}.")
    chosen: dict[frozenset[str], tuple[str, int]] = {}
    wanted = [n - n // 3, n // 3]
    for index in rng.permutation(len(corpus)):
        label, text = _LABELS[corpus[index][0]], _ODD_LETTERS.sub(" ", corpus[index][1][:_LONGEST])
        if wanted[label] and (words := frozenset(words_of(text))) and words not in chosen:
            chosen[words] = text, label
            wanted[label] -= 1
    counts = Counter(label for _, label in chosen.values())
    if min(counts[0], counts[1]) < _FEWEST:
        raise UserError(
            f"A corpus needs at least {_FEWEST} messages of each class that differ in their words "
            f"(runs of a-z and 0-9), and this one has {counts[0]} ham and {counts[1]} spam."
        )
    messages = list(chosen.values())
    return [messages[index] for index in rng.permutation(len(messages))]


def _distinct(messages: Labelled) -> Labelled:
    return list({frozenset(words_of(text)): (text, label) for text, label in messages}.values())


def vocabulary_of(rng: RandomState, messages: Iterable[str], d: int) -> list[str]:
    """The commonest words, in no particular order."""
    counts = Counter(word for message in messages for word in dict.fromkeys(words_of(message)))
    return [str(word) for word in rng.permutation([word for word, _ in counts.most_common(d)])]
