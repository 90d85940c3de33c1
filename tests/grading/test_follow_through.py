"""A mistake is charged once, in the function that makes it."""

import pytest

from tests.support import LOOPS, SAMPLE, grade_each, scores, write_assignment

BASE = f"{LOOPS}\nimport numpy as np\nright_log_joint, right_posterior = log_joint, posterior\n"
NO_PRIOR = "def log_joint(X, priors, table): return right_log_joint(X, [1] * len(priors), table)\n"
UNNORMALISED = "def posterior(likelihoods, priors): return np.multiply(likelihoods, priors) + 1\n"


def test_dependants_keep_their_points_with_a_note(grade):
    graded = grade(SAMPLE)
    assert graded.failing == {"combine_evidence", "normal_mle", "estimate_likelihoods", "log_joint"}
    assert "It calls your log_joint, which is wrong" in graded.of("predict")[0]["output"]
    assert "It calls your log_joint, which is wrong" in graded.page
    assert "predict" not in graded.of("classify_messages")[0]["output"]  # which has full marks


def test_a_dependants_own_mistake_is_the_only_one_named_for_it(grade):
    argmin = "def predict(*model): return np.argmin(log_joint(*model), axis=1)\n"
    graded = grade(BASE + NO_PRIOR + argmin)
    assert graded.failing == {"log_joint", "predict"}
    assert graded.mistakes("log_joint") == {"prior-ignored"}
    assert graded.mistakes("predict") == {"argmin"}


def test_a_mistake_made_again_inline_is_charged_again(grade):
    inline = "def predict(X, p, t): return np.argmax(right_log_joint(X, [1] * len(p), t), axis=1)\n"
    assert grade(BASE + NO_PRIOR + inline).failing == {"log_joint", "predict"}


@pytest.mark.parametrize("body", ["raise NotImplementedError", "return None", "return 0"])
def test_a_prerequisite_that_was_not_attempted_is_not_stood_in_for(grade, body):
    others = LOOPS.replace("def log_joint", "def unused")
    graded = grade(f"{others}\ndef log_joint(X, priors, likelihoods): {body}\n")
    assert graded.failing == {"log_joint", "predict", "predict_proba", "classify_messages"}
    assert "Fix first: log_joint" in graded.text
    assert "It uses your log_joint, which isn't right yet" in graded.text


def test_a_prerequisite_of_the_wrong_shape_lends_its_name_to_no_other(grade):
    graded = grade(
        f"{BASE}def log_joint(*model): return np.transpose(right_log_joint(*model)).tolist()\n"
    )
    assert {f: graded.mistakes(f) for f in graded.failing if graded.mistakes(f)} == {
        "log_joint": {"transposed"}
    }


def test_a_prerequisite_that_is_wrong_only_on_hidden_data_is_stood_in_for(grade):
    graded = grade(
        f"{BASE}def log_joint(X, priors, table):\n"
        "    return np.multiply(right_log_joint(X, priors, table), -1 if len(X) == 24 else 1)\n"
    )
    assert graded.failing == {"log_joint"}


@pytest.mark.parametrize(
    ("wrap", "use"),
    [
        ("{}", "[row.index(max(row)) for row in scores + []]"),
        ("np.array({})", "scores.argmax(axis=1)"),
        ("np.matrix({})", "scores.argmax(axis=1).A1"),
        ("tuple(map(np.array, {}))", "[row.argmax() for row in scores + ()]"),
    ],
)
def test_the_answer_comes_in_the_students_own_container(grade, wrap, use):
    wrong = wrap.format("right_log_joint(X, [1] * len(priors), table)")
    graded = grade(
        f"{BASE}def log_joint(X, priors, table, base=None): return {wrong}\n"
        "def predict(X, priors, likelihoods):\n"
        "    scores = log_joint(X.tolist(), table=likelihoods, priors=list(priors))\n"
        f"    return {use}\n"
    )
    assert graded.points("predict") == 8


def test_updating_one_piece_of_evidence_at_a_time_is_credited(grade):
    graded = grade(
        f"{BASE}{UNNORMALISED}def combine_evidence(likelihoods, priors):\n"
        "    for column in likelihoods.T:\n"
        "        priors = posterior(column, priors)\n"
        "    return priors\n"
    )
    assert graded.failing == {"posterior"}


@pytest.mark.parametrize(
    "arguments",
    ["y, 10**12", "y + 0.5, k", "-y - 1, k", "[y], k", "'text', k", "y, None", "y, k, 1"],
)
def test_invalid_arguments_mean_no_credit_and_no_fault(grade, arguments):
    graded = grade(
        f"{BASE}def multinomial_mle(rolls, k, extra=0): return [0.0] * min(k, 10)\n"
        f"def estimate_priors(y, k): return multinomial_mle({arguments})\n"
    )
    assert graded.failing - {"classify_messages"} == {"multinomial_mle", "estimate_priors"}
    assert graded.points("estimate_priors") == 0


def test_a_function_cannot_have_itself_or_an_undeclared_one_answered(grade):
    graded = grade(
        f"{BASE}{UNNORMALISED}def combine_evidence(likelihoods, priors):\n"
        "    ask = [cell.cell_contents for cell in posterior.__closure__ or ()]\n"
        "    ask = [value for value in ask if getattr(value, '__name__', '') == 'ask']\n"
        "    return ask[0]('combine_evidence', [likelihoods, priors]) if ask else priors\n"
    )
    assert graded.points("combine_evidence") == 0


def test_the_mistake_that_lost_the_points_is_the_one_explained(grade):
    product = "def combine_evidence(table, priors): return posterior(table.prod(axis=1), priors)\n"
    graded = grade(BASE + UNNORMALISED + product)
    assert graded.mistakes("combine_evidence") == {"underflow"}
    assert graded.points("combine_evidence") == 6


def test_placeholders_earn_nothing(grade):
    graded = grade(
        "import numpy as np\n"
        "def log_joint(X, priors, table): return np.zeros((len(X), len(priors)))\n"
        "def predict(X, priors, table): return log_joint(X, priors, table).argmax(axis=1)\n"
    )
    assert graded.score == 0


def test_code_that_expects_an_array_is_credited_though_its_prerequisite_gives_a_list(grade):
    assert (
        grade(f"{BASE}{NO_PRIOR}def predict(*m): return log_joint(*m).argmax(1)").points("predict")
        == 8
    )


@pytest.mark.parametrize("state", ["", "factor[0] = 3 if x == -1 else factor[0]"])
def test_one_students_calls_to_the_reference_have_no_bearing_on_the_next(tmp_path, state):
    quadruple = "def quadruple(x): return double(double(x))\n"
    factor = "[2]" if state else "(2,)"
    solution = f"factor = {factor}\ndef double(x):\n    {state}\n    return factor[0] * x\n"
    cases = """
        @cases("public hidden", "double", "quadruple")
        def numbers(rng):
            yield from map(Case, [3, 4, 7])
    """
    settings = 'functions.quadruple.prerequisites = ["double"]'
    write_assignment(tmp_path, solution + quadruple, cases, settings=settings)
    honest = f"def double(x): return x + 2\n{quadruple}"
    odd = honest.replace("return double(", "return 0 * double(-1) + double(")
    graded = grade_each(tmp_path, {"a": odd, "b": honest, "c": honest})
    assert scores(graded) == {"a": 0 if state else 4, "b": 4, "c": 4}


def test_calls_that_an_earlier_student_has_made_still_take_their_time(tmp_path):
    solution = "def slow(x): return x + 0 * sum(range(10**6))\ndef twice(x): return 2 * slow(x)\n"
    cases = """
        @cases("public", "slow", "twice")
        def numbers(rng):
            yield from map(Case, [3, 4])
    """
    settings = 'limits.function_seconds = 0.3\nfunctions.twice.prerequisites = ["slow"]'
    write_assignment(tmp_path, solution, cases, settings=settings)
    work = "def slow(x): return x + 1\ndef twice(x): return 2 * [*map(slow, range(150))][x]\n"
    graded = grade_each(tmp_path, dict.fromkeys("abcdefgh", work))
    assert set(scores(graded).values()) == {0}
    assert "a correct slow ran past its time limit" in graded["h"].text


EFFECTS = """
from collections import Counter
def swap(xs, i, j): xs[i], xs[j] = xs[j], xs[i]; return xs
def middle(xs): xs.sort(); return xs[len(xs) // 2]
def counts(xs): return dict(Counter(xs))
def show(xs): print(*xs); return len(xs)
def tally(table, x): table[x] = table.get(x, 0) + x
def uses(xs): return 0
"""


@pytest.mark.parametrize(
    ("wrong", "work", "answer"),
    [
        ("def swap(xs, i, j): xs[i] = xs[j]; return xs", "swap(xs, 0, -1); return xs", None),
        ("def middle(xs): sorted(xs)[0]", "return middle(xs) + xs[0]", "xs[0] + middle(xs)"),
        (
            "def counts(xs): return Counter(xs[1:])",
            "return counts(xs).most_common(1)[0][0]",
            "max(xs, key=counts(xs).get)",
        ),
        (
            "def show(xs): print(*sorted(xs)); return sum(xs)",
            "import io, sys; sys.stdout = out = io.StringIO(); show(xs); return out.getvalue()",
            None,
        ),
        ("def tally(table, x): table[x] = x + 1", "tally(c := Counter(), xs[0]); return c", None),
    ],
    ids=["changes its argument", "leaves it alone", "gives a Counter", "prints", "fills a Counter"],
)
def test_a_stand_in_has_the_effects_that_its_caller_relies_on(tmp_path, wrong, work, answer):
    cases = """
        @cases("public", "middle", "counts", "show", "uses")
        def lists(rng):
            yield from map(Case, [[9, 2, 9, 4], [8, 1, 5, 8, 3]])

        @cases("public", "tally")
        def tallies(rng):
            yield Case({}, 1)
            yield Case.script(lambda hw, table: [hw.tally(table, 2), table], {2: 2})

        @cases("public", "swap")
        def swaps(rng):
            yield from (Case([1, 2, 3], 0, 2), Case([4, 5], 0, 1))
    """
    settings = 'functions.uses.prerequisites = ["swap", "middle", "counts", "show", "tally"]'
    solution = EFFECTS.replace("return 0", f"return {answer}" if answer else work)
    write_assignment(tmp_path, solution, cases, settings=settings)
    graded = grade_each(tmp_path, {"a": EFFECTS.replace("return 0", work) + wrong})["a"]
    assert graded.failing == {wrong[4 : wrong.index("(")]}
    assert "so it keeps its points" in graded.text
