"""What a TA is told when a class is messy, and they have only the built zip."""

import shutil

import pytest
import yaml

from autograder.errors import UserError
from autograder.platforms.gradescope.rules import NOT_GRADED
from tests.batch.test_batch import batch
from tests.batch.test_regrade import extensions
from tests.batch.test_similarity import random_code
from tests.support import run, write_assignment, write_files

GIVEN = random_code(0).replace("):\n", "):  # given\n", 1)
RIGHT, WRONG = "def double(x):\n    return 2 * x\n", "def double(x):\n    return x + 2\n"
CASES = """
    @cases("public", "double")
    def public(rng):
        yield Case(3)

    @cases("hidden", "double")
    def hidden(rng):
        yield Case(5)
"""
FILES = {
    "submission_0/m.py": GIVEN + RIGHT,
    "submission_1/m.py": GIVEN + WRONG,
    "submission_1/m_fixed.py": RIGHT,
    "submission_2/m.py": RIGHT,
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """A folder with an export, a zip that has no student_template/, and the batch's output."""
    folder = tmp_path_factory.mktemp("course")
    own = write_assignment(folder / "own", GIVEN + RIGHT, CASES, "", "[late]\npercent_per_day = 10")
    run("regenerate", "--assignment", own)
    shutil.make_archive(folder / "autograder", "zip", own, "reference")
    records = {
        f"submission_{n}": {":submitters": [{":name": name, ":email": f"s{n}@example.edu"}]}
        for n, name in enumerate(["Wei Chen", "Wei Chen", "Zoe\u0308  Ito"])
    }
    records["submission_2"] |= {":score": 1, ":results": {"output": NOT_GRADED}}
    records["submission_1"][":results"] = {"extra_data": {"fingerprint": "00120e34"}}
    write_files(folder / "class", FILES | {"submission_metadata.yml": yaml.safe_dump(records)})
    batch(folder / "class", folder / "autograder.zip", folder / "out", "--new-data")
    return folder


def inspect(course, *who, status=0):
    options = "--batch", course / "class", "--assignment", course / "autograder.zip"
    return run("inspect", *who, *options, status=status)


def test_code_that_the_stubs_hand_out_is_not_shared_code(course):
    assert (course / "out/similar.csv").read_text().splitlines()[1:] == []


def test_another_version_of_a_file_that_lost_points_needs_a_human(course):
    page = (course / "out/report.html").read_text()
    section = page.partition('<section id="human">')[2].partition("</section>")[0]
    assert "m.py was graded, and not m_fixed.py." in section


def test_inspect_says_when_its_points_are_not_the_grade(course):
    text = inspect(course, "zoë ito").stdout
    assert "over the attempt limit" in text
    assert "before any late penalty" in text


def test_inspect_says_when_it_shows_only_a_part_or_other_data(course):
    text = inspect(course, "s1@example.edu", "double").stdout
    assert "The whole submission earns 0 of 4." in text
    assert "other hidden data, 00120e34" in text


def test_inspect_tells_namesakes_apart(course):
    assert "submission_1 (s1@example.edu)" in inspect(course, "Wei Chen", status=2).stderr


def test_an_extension_does_not_go_to_a_namesake(tmp_path):
    with pytest.raises(UserError, match="nobody in the class is 'other@example"):
        extensions(tmp_path, "Zoë Ito,other@example.edu,2026-10-31 20:00")
