"""Cases for Naive Bayes on text."""

from itertools import compress, product

import numpy as np
from numpy.random import RandomState

from autograder import Case, cases, explains
from reference import nb
from reference.cases.draws import Cases, features, ints, lead
from reference.cases.messages import Corpus, Labelled, drawn, made_up, vocabulary_of
from reference.cases.tables import CLEAR_LEAD
from reference.nb import Floats, Ints

EMAILS = ["Hi Sam", "Sam, I owe you cash", "Lunch?", "Cheap viagra", "Win cash!"]
WORDS = ["cash", "free", "lunch", "notes", "win"]


@cases("public", "featurize")
def featurize_examples(rng: RandomState) -> Cases:
    table = [[1, 0, 0], [1, 1, 0], [0, 0, 0], [0, 0, 1], [0, 1, 0]]
    yield Case(EMAILS, ["sam", "cash", "viagra"], title="five emails", answer=table)
    yield Case(["WIN, win 100!", "a window"], ["win", "100", "a"], answer=[[1, 1, 0], [0, 0, 1]])


@cases("hidden", "featurize")
def featurize_hidden(rng: RandomState, corpus: Corpus | None) -> Cases:
    for source, n, d in (corpus, 24, 40), (None, 9, 25):
        messages = [text for text, _ in drawn(rng, n, source)]
        yield Case(messages, vocabulary_of(rng, messages, d))
    yield Case(
        ["Free, FREE freezer: b4 6pm.", "?!", "win or win"], ["win", "b4", "6", "free", "zoo"]
    )


@cases("characters", "featurize")
def odd_characters(rng: RandomState) -> Cases:
    messages = ["don't_stop", "Café\tat\n5", "e-mail:£100", "  naïve  2+2=4 ", "—"]
    vocabulary = ["don", "t", "stop", "caf", "at", "5", "e", "mail", "100", "na", "ve", "2", "dont"]
    yield Case(messages, [str(word) for word in rng.permutation(vocabulary)])


@cases("search", "featurize")
def featurize_search(rng: RandomState) -> Cases:
    for message in "Win", "win!", "win win", "window", "a-win", "win2", "a_win", "éwin":
        yield Case([message], ["win"])
    yield Case(["a\twin", "a\nwin", "win's", "£win", "?", "twin win", "WIN"], ["win"])
    yield Case(["b4 10"], ["b4", "10", "b"])
    yield Case(["b", "a c"], ["c", "a", "b"])
    messages = [text for text, _ in made_up(rng, 5)]
    yield Case(messages, vocabulary_of(rng, messages, 8))


@explains("The log joint of each class", "classify_messages")
def class_scores(
    train: list[str], labels: Ints, vocabulary: list[str], messages: list[str]
) -> Floats:
    likelihoods = nb.estimate_likelihoods(nb.featurize(train, vocabulary), labels, 2)
    X = nb.featurize(messages, vocabulary)
    return nb.log_joint(X, nb.estimate_priors(labels, 2), likelihoods)


def filter_case(train: Labelled, vocabulary: list[str], queries: list[str]) -> Case:
    """Leaves out the queries that are nearly tied."""
    texts, labels = [text for text, _ in train], ints(*(label for _, label in train))
    clear = lead(class_scores(texts, labels, vocabulary, queries)) > CLEAR_LEAD
    return Case(texts, labels, vocabulary, list(compress(queries, clear)))


def spelt_out(rows: Ints, vocabulary: list[str]) -> list[str]:
    return [" ".join(compress(vocabulary, row)) or "hello" for row in rows]


def tiny_filter(rng: RandomState, ham: int, spam: int, d: int) -> Case:
    """So few examples that the smoothing and the prior decide some of the possible messages."""
    vocabulary = WORDS[:d]
    while True:
        X, y = features(rng, ham + spam, d), rng.permutation([0] * ham + [1] * spam)
        train = list(zip(spelt_out(X, vocabulary), y.tolist(), strict=True))
        case = filter_case(
            train, vocabulary, spelt_out(ints(*product([0, 1], repeat=d)), vocabulary)
        )
        if case.args[3] and len(set(nb.classify_messages(*case.args))) == 2:
            return case


def split(messages: Labelled) -> tuple[Labelled, Labelled]:
    """Two thirds of each class to train on, and the rest to test."""
    spam_last = sorted(range(len(messages)), key=lambda index: messages[index][1])
    tested = set(spam_last[::3])
    return (
        [message for index, message in enumerate(messages) if index not in tested],
        [message for index, message in enumerate(messages) if index in tested],
    )


@cases("public", "classify_messages")
def filter_examples(rng: RandomState) -> Cases:
    labels, vocabulary = ints(0, 0, 0, 1, 1), ["sam", "cash", "viagra"]
    yield Case(EMAILS, labels, vocabulary, ["Hello Sam"], title="five emails", answer=[0])
    yield Case(EMAILS, labels, vocabulary, ["Viagra for cash", "Cash, Sam?"], answer=[1, 0])
    yield tiny_filter(rng, 3, 2, 4)  # enough messages that no guess gets through


@cases("hidden", "classify_messages")
def filter_hidden(rng: RandomState, corpus: Corpus | None) -> Cases:
    for source, n, d in (corpus, 90, 50), (None, 45, 30):
        train, test = split(drawn(rng, n, source))
        vocabulary = vocabulary_of(rng, (text for text, _ in train), d)
        if (case := filter_case(train, vocabulary, [text for text, _ in test])).args[3]:
            yield case
    for ham, spam in (3, 1), (1, 4), (5, 2):
        yield tiny_filter(rng, ham, spam, 5)


@cases("underflow", "classify_messages")
def large_vocabulary(rng: RandomState) -> Cases:
    """Each word never seen in training costs a factor of 42, so a few hundred underflow.

    It takes little text, so that even a solution that splits a message anew for each word is quick.
    """
    words = [f"w{number}" for number in rng.permutation(1000)[:238]]
    telling, unseen = [words[:4], words[4:8]], words[8:]
    labels = rng.permutation([0, 1] * 40).astype(np.int64)
    train = [" ".join([*rng.permutation(telling[label]), "hi"]) for label in labels]
    queries = [
        " ".join([*telling[label][: rng.randint(2, 5)], *unseen, telling[1 - label][0]])
        for label in rng.permutation([0, 1] * 3)
    ]
    yield Case(train, labels, sorted(words), queries)


@cases("search", "classify_messages")
def filter_search(rng: RandomState) -> Cases:
    for query in "win", "Win", "win!", "window":
        yield Case(["hi", "win"], ints(0, 1), ["win"], [query])
    yield Case(["win", "hi"], ints(0, 1), ["win"], ["hi"])
    for ham, spam, d in (2, 1, 2), (1, 3, 3), (3, 1, 5), (2, 5, 5):
        yield tiny_filter(rng, ham, spam, d)
    train, test = split(made_up(rng, 24))
    yield filter_case(train, vocabulary_of(rng, (t for t, _ in train), 20), [t for t, _ in test])
    yield Case.spelt(
        "['a', 'b'] * 40, np.array([0, 1] * 40), ['a', 'b', *map(str, range(230))], "
        "[' '.join([word, *map(str, range(230))]) for word in 'ab']"
    )


@cases("leaderboard", "classify_messages")
def held_out(rng: RandomState, corpus: Corpus | None) -> Cases:
    train, test = split(drawn(rng, 300, corpus))
    texts, labels = zip(*train, strict=True)
    queries, truth = zip(*test, strict=True)
    vocabulary = vocabulary_of(rng, texts, 200)
    yield Case(list(texts), ints(*labels), vocabulary, list(queries), truth=ints(*truth))
