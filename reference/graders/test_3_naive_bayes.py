"""Naive Bayes."""

from gradescope_utils.autograder_utils.decorators import tags, weight

from autograder import Check


@weight(2)
@tags("featurize", "public")
def test_featurize_public(check: Check) -> None:
    """Worked examples."""
    check("public")


@weight(4.5)
@tags("featurize", "hidden")
def test_featurize_hidden(check: Check) -> None:
    """Everyday messages."""
    check("hidden")


@weight(1.5)
@tags("featurize", "hidden")
def test_featurize_characters(check: Check) -> None:
    """Unusual characters."""
    check("characters")


@weight(1.5)
@tags("estimate_priors", "public")
def test_estimate_priors_public(check: Check) -> None:
    """Worked examples."""
    check("public")


@weight(3.5)
@tags("estimate_priors", "hidden")
def test_estimate_priors_hidden(check: Check) -> None:
    """Unbalanced classes."""
    check("hidden")


@weight(1)
@tags("estimate_priors", "hidden")
def test_estimate_priors_unseen(check: Check) -> None:
    """Classes that never occur."""
    check("unseen")


@weight(3)
@tags("estimate_likelihoods", "public")
def test_estimate_likelihoods_public(check: Check) -> None:
    """Worked examples."""
    check("public")


@weight(5)
@tags("estimate_likelihoods", "hidden")
def test_estimate_likelihoods_hidden(check: Check) -> None:
    """Two classes."""
    check("hidden")


@weight(4)
@tags("estimate_likelihoods", "hidden")
def test_estimate_likelihoods_classes(check: Check) -> None:
    """Up to ten classes."""
    check("classes")


@weight(2)
@tags("estimate_likelihoods", "hidden")
def test_estimate_likelihoods_unseen(check: Check) -> None:
    """Classes that never occur."""
    check("unseen")


@weight(3)
@tags("log_joint", "public")
def test_log_joint_public(check: Check) -> None:
    """Worked examples."""
    check("public")


@weight(6)
@tags("log_joint", "hidden")
def test_log_joint_hidden(check: Check) -> None:
    """A few features."""
    check("hidden")


@weight(3)
@tags("log_joint", "hidden")
def test_log_joint_underflow(check: Check) -> None:
    """Thousands of features."""
    check("underflow")


@weight(2)
@tags("predict", "public")
def test_predict_public(check: Check) -> None:
    """Worked examples."""
    check("public")


@weight(4)
@tags("predict", "hidden")
def test_predict_hidden(check: Check) -> None:
    """Close calls."""
    check("hidden")


@weight(2)
@tags("predict", "hidden")
def test_predict_underflow(check: Check) -> None:
    """Thousands of features."""
    check("underflow")


@weight(2)
@tags("predict_proba", "public")
def test_predict_proba_public(check: Check) -> None:
    """Worked examples."""
    check("public")


@weight(4)
@tags("predict_proba", "hidden")
def test_predict_proba_hidden(check: Check) -> None:
    """A few features."""
    check("hidden")


@weight(2)
@tags("predict_proba", "hidden")
def test_predict_proba_underflow(check: Check) -> None:
    """Thousands of features."""
    check("underflow")


@weight(1.5)
@tags("classify_messages", "public")
def test_classify_messages_public(check: Check) -> None:
    """Worked examples."""
    check("public")


@weight(3)
@tags("classify_messages", "hidden")
def test_classify_messages_hidden(check: Check) -> None:
    """Messages that the filter hasn't seen."""
    check("hidden")


@weight(1.5)
@tags("classify_messages", "hidden")
def test_classify_messages_underflow(check: Check) -> None:
    """A large vocabulary."""
    check("underflow")
