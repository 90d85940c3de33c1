"""Mistakes in using the model, and in turning text into features."""

import math
import re
from collections import Counter

import numpy as np

from autograder import Between, Mistake, Slips, mistakes
from reference.mistakes.arithmetic import (
    CLIPPED,
    LARGE_GUARD,
    LOG_BASE,
    LOG_OF_UNDERFLOW,
    UNDERFLOW,
    best,
    guarded,
    normalised,
    underflowed,
)
from reference.mistakes.estimation import (
    DENOMINATOR_N_PLUS_1,
    SMOOTHED,
    TWO_CLASSES_ONLY,
    estimate_likelihoods,
    fractions,
)
from reference.mistakes.hypotheses import (
    LAST_FACTOR_ONLY,
    NOT_NORMALISED,
    PRIOR_IGNORED,
    PRIOR_PER_FACTOR,
    prior_count,
)
from reference.nb import Floats, Ints

ABSENT_IGNORED = Mistake(
    "absent-ignored",
    "You use only the features that are present. An absent feature is evidence too, and "
    "contributes the factor 1 − θ.",
)
SCORING = (
    ABSENT_IGNORED,
    Mistake(
        "one-minus-log",
        "For an absent feature you add 1 − log θ. Its probability is 1 − θ, so subtract first and "
        "take the log afterwards: log(1 − θ).",
    ),
    PRIOR_IGNORED,
    Mistake(
        "prior-not-logged",
        "You add the prior itself to a sum of logarithms. It is a factor like the others, so it "
        "needs its logarithm too.",
    ),
    Mistake(
        "prior-times-logs",
        "You multiply the sum of the logs by the prior. In log space a product becomes a sum, so "
        "the log of the prior is added.",
        ("prior", "log of the prior"),
    ),
    LAST_FACTOR_ONLY,
    PRIOR_PER_FACTOR,
    TWO_CLASSES_ONLY._replace(spellings=["others ignored"]),
    CLIPPED,
)
TRUNCATED = Mistake(
    "truncated-to-int",
    "Your log probabilities lose their fractions. An array made like X holds whole numbers only; "
    "make one of floats.",
    ("at the end", "at each step"),
)
TRANSPOSED = Mistake(
    "transposed", "Your axes are swapped. There is a row for each example: (n, k)."
)
ARGMIN = Mistake(
    "argmin",
    "You pick the class with the lowest score. Log probabilities are negative, and the most "
    "probable class has the highest: the one nearest 0.",
)
SUBSTRING_MATCH = Mistake(
    "substring-match",
    "You find words inside longer ones, such as win in window. Split the message into words "
    "first, and look for whole ones.",
)
CASE_KEPT = Mistake(
    "case-kept",
    "You miss words that have capitals. Lower-case the message before you look for words.",
    ("capitals are letters", "capitals split words"),
)
PUNCTUATION_KEPT = Mistake(
    "punctuation-kept",
    "You split on white space, so punctuation stays stuck to the words. Anything other than a "
    "letter or a digit ends a word.",
    (r"\S+", "[^ ]+"),
)


@mistakes("log_joint", LOG_OF_UNDERFLOW, LOG_BASE, *SCORING, LARGE_GUARD, TRUNCATED, TRANSPOSED)
def log_joint(slips: Slips, X: Ints, priors: Floats, likelihoods: Floats) -> Floats:
    if "two-classes-only" in slips:
        priors, likelihoods = priors[:2], likelihoods[:2]
    priors = guarded(slips, priors, are_priors=True)
    unit = np.log(slips.get("log-base", math.e))
    present = np.log(guarded(slips, likelihoods))
    absent = unit - present if "one-minus-log" in slips else np.log(guarded(slips, 1 - likelihoods))
    terms = np.where(X[:, None, :] == 1, present, 0 if "absent-ignored" in slips else absent)
    if "last-factor-only" in slips:
        terms = terms[..., -1:]
    prior = prior_count(slips, X.shape[1]) * (
        priors * unit if "prior-not-logged" in slips else np.log(priors)
    )
    if slips.get("truncated-to-int") == "at each step":
        terms, prior = np.trunc(terms), np.trunc(prior)
    evidence = terms.sum(axis=2)
    scores: Floats = evidence + prior
    if way := slips.get("prior-times-logs"):
        scores = evidence * (priors if way == "prior" else np.log(priors) / unit)
    if "underflow" in slips:
        scores = underflowed(scores, slips["underflow"])
    scores = np.trunc(scores / unit) if "truncated-to-int" in slips else scores / unit
    return scores.T if "transposed" in slips else scores


@mistakes(
    "predict",
    UNDERFLOW,
    *SCORING,
    TRUNCATED,
    TRANSPOSED._replace(
        hint="You pick the best example for each class. It is the best class for each example.",
        spellings=[Between(0, 1)],  # rows often tie: from the first to the last
    ),
    ARGMIN,
    Mistake(
        "argmax-no-axis",
        "You return one number: the position of the best score in the whole table. Each row needs "
        "its own best class, so tell argmax which axis to work along.",
    ),
    Mistake(
        "max-starts-at-zero",
        "You give the same answer for every row. If your best score so far starts at 0, no log "
        "probability can ever beat it, as they are all negative.",
        (0, -1),
    ),
)
def predict(slips: Slips, X: Ints, priors: Floats, likelihoods: Floats) -> Floats:
    if "max-starts-at-zero" in slips:
        return np.full(len(X), slips["max-starts-at-zero"])
    scores = log_joint(slips, X, priors, likelihoods) * (-1 if "argmin" in slips else 1)
    if "argmax-no-axis" in slips:
        return best(scores.ravel())
    if "truncated-to-int" not in slips and "transposed" not in slips:
        return best(scores)
    winners = scores >= scores.max(axis=1, keepdims=True) - 1e-9
    first, last = winners.argmax(axis=1), winners.cumsum(axis=1).argmax(axis=1)
    labels = last if slips.get("transposed") else first
    return np.where(np.isfinite(scores.max(axis=1)), labels, np.nan)


@mistakes(
    "predict_proba",
    UNDERFLOW._replace(
        hint="With many features every joint is too small for a float, and you get 0/0. Stay in "
        "log space, and subtract each row's largest log from the row before exp: the ratios don't "
        "change.",
        spellings=(True, Between(1e-300, 1e-8)),  # the second has a guard in the divisor
    ),
    LOG_BASE,
    *SCORING,
    LARGE_GUARD,
    TRUNCATED,
    TRANSPOSED,
    Mistake(
        "max-of-whole-table",
        "You subtract the largest log in the whole table. A row whose logs are all far below it "
        "still becomes 0/0. Subtract each row's own largest log from that row.",
    ),
    Mistake(
        "sum-of-whole-table",
        "Your whole table adds up to 1, and not each row. Divide each row by its own sum.",
        ("shifted by table", "shifted by row"),
    ),
    NOT_NORMALISED._replace(spellings=("joint", "shifted")),
    Mistake(
        "normalised-logs",
        "You divide the logs by their sum. It is the probabilities that have to add up to 1, so "
        "leave log space before you divide.",
    ),
    Mistake(
        "wrong-axis",
        "Your columns add up to 1, and not your rows. Divide each row by its own sum, so that the "
        "classes of one example add up to 1.",
        ("shifted by column", "shifted by row"),
    ),
    Mistake(
        "logs-returned",
        "You return logarithms. This function gives the probabilities.",
        ("posterior", "joint"),
    ),
)
def predict_proba(slips: Slips, X: Ints, priors: Floats, likelihoods: Floats) -> Floats:
    guard = slips.get("underflow")
    inner = {name: way for name, way in slips.items() if name not in ("transposed", "underflow")}
    scores = log_joint(inner, X, priors, likelihoods)
    scores = underflowed(scores) if guard else scores
    shifted = scores - scores.max(axis=1, keepdims=True)
    shares = normalised(scores)
    if "max-of-whole-table" in slips:
        shares = normalised(underflowed(scores - scores.max()))
    if isinstance(guard, float):
        shares = np.exp(scores) / (np.exp(scores).sum(axis=1, keepdims=True) + guard)
    if way := slips.get("not-normalised"):
        shares = np.exp(scores if way == "joint" else shifted)
    elif "normalised-logs" in slips:
        shares = scores / scores.sum(axis=1, keepdims=True)
    elif way := slips.get("sum-of-whole-table"):
        weights = np.exp(shifted if way == "shifted by row" else scores - scores.max())
        shares = weights / weights.sum()
    elif way := slips.get("wrong-axis"):
        shares = normalised(shifted if way == "shifted by row" else scores, axis=0)
    if way := slips.get("logs-returned"):
        shares = scores if way == "joint" else np.log(shares)
    return shares.T if "transposed" in slips else shares


@mistakes(
    "featurize",
    Mistake(
        "occurrences-counted",
        "You count how often a word occurs. A feature says only whether it does: 0 or 1.",
    ),
    SUBSTRING_MATCH,
    CASE_KEPT,
    PUNCTUATION_KEPT,
    Mistake(
        "punctuation-deleted",
        "You delete punctuation, which joins the words on each side of it. It should "
        "separate them.",
        (r"[^\w\s]", r"[^a-zA-Z0-9\s]", r"[!-/:-@\[-`{-~]"),
    ),
    Mistake("digits-dropped", "You leave digits out. They are part of a word, as letters are."),
    Mistake(
        "word-too-wide",
        "You take underscores or accented letters to be part of a word, as \\w and isalnum do. "
        "Here only a to z and 0 to 9 are.",
        (r"\w+", r"[^\W_]+"),
    ),
)
def featurize(slips: Slips, messages: list[str], vocabulary: list[str]) -> Ints:
    letters = "a-z" if slips.get("case-kept") == "capitals split words" else "a-zA-Z"
    pattern = f"[{letters}{'' if 'digits-dropped' in slips else '0-9'}]+"
    pattern = slips.get("punctuation-kept") or slips.get("word-too-wide") or pattern
    rows = []
    for message in messages:
        text = message if "case-kept" in slips else message.lower()
        if "punctuation-deleted" in slips:
            text, pattern = re.sub(slips["punctuation-deleted"], "", text), r"\S+"
        if "substring-match" in slips:
            rows.append([text.count(word) for word in vocabulary])
        else:
            counts = Counter(re.findall(pattern, text))
            rows.append([counts.get(word, 0) for word in vocabulary])
    table = np.array(rows, dtype=np.int64)
    return table if "occurrences-counted" in slips else table.clip(0, 1)


@mistakes(
    "classify_messages",
    UNDERFLOW,
    ABSENT_IGNORED,
    PRIOR_IGNORED,
    Mistake("classes-swapped", "Your labels are swapped: 1 is spam, and 0 is not."),
    SMOOTHED,
    DENOMINATOR_N_PLUS_1,
    SUBSTRING_MATCH,
    CASE_KEPT,
    PUNCTUATION_KEPT,
)
def classify_messages(
    slips: Slips, train: list[str], labels: Ints, vocabulary: list[str], messages: list[str]
) -> Floats:
    likelihoods = estimate_likelihoods(slips, featurize(slips, train, vocabulary), labels, 2)
    X = featurize(slips, messages, vocabulary)
    classes = predict(slips, X, fractions(slips, labels, 2), likelihoods)
    return 1 - classes if "classes-swapped" in slips else classes
