import pytest

from autograder.assignment.settings import Settings, read_settings
from autograder.errors import UserError
from tests.support import LOOPS, run


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("titel = 'x'", "unknown key titel. The nearest valid name is title."),
        (
            "[late]\npercent_a_day = 5",
            "late.percent_a_day. The nearest valid name is percent_per_day",
        ),
        ("[late]\nsalvage = false", "salvage belongs at the top"),
        ("[feedback]\nhidden_visibility = 'after_due'", "nearest valid name is after_due_date"),
        ("[late]\npercent_per_day = '10%'", "late.percent_per_day must be a number"),
        ("[late]\npercent_per_day = 110", "late.percent_per_day can't be more than 100"),
        ("[late]\ngrace_minutes = -1", "late.grace_minutes must be a number, not negative"),
        ("rtol = nan", "rtol must be a number"),
        ("[attempts]\nper_day = true", "attempts.per_day must be a whole number"),
        ("[attempts]\nper_day = 0", "attempts.per_day must be more than 0"),
        ("[attempts]", "attempts.per_day is missing"),
        ("late = 10", "late must be a table"),
        ("[limits]\nmemory_mb = 0", "limits.memory_mb must be more than 0"),
        ("[functions.a]\nprerequisites = ['b']\n[functions.b]\nprerequisites = ['a']", "a cycle"),
        ("title = “x”", "line 1"),
    ],
)
def test_a_bad_setting_gets_its_file_its_key_and_a_way_out(tmp_path, text, message):
    (path := tmp_path / "assignment.toml").write_text(text)
    with pytest.raises(UserError) as error:
        read_settings(path)
    assert str(error.value).startswith(str(path))
    assert message in str(error.value)


def test_a_file_from_notepad_reads_like_any_other(tmp_path):
    (path := tmp_path / "assignment.toml").write_bytes('\ufefftitle = "Café"\r\n'.encode())
    assert read_settings(path) == Settings(title="Café")
    path.write_bytes('title = "Café"'.encode("utf-16"))
    with pytest.raises(UserError, match="Save it as UTF-8"):
        read_settings(path)


def test_a_misspelt_function_is_caught(own_assignment):
    done = run(
        "self-test", "--assignment", own_assignment("[functions.normal_ml]\npoints = 2"), status=2
    )
    assert "functions.normal_ml" in done.stderr
    assert "nearest valid name is normal_mle" in done.stderr


def test_points_are_rescaled_exactly_and_tolerances_are_per_function(grade, own_assignment):
    assignment = own_assignment(
        "[functions.estimate_likelihoods]\npoints = 10\n[functions.normal_mle]\natol = 0.01"
    )
    rounded = "\nimport numpy as np\ndef normal_mle(s): return np.round([s.mean(), s.var()], 3)\n"
    graded = grade(LOOPS + rounded, on=assignment)
    assert graded.score == 96
    assert [test["score"] for test in graded.of("estimate_likelihoods")] == [
        2.1429,
        3.5714,
        2.8571,
        1.4286,
    ]
