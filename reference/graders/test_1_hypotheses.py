"""Hypothesis testing."""

from gradescope_utils.autograder_utils.decorators import tags, weight

from autograder import Check


@weight(1)
@tags("ml_hypothesis", "public")
def test_ml_hypothesis_public(check: Check) -> None:
    """Worked examples."""
    check("public")


@weight(3)
@tags("ml_hypothesis", "hidden")
def test_ml_hypothesis_hidden(check: Check) -> None:
    """Up to ten hypotheses."""
    check("hidden")


@weight(1)
@tags("map_hypothesis", "public")
def test_map_hypothesis_public(check: Check) -> None:
    """Worked examples."""
    check("public")


@weight(3)
@tags("map_hypothesis", "hidden")
def test_map_hypothesis_hidden(check: Check) -> None:
    """Where ML and MAP disagree."""
    check("hidden")


@weight(1.5)
@tags("posterior", "public")
def test_posterior_public(check: Check) -> None:
    """Worked examples."""
    check("public")


@weight(3.5)
@tags("posterior", "hidden")
def test_posterior_hidden(check: Check) -> None:
    """Up to ten hypotheses."""
    check("hidden")


@weight(1)
@tags("posterior", "hidden")
def test_posterior_zeros(check: Check) -> None:
    """Impossible hypotheses."""
    check("zeros")


@weight(2)
@tags("combine_evidence", "public")
def test_combine_evidence_public(check: Check) -> None:
    """Worked examples."""
    check("public")


@weight(4)
@tags("combine_evidence", "hidden")
def test_combine_evidence_hidden(check: Check) -> None:
    """A few pieces of evidence."""
    check("hidden")


@weight(2)
@tags("combine_evidence", "hidden")
def test_combine_evidence_underflow(check: Check) -> None:
    """Thousands of pieces of evidence."""
    check("underflow")
