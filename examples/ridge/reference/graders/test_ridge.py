from typing import Any

import numpy as np
import pytest
from gradescope_utils.autograder_utils.decorators import tags, weight

from autograder import Check


@weight(2)
@tags("Ridge", "public")
def test_examples(check: Check) -> None:
    """Worked examples."""
    check("public")


@weight(6)
@tags("Ridge", "hidden")
def test_predictions(check: Check) -> None:
    """Predictions, with few and many features."""
    check("hidden")


@weight(2)
@tags("Ridge", "hidden")
def test_interface(student: Any) -> None:
    """The weights are kept, and a negative alpha is refused."""
    model = student.Ridge(2.0)
    model.fit(np.array([[0.0], [2.0]]), np.array([0.0, 6.0]))
    assert np.ravel(model.weights) == pytest.approx([1.5])
    with pytest.raises(ValueError):
        student.Ridge(-0.5)
