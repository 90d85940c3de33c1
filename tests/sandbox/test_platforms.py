"""Other machines, as far as a changed copy of the grader on this one can stand in for them."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import LOOPS, ROOT

AS_MACOS = ("server.py", 'sys.platform == "darwin"', "True")
POOLS_AND_MATMUL = f"""{LOOPS}
def bernoulli_mle(tosses):
    import multiprocessing
    with multiprocessing.get_context("spawn").Pool() as pool:
        return sum(pool.map(as_number, tosses)) / len(tosses)

def as_number(toss):
    return int(toss)

def ml_hypothesis(likelihoods):
    import numpy as np
    np.full((2, 2), 1e200) @ np.full((2, 2), 1e200)
    print("draws", np.random.default_rng().integers(10**9))
    import autograder
"""


def test_the_macos_path_grades_as_linux_does(current_user, folder):
    (folder / "upload/nb.py").write_text(POOLS_AND_MATMUL)
    linux = current_user.grade(folder)
    mac = current_user.changed(folder, AS_MACOS).grade(folder, "--no-sandbox")
    assert mac.failing == linux.failing == {"ml_hypothesis"}
    assert "No module named 'autograder'" in mac.text
    assert mac.text.split("draws")[1].split()[0] == linux.text.split("draws")[1].split()[0]
    assert "encountered in matmul" in linux.text
    assert "encountered in matmul" not in mac.text


def test_the_macos_path_charges_for_sleep(current_user, folder):
    sleeps = "import time\nnaps = [20]\ndef bernoulli_mle(t):\n"
    sleeps += "    time.sleep(naps.pop() if naps else 0)\n    return sum(t) / len(t)"
    (folder / "upload/nb.py").write_text(f"{LOOPS}\n{sleeps}")
    always_running = ("watchdog.py", 'status in ("running", "disk-sleep")', "True")
    mac = current_user.changed(folder, AS_MACOS, ("watchdog.py", *AS_MACOS[1:]), always_running)
    with open(mac.checkout / "reference/assignment.toml", "a") as settings:
        settings.write("[limits]\nfunction_seconds = 1\n")
    assert mac.grade(folder, "--no-sandbox").failing == {"bernoulli_mle"}


def test_the_macos_path_refuses_if_sandbox_exec_confines_nothing(current_user, folder):
    (folder / "upload/nb.py").write_text(LOOPS)
    stand_in = folder / "sandbox-exec"
    stand_in.write_text(f'#!/bin/sh\nprintf %s "$2" >{folder}/profile\nshift 2\nexec "$@"\n')
    stand_in.chmod(0o755)
    mac = current_user.changed(
        folder, AS_MACOS, ("macos.py", "/usr/bin/sandbox-exec", str(stand_in))
    )
    refused = mac.grade(folder, status=2)
    for act in "list files", "read the grader's environment", "run any program", "open a socket":
        assert f"could {act}" in refused.stderr
    profile = (folder / "profile").read_text()
    assert f'(subpath "{mac.checkout}/autograder/worker")' in profile
    assert "bundled" not in profile
    assert '"/bin/' not in profile


def test_a_container_that_refuses_optional_calls_changes_no_grade(gradescope, folder):
    (folder / "upload/nb.py").write_text(LOOPS)
    no_such_options = ("linux.py", "= 1, 36, 41", "= 1001, 1036, 1041")
    assert gradescope.changed(folder, no_such_options).grade(folder).score == 100


def test_packages_that_cannot_be_read_stop_the_grading(ordinary_user, folder):
    (folder / "upload/nb.py").write_text(LOOPS)
    lapsed = ordinary_user.changed(folder, ("runtime.py", ", *environment.paths()", ""))
    assert "numpy/__init__.py" in lapsed.grade(folder, status=2).stderr


def test_workers_use_tmpdir_and_leave_nothing_in_it(grade, tmp_path):
    (temporary := tmp_path / "elsewhere").mkdir()
    source = f"{LOOPS}\ndef ml_hypothesis(x):\n import os; print('elsewhere' in os.getcwd(), 'so')"
    assert "True so" in grade(source, "--no-sandbox", env={"TMPDIR": str(temporary)}).text
    assert list(temporary.iterdir()) == []


def fake_python(path, minor):
    """Makes a program that answers setup.sh as Python 3.`minor` would, and then gives up."""
    path.write_text(f"""#!/bin/sh
[ "$1" = -c ] || {{ echo "chose 3.{minor}" >&2; exit 9; }}
exec {sys.executable} -c "import sys, ensurepip; sys.version_info = (3, {minor}, 0); $2"
""")
    path.chmod(0o755)


@pytest.mark.parametrize(
    ("pythons", "system", "expected"),
    [
        ({"python3": 15, "python3.14": 14, "python3.12": 12}, "linux-gnu", "chose 3.12"),
        ({"python3": 14}, "linux-gnu", "chose 3.14"),
        ({"python3": 15}, "linux-gnu", "apt install"),
        ({"python3": 9}, "darwin24", "brew install"),
    ],
)
def test_setup_chooses_a_python_or_says_how_to_get_one(tmp_path, pythons, system, expected):
    for name, minor in pythons.items():
        fake_python(tmp_path / name, minor)
    (tmp_path / "dirname").symlink_to(shutil.which("dirname"))
    for name in "setup.sh", "requirements.txt":
        shutil.copy(ROOT / name, tmp_path)
    command = [shutil.which("bash"), tmp_path / "setup.sh"]
    env = {"PATH": str(tmp_path), "OSTYPE": system}
    assert expected in subprocess.run(command, env=env, capture_output=True, text=True).stderr


def test_a_clone_with_windows_line_ends_turned_on_has_the_same_bytes(tmp_path):
    names = [".gitattributes", "setup.sh", "run_autograder", "requirements.txt", "pyproject.toml"]
    for name in names:
        shutil.copy(ROOT / name, tmp_path)
    env = {"PATH": os.environ["PATH"]}
    for command in "init", "add .", "checkout-index --all --prefix=clone/":
        git = ["git", "-c", "core.autocrlf=true", *command.split()]
        subprocess.run(git, cwd=tmp_path, env=env, check=True, capture_output=True)
    for name in names:
        assert (tmp_path / "clone" / name).read_bytes() == (ROOT / name).read_bytes()


def test_setup_never_compiles_a_package(tmp_path):
    python = tmp_path / ".venv/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text('#!/bin/sh\n[ "$1" = -c ] || { echo "$@" >&2; exit 9; }\n')
    python.chmod(0o755)
    shutil.copy(python, python.with_name("pip"))
    for name in "setup.sh", "requirements.txt":
        shutil.copy(ROOT / name, tmp_path)
    env = {"PATH": os.environ["PATH"], "PYTHON": str(python)}
    done = subprocess.run(["bash", tmp_path / "setup.sh"], env=env, capture_output=True, text=True)
    assert "pip install" in done.stderr and "--only-binary :all:" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="seccomp is Linux's")
def test_an_old_libseccomp_can_make_the_filter(monkeypatch):
    import pyseccomp

    from autograder.sandbox.seccomp import compile_filter

    add_rule = pyseccomp.SyscallFilter.add_rule

    def as_in_version_2_5_1(self, action, call, *arguments):
        if call in ("close_range", "epoll_pwait2", "fchmodat2", "futex_waitv", "process_madvise"):
            raise OSError(f"unknown system call {call}")
        add_rule(self, action, call, *arguments)

    monkeypatch.setattr(pyseccomp.SyscallFilter, "add_rule", as_in_version_2_5_1)
    assert compile_filter(programs=True)
