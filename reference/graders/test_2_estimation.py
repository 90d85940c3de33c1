"""Parameter estimation."""

from gradescope_utils.autograder_utils.decorators import tags, weight

from autograder import Check


@weight(0.5)
@tags("bernoulli_mle", "public")
def test_bernoulli_mle_public(check: Check) -> None:
    """Worked examples."""
    check("public")


@weight(2.5)
@tags("bernoulli_mle", "hidden")
def test_bernoulli_mle_hidden(check: Check) -> None:
    """Short and long runs of tosses."""
    check("hidden")


@weight(1)
@tags("multinomial_mle", "public")
def test_multinomial_mle_public(check: Check) -> None:
    """Worked examples."""
    check("public")


@weight(2)
@tags("multinomial_mle", "hidden")
def test_multinomial_mle_hidden(check: Check) -> None:
    """Up to ten outcomes."""
    check("hidden")


@weight(1)
@tags("multinomial_mle", "hidden")
def test_multinomial_mle_unseen(check: Check) -> None:
    """Outcomes that never occur."""
    check("unseen")


@weight(1)
@tags("log_likelihood", "public")
def test_log_likelihood_public(check: Check) -> None:
    """Worked examples."""
    check("public")


@weight(2.5)
@tags("log_likelihood", "hidden")
def test_log_likelihood_hidden(check: Check) -> None:
    """A few rolls."""
    check("hidden")


@weight(1.5)
@tags("log_likelihood", "hidden")
def test_log_likelihood_underflow(check: Check) -> None:
    """Thousands of rolls."""
    check("underflow")


@weight(1)
@tags("normal_mle", "public")
def test_normal_mle_public(check: Check) -> None:
    """Worked examples."""
    check("public")


@weight(3)
@tags("normal_mle", "hidden")
def test_normal_mle_hidden(check: Check) -> None:
    """Small and large samples."""
    check("hidden")
