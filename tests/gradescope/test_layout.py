"""The real scripts, from an installed wheel to a score in Gradescope's layout."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support import LOOPS, ROOT, SAMPLE, Graded, read_results, replace_in, run


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_from_a_wheel_to_full_marks_on_gradescope(tmp_path):
    call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    [wheel] = tmp_path.glob("*.whl")
    assert not [name for name in zipfile.ZipFile(wheel).namelist() if "/hidden/" in name]
    call(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "env/bin/python"]
    call(*pip, "install", "--no-compile", "--constraint", ROOT / "requirements.txt", wheel)

    env = os.environ | {"XDG_DATA_HOME": str(tmp_path / "data"), "PYTHON": sys.executable}
    env = {
        name: value
        for name, value in env.items()
        if name not in ("VENV", "PYTHONDONTWRITEBYTECODE")
    }
    command = tmp_path / "env/bin/autograder"
    assert "68 / 100" in call(command, "grade", SAMPLE, cwd=tmp_path, env=env)
    assert (tmp_path / "data/bayes-autograder/hidden/store").exists()
    call(command, "init", "course", cwd=tmp_path, env=env)
    call(command, "regenerate", cwd=tmp_path / "course", env=env)
    call(command, "build", cwd=tmp_path / "course", env=env)

    box = tmp_path / "a container"
    archive = tmp_path / "course/dist/autograder.zip"
    zipfile.ZipFile(archive).extractall(box / "source")
    shutil.copy(box / "source/run_autograder", box)
    for _ in range(2):
        assert "Self-test passed" in call("bash", box / "source/setup.sh", cwd="/", env=env)
    assert {path.name for path in box.glob("source/.venv/autograder-cache/*")} == {"checks"}
    (box / "submission").mkdir()
    (box / "submission/nb.py").write_text(LOOPS)
    (box / "submission_metadata.json").write_text("{}")
    call("bash", "run_autograder", cwd=box, env={"PATH": "/usr/bin:/bin", "HOME": str(tmp_path)})
    there = Graded(box / "results")
    assert there.score == 100

    call(command, "grade", box / "submission", "--assignment", archive, cwd=tmp_path, env=env)
    assert Graded(tmp_path / "results").results == there.results

    (box / "source/reference/graders/test_broken.py").write_text("def test_it(): assert False")
    assert subprocess.run(["bash", box / "source/setup.sh"], env=env, check=False).returncode == 1


@pytest.mark.slow
def test_a_zip_with_packages_needs_no_network_after_its_set_up(own_assignment, tmp_path):
    course, box = own_assignment(), tmp_path / "container"
    replace_in(course / "reference/assignment.toml", "title =", 'packages = ["six"]\ntitle =')
    run("build", cwd=course)
    zipfile.ZipFile(course / "dist/autograder.zip").extractall(box / "source")
    shutil.copy(box / "source/run_autograder", box)
    env = {name: value for name, value in os.environ.items() if name != "VENV"}
    call("bash", box / "source/setup.sh", env=env | {"PYTHON": sys.executable})

    # Both pip and uv are gone by now, so nothing more could be fetched.
    assert not [*box.glob("source/.venv/**/uv"), *box.glob("source/.venv/bin/pip")]
    (box / "submission").mkdir()
    (box / "submission/nb.py").write_text(f"{LOOPS}\nimport six")
    call("bash", "run_autograder", cwd=box, env={"PATH": "/usr/bin:/bin", "HOME": "/nowhere"})
    there = Graded(box / "results")
    assert there.score == 100
    assert "six" not in there.text


def test_results_are_left_even_if_python_cannot_start(tmp_path):
    for folder in "source", "submission":
        (tmp_path / folder).mkdir()
    shutil.copy(ROOT / "run_autograder", tmp_path)
    assert subprocess.run([tmp_path / "run_autograder"], cwd="/", check=False).returncode != 0
    assert "not your fault" in read_results(tmp_path / "results/results.json")["output"]
