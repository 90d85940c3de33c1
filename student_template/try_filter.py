"""Train your spam filter on practice.tsv, and try it on messages that you type."""

import string
import sys
import traceback
from contextlib import suppress
from pathlib import Path

import nb
import numpy as np

PRACTICE = Path(__file__).with_name("practice.tsv")
CLASSES = ["ham", "spam"]


def read_practice() -> tuple[list[str], list[int]]:
    lines = PRACTICE.read_text(encoding="utf-8").splitlines()[1:]
    rows = [line.split("\t", 1) for line in lines if line.strip()]
    return [text for _, text in rows], [CLASSES.index(label) for label, _ in rows]


def choose_vocabulary(messages: list[str]) -> list[str]:
    """Return the words that your featurize finds in at least two messages."""
    # These are only rough guesses: featurize decides what is really a word.
    guesses = {piece.strip(string.punctuation) for piece in " ".join(messages).lower().split()}
    candidates = sorted(guess for guess in guesses if guess.isalnum())
    counts = np.array(nb.featurize(list(messages), list(candidates))).sum(axis=0)
    return [word for word, count in zip(candidates, counts, strict=True) if count >= 2]


def main() -> None:
    messages, labels = read_practice()
    # Accuracy on the training messages would flatter the filter, so keep a quarter back.
    cut = len(messages) * 3 // 4
    training, y = messages[:cut], np.array(labels[:cut], dtype=np.int64)
    vocabulary = choose_vocabulary(training)

    # Your functions get copies, because they are allowed to change their arguments.
    X = np.array(nb.featurize(list(training), list(vocabulary)), dtype=np.int64)
    priors = np.array(nb.estimate_priors(y.copy(), 2), dtype=float).ravel()
    likelihoods = np.array(nb.estimate_likelihoods(X, y.copy(), 2), dtype=float)
    predicted = np.ravel(nb.classify_messages(training, y, list(vocabulary), messages[cut:]))

    right = predicted == labels[cut:]
    print(f"Trained on {cut} messages, with a vocabulary of {len(vocabulary)} words.")
    print(f"Accuracy on {len(right)} other messages: {right.mean():.1%} ({right.sum()} right)")
    ranked = [vocabulary[j] for j in np.argsort(likelihoods[1] / likelihoods[0], kind="stable")]
    print("Most telling of spam:", ", ".join(ranked[::-1][:8]))
    print("Most telling of ham: ", ", ".join(ranked[:8]))

    print("\nType a message, or an empty line to stop.")
    while message := input("> ").strip():
        row = np.array(nb.featurize([message], list(vocabulary)), dtype=np.int64)
        label = np.ravel(nb.predict(row.copy(), priors.copy(), likelihoods.copy()))[0]
        posteriors = np.ravel(nb.predict_proba(row, priors.copy(), likelihoods.copy()))
        name = CLASSES[int(label)] if label in (0, 1) else f"class {label}, which doesn't exist"
        print(f"{name}: P(spam) = {float(posteriors[1]):.4f}")


if __name__ == "__main__":
    try:
        with suppress(EOFError, KeyboardInterrupt):
            main()
    except NotImplementedError as error:
        stub = traceback.extract_tb(error.__traceback__)[-1].name
        sys.exit(f"Not there yet: write {stub} in nb.py, then run this again.")
