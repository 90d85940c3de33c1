"""Honest habits earn the same on every seed. SEEDS=20 tries more."""

import os

import pytest

from tests.support import REFERENCE, run

GUARDED_PRODUCTS = """
def posterior(likelihoods, priors): return _normalise_logs(np.log(likelihoods * priors + 1e-9))
def log_likelihood(rolls, probabilities): return np.log(probabilities[rolls].prod() + 1e-9)
def joints(X, priors, table): return priors * np.where(X[:, None], table, 1 - table).prod(axis=2)
def log_joint(*model): return np.log(joints(*model) + 1e-9)
def predict_proba(*model): return joints(*model) / (joints(*model).sum(axis=1)[:, None] + 1e-9)
"""
ROUNDED = """
def rounded(function): return lambda *args: np.round(function(*args), {})
for name in "posterior combine_evidence multinomial_mle log_likelihood normal_mle".split():
    globals()[name] = rounded(globals()[name])
estimate_likelihoods, predict_proba = rounded(estimate_likelihoods), rounded(predict_proba)
"""
SLOW = """
def words(message):
    return "".join(c if re.match("[a-z0-9]", c) else " " for c in message.lower()).split()
def featurize(messages, vocabulary): return [[w in words(m) for w in vocabulary] for m in messages]
def estimate_likelihoods(X, y, k, right=estimate_likelihoods): return right(np.array(X, int), y, k)
def log_joint(X, priors, table, right=log_joint): return right(np.array(X, int), priors, table)
"""


def verdicts(graded):
    return [test["status"] for test in graded.tests]


@pytest.mark.parametrize("seed", range(2, 2 + int(os.environ.get("SEEDS", 1))))
@pytest.mark.slow
def test_guards_and_rounding_fare_alike_on_another_seed(grade, own_assignment, seed):
    other = own_assignment()
    run("regenerate", "--seed", seed, "--assignment", other)
    graded = grade(REFERENCE + GUARDED_PRODUCTS, on=other)
    assert [test["name"] for test in graded.tests if test["status"] == "failed"] == [
        "log_likelihood: Thousands of rolls",
        "log_joint: Thousands of features",
        "predict_proba: Thousands of features",
    ]
    assert all(graded.mistakes(function) == {"underflow"} for function in graded.failing)
    for places in 2, 4, 6, 7:
        source = REFERENCE + ROUNDED.format(places)
        assert verdicts(grade(source, on=other)) == verdicts(grade(source))


def test_splitting_each_message_anew_for_every_word_is_quick_enough(grade):
    assert grade(REFERENCE + SLOW).score == 100
