"""The hidden store, through `regenerate` and `grade`."""

import re
import shutil
import stat
import subprocess
import sys

import numpy as np
import pytest

from autograder.assignment.store import Store, is_hidden
from autograder.values import wire
from tests.support import (
    LOOPS,
    ROOT,
    copy_assignment,
    replace_in,
    run,
    shared_data,
    write_assignment,
)


def store_of(assignment):
    return Store.read(assignment / "reference/hidden/store")


def regenerate(assignment, *options, status=0):
    return run("regenerate", "--assignment", assignment, *options, status=status)


def test_the_first_run_makes_a_secret_store_and_says_so(grade, tmp_path):
    first, second = (copy_assignment(ROOT, tmp_path / name) for name in "ab")
    assert "fresh secret seed" in grade(LOOPS, on=first).stderr
    assert "seed" not in grade(LOOPS, on=first).stderr
    regenerate(second)
    assert store_of(first).fingerprint != store_of(second).fingerprint
    assert store_of(first).header.seed > 2**64
    assert stat.S_IMODE((first / "reference/hidden").stat().st_mode) == 0o700


def test_a_replaced_seed_brings_back_the_same_data(own_assignment):
    assignment = own_assignment()
    before = store_of(assignment)
    regenerate(assignment)
    after = store_of(assignment)
    assert after.groups["predict"]["hidden"] != before.groups["predict"]["hidden"]
    assert after.groups["predict"]["search"] == before.groups["predict"]["search"]
    history = (assignment / "reference/hidden/history.tsv").read_text()
    regenerate(assignment, "--seed", re.search(rf"{before.fingerprint}\t(\d+)", history)[1])
    assert store_of(assignment).to_bytes() == before.to_bytes()


def test_stale_answers_are_never_graded_against(grade, own_assignment):
    assignment = own_assignment()
    replace_in(
        assignment / "reference/nb.py",
        "float(tosses.mean())",
        "float(tosses.mean()) + (len(tosses) == 31)",
    )
    graded = grade(LOOPS, on=assignment)
    assert "The reference has changed" in graded.stderr
    assert graded.failing == {"bernoulli_mle"}
    assert store_of(assignment).header.seed == 1


def test_an_interrupted_run_leaves_the_old_store_whole(own_assignment):
    assignment = own_assignment()
    before = store_of(assignment).to_bytes()
    script = (
        "import os, signal, sys\nfrom autograder.cli.main import main\nreplace = os.replace\n"
        "os.replace = lambda a, b: os.abort() if b.name == 'store' else replace(a, b)\n"
        "main(['regenerate', '--assignment', sys.argv[1]])"
    )
    assert subprocess.run([sys.executable, "-c", script, assignment], check=False).returncode < 0
    assert store_of(assignment).to_bytes() == before


def test_a_damaged_or_later_store_is_refused_and_left_alone(grade, own_assignment):
    assignment = own_assignment()
    path = assignment / "reference/hidden/store"
    whole = path.read_bytes()
    for content, message in (
        (whole[:-1] + b"?", "damaged"),
        (whole.replace(b'"format": 2', b'"format": 3'), "later"),
    ):
        path.write_bytes(content)
        assert message in grade(LOOPS, on=assignment, status=2).stderr
        assert path.read_bytes() == content


def test_regenerate_refuses_data_that_misses_a_mistake(own_assignment):
    assignment = own_assignment()
    replace_in(
        assignment / "reference/cases/estimation.py", '@cases("underflow", "log_likelihood")\n', ""
    )
    before = store_of(assignment).to_bytes()
    assert "log_likelihood miss the mistake underflow" in regenerate(assignment, status=2).stderr
    assert store_of(assignment).to_bytes() == before


def test_no_hidden_input_is_another_functions_answer(assignment):
    store = store_of(assignment)
    cases = [
        case
        for function, groups in store.groups.items()
        for group in filter(is_hidden, groups)
        for case in store.cases(function, group)
    ]
    answers = {wire.encode(case.answer) for case in cases if np.size(case.answer) > 8}
    assert answers
    assert not answers & {wire.encode(arg) for case in cases for arg in case.args}


@pytest.mark.parametrize(
    ("name", "report"),
    [("SMSSpamCollection", "5,574 rows"), ("spam.csv", "5,572 rows")],
)
def test_a_corpus_is_used_and_remembered(grade, own_assignment, name, report):
    assignment, corpus = own_assignment(), shared_data(name)
    done = regenerate(assignment, "--corpus", corpus)
    assert report in done.stdout
    assert "747 spam" in done.stdout
    regenerate(assignment)
    train, _, _, messages = store_of(assignment).cases("classify_messages", "hidden")[0].args
    text = corpus.read_bytes().decode("latin-1")
    assert sum(message in text for message in messages) > len(messages) / 2
    assert not set(train) & set(messages)
    assert grade(LOOPS, on=assignment).score == 100


def test_duplicates_never_straddle_training_and_test_rows(own_assignment, tmp_path):
    assignment = own_assignment()
    rows = [
        f"{label},{text} {n}"
        for n in range(9)
        for label, text in [("ham", "café_lunch at"), ("spam", "win cash")]
    ]
    (tmp_path / "corpus.csv").write_text(
        "\n".join([*rows, *(row.upper() + "!" for row in rows)] * 3)
    )
    regenerate(assignment, "--corpus", tmp_path / "corpus.csv")
    train, _, _, messages = store_of(assignment).cases("classify_messages", "hidden")[0].args
    plain = [{text.lower().strip("!") for text in texts} for texts in (train, messages)]
    assert (len(plain[0]), len(plain[1]), plain[0] & plain[1]) == (12, 6, set())


def test_a_corpus_that_will_not_do_changes_nothing(own_assignment, tmp_path):
    assignment = own_assignment()
    rows = [f"{label},some words {n}" for n in range(9) for label in ("good", "bad")]
    (tmp_path / "corpus.csv").write_text("\n".join(rows))
    assert (
        "not 'bad'" in regenerate(assignment, "--corpus", tmp_path / "corpus.csv", status=2).stderr
    )
    assert "corpus" not in regenerate(assignment).stdout.splitlines()[0].replace(str(tmp_path), "")


def test_a_deleted_store_is_made_again_from_its_recorded_seed(grade, own_assignment):
    assignment = own_assignment()
    before = store_of(assignment).to_bytes()
    (assignment / "reference/hidden/store").unlink()
    assert "made again from its seed" in grade(LOOPS, on=assignment).stderr
    assert store_of(assignment).to_bytes() == before


def test_a_clone_or_a_copy_without_the_corpus_is_told_so(tmp_path):
    cases = """
        @cases("public hidden", "f")
        def some(rng, corpus): yield from (Case(row[1]) for row in corpus or ["-a", "-b"])
    """
    original = write_assignment(tmp_path / "original", "def f(text): return text.upper()", cases)
    rows = [f"{label},{label} number {n}" for n in range(9) for label in ("ham", "spam")]
    (tmp_path / "corpus.csv").write_text("\n".join(rows))
    regenerate(original, "--corpus", tmp_path / "corpus.csv")

    clone = shutil.copytree(original, tmp_path / "clone", ignore=shutil.ignore_patterns("hidden"))
    for command in "build", "regenerate":
        assert "draws on a corpus" in run(command, cwd=clone, status=2).stderr
    regenerate(clone, "--no-corpus")
    run("build", cwd=clone)
    assert "draws on a corpus" in run("init", tmp_path / "copy", "--assignment", original).stdout
