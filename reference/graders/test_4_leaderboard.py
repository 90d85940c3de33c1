"""The leaderboard. It runs only if assignment.toml says `leaderboard = true`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gradescope_utils.autograder_utils.decorators import leaderboard, tags

from autograder import Check


@leaderboard("Accuracy (%)")
@tags("classify_messages", "hidden")
def test_accuracy(
    check: Check, student: Any, set_leaderboard_value: Callable[[float], None]
) -> None:
    """Accuracy on held-out messages."""
    [case] = check.cases("leaderboard")
    labels = np.ravel(student.classify_messages(*case.args))
    assert labels.shape == case.answer.shape
    set_leaderboard_value(round(100 * np.mean(labels == case.answer), 1))
