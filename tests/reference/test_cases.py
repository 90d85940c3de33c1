"""What the Naive Bayes cases accept, catch and show."""

import pytest

from tests.support import REFERENCE

# Each function is changed alone, so that none is forgiven for the fault of another.
CHANGED = """
def changed(function):
    def call(*args):
        return function(*({} if getattr(p, "dtype", None) == float else p for p in args))
    return call
def classifier(finish, scores=log_joint): return changed(lambda *model: finish(scores(*model)))
predict, predict_proba = classifier(lambda s: s.argmax(1)), classifier(_normalise_logs)
"""
TAKE_PROBABILITIES = {
    *("ml_hypothesis", "map_hypothesis", "posterior", "combine_evidence", "log_likelihood"),
    *("log_joint", "predict", "predict_proba"),
}


@pytest.mark.parametrize("least", [0.01, 0.001])
def test_clipping_loses_points_wherever_probabilities_are_taken(grade, own_assignment, least):
    source = REFERENCE + CHANGED.format(f"p.clip({least}, {1 - least})")
    for name in TAKE_PROBABILITIES - {"predict", "predict_proba"}:
        source += f"{name} = changed({name})\n"
    graded = grade(source, on=own_assignment("[feedback]\nfind_lines = false"))
    assert graded.failing - {"classify_messages"} == TAKE_PROBABILITIES
    assert all(map(graded.counterexample, TAKE_PROBABILITIES))


@pytest.mark.parametrize("guard", ["1e-9", "1e-8"])
def test_a_tiny_guard_in_every_log_is_accepted(grade, guard):
    source = REFERENCE.replace("np.log(", "log(") + f"def log(p): return np.log(p + {guard})\n"
    assert grade(source).score == 100


def test_a_wrong_label_is_shown_with_the_class_scores(grade):
    graded = grade(REFERENCE.replace("argmax(axis=1)", "argmin(axis=1)"))
    assert "The log joint of each class: [[-1.609, -0.9163]]" in graded.text
