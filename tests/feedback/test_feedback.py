"""What a student reads."""

import re

import numpy as np
import pytest

from tests.support import LOOPS, REFERENCE, SAMPLE

DELAYED = '[feedback]\nhidden_visibility = "after_published"'


def test_a_failed_public_check_shows_the_call_what_was_expected_and_what_came_back(grade):
    public, hidden = grade(SAMPLE).of("normal_mle")
    assert (
        "normal_mle(np.array([0.0, 4.0]))\n  Expected: (2.0, 4.0)\n  Yours: (2.0, 8.0)"
        in public["output"]
    )
    assert public["extra_data"]["counterexample"] == {
        "args": [[0.0, 4.0]],
        "expected": [2.0, 4.0],
        "got": [2.0, 8.0],
    }
    assert public["output"].startswith("It gave a wrong answer.\n")
    assert "unbiased" in public["output"]
    assert hidden["output"] == "It failed on hidden data."


def test_underflow_is_shown_by_a_short_expression(grade):
    graded = grade(SAMPLE)
    assert "combine_evidence(np.full((2, 400), 0.1), np.array([0.25, 0.75]))" in graded.text
    assert graded.counterexample("combine_evidence")["got"] == ["nan", "nan"]


def test_an_exception_is_explained_with_only_the_students_frames_and_prints(grade):
    graded = grade(
        "import numpy as np\n"
        "def helper(a, b):\n    return np.dot(a, b[1:])\n"
        "def posterior(likelihoods, priors):\n    print('so far', len(priors))\n"
        "    return helper(likelihoods, priors)\n"
    )
    output = graded.of("posterior")[0]["output"]
    assert re.findall(r"(\S+), line (\d+)", output) == [("nb.py", "6"), ("nb.py", "3")]
    assert graded.text.count("shapes don't fit together") == 1
    assert "so far 2" in output


def test_values_are_shown_to_enough_digits_to_differ(grade):
    graded = grade(
        LOOPS + "\ndef bernoulli_mle(tosses): return round(sum(tosses) / len(tosses), 5)\n"
    )
    assert "Expected: 0.3333333 Yours: 0.33333 " in graded.text
    assert graded.mistakes("bernoulli_mle") == {"rounded"}


def test_a_very_long_integer_is_a_wrong_value_and_not_a_wrong_shape(grade):
    graded = grade(LOOPS + "\ndef bernoulli_mle(tosses): return 2**70\n")
    assert f"Yours: {2**70}" in graded.text
    assert "single number" not in graded.text


def visible(graded):
    tests = [test for test in graded.tests if test["visibility"] == "visible"]
    top = {key: value for key, value in graded.results.items() if key not in ("score", "tests")}
    return tests, top, graded.page


@pytest.mark.parametrize("public", ["0", "1"])
def test_nothing_visible_gives_away_delayed_checks(grade, own_assignment, public):
    """Two files that differ only on hidden data, and that print how often they have been called."""
    assignment = own_assignment(DELAYED)
    source = (
        f"{LOOPS}\ncalls = []\n"
        "def bernoulli_mle(tosses):\n    calls.append(1)\n"
        "    return sum(tosses) / len(tosses) + {} * (len(tosses) == 31)\n"
        f"def normal_mle(samples):\n    print(len(calls))\n"
        f"    return samples.mean(), samples.var() + {public}\n"
    )
    right, wrong = (
        grade(source.replace("+ {} *", f"+ {error} *"), on=assignment) for error in (0, 1)
    )
    assert right.score - wrong.score == 2.5
    assert visible(right) == visible(wrong)
    assert {t["visibility"] for t in wrong.tests if "hidden" in t["tags"]} == {"after_published"}
    assert "Every check passed" not in right.text + right.page
    assert "worth 76 more points, are not shown" in right.text


def test_a_mistake_that_only_a_search_case_shows_is_named_at_once(grade):
    public, _, underflow = grade(SAMPLE).of("combine_evidence")
    assert public["extra_data"]["mistakes"] == underflow["extra_data"]["mistakes"] == ["underflow"]
    assert "np.full" in public["output"]


def test_each_function_gets_one_example(grade):
    graded = grade(SAMPLE)
    assert graded.stdout.count("Expected:") == graded.text.count("Expected:") == len(graded.failing)
    assert graded.stdout.count("from nb import *") == 1


def test_the_example_shows_every_mistake_that_is_named(grade):
    graded = grade(f"{REFERENCE}\ndef log_joint(X, priors, table): return X @ np.log(table).T\n")
    assert graded.mistakes("log_joint") == {"absent-ignored", "prior-ignored"}
    assert 0 in np.ravel(graded.counterexample("log_joint")["args"][0])


def test_a_formula_that_is_undefined_everywhere_names_nothing(grade):
    wrong = "def predict(X, p, t): return [np.argmax(np.log(p) + np.log(t).sum(1)) for _ in X]"
    assert grade(f"{REFERENCE}\n{wrong}").mistakes("predict") == set()


def test_an_instructor_can_replace_a_template(grade, own_assignment):
    assignment = own_assignment()
    (assignment / "reference/templates").mkdir()
    (assignment / "reference/templates/feedback.html").write_text(
        "<b>{{ result.score }} points</b>"
    )
    assert grade(SAMPLE, on=assignment).page == "<b>68 points</b>"


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.slow
def test_the_page_on_a_phone(grade, browser, scheme):
    noisy = "\ndef bernoulli_mle(tosses):\n    print('<img src=x onerror=alert(1)>' * 9)\n"
    graded = grade(SAMPLE.read_text() + noisy)
    page = browser(
        graded.out / "feedback.html", color_scheme=scheme, viewport={"width": 360, "height": 700}
    )
    assert page.inner_text("h1") == "Naive Bayes: 65 / 100"
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    red = int(
        re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0]
    )
    assert (red < 50) == (scheme == "dark")
    assert page.locator("#normal_mle .got").first.locator("td").all_inner_texts() == ["2.0", "8.0"]
    assert page.locator("#normal_mle .got").first.locator("mark").all_inner_texts() == ["8.0"]
    assert "<img src=x" in page.inner_text("#bernoulli_mle")
    assert page.locator("img, script").count() == 0


def test_a_named_mistake_is_not_blamed_on_an_unwritten_prerequisite(grade):
    graded = grade("def map_hypothesis(likelihoods, priors): return priors.argmax()")
    assert graded.mistakes("map_hypothesis") == {"likelihood-ignored"}
    assert "Fix that first" not in graded.text
