"""The search for similar submissions."""

import csv
import random

import pytest

from autograder.batch.fingerprints import fingerprints, spans
from autograder.batch.similarity import Comparison, Work
from benchmarks.classes import GUARDED, write_class
from benchmarks.similarity import DISGUISES, commented, reformatted, renamed, reordered
from tests.support import LOOPS, REFERENCE, ROOT, SAMPLE, run

UNUSUAL = (ROOT / "tests/solutions/containers.py").read_text()
DIFFERENT = [REFERENCE, GUARDED, LOOPS, SAMPLE.read_text()]


def listed(sources, given=()):
    works = [Work([source]) if isinstance(source, str) else source for source in sources]
    return [pair[:2] for pair in Comparison(works, given).pairs()]


def random_code(seed, lines=12):
    rng = random.Random(seed)
    terms = "a", "b[i]", "len(a)", "f(b)", "2", "a.size", "max(b)"
    body = (
        "a = " + "".join(rng.choice(terms) + rng.choice("+-*/%") for _ in range(4)) + "1"
        for _ in range(lines)
    )
    return "def f(a, b, i):\n" + "".join(f"    {line}\n" for line in body)


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    folder = write_class(tmp_path_factory.mktemp("class"), 200, mixed=True)
    return [path.read_text() for path in sorted(folder.glob("*/nb.py"))]


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_disguised_copy_is_the_top_pair_among_200(honest, disguise):
    assert listed([UNUSUAL, disguise(UNUSUAL), *honest])[0] == (0, 1)


def test_a_group_that_shares_one_solution_is_at_the_top(honest):
    pairs = listed([UNUSUAL, *(disguise(UNUSUAL) for disguise in DISGUISES), *honest])
    assert set(pairs[:15]) == {(first, second) for second in range(6) for first in range(second)}


@pytest.mark.parametrize("disguise", [renamed, reordered, commented, reformatted])
@pytest.mark.parametrize("source", DIFFERENT, ids=range(len(DIFFERENT)))
def test_names_order_comments_and_layout_change_no_fingerprint(source, disguise):
    assert set(fingerprints([disguise(source)])) == set(fingerprints([source])) != set()


def test_type_hints_and_strings_change_no_fingerprint():
    plain = "def f(a, b=(1, 2)):\n  c = a[0] * b[1] + len('x') - 3\n  return c"
    hinted = (
        "from x import (\n y,\n)\ndef g(\n a: list[int],\n b: Pair = (1, 2),\n) -> int:"
        '\n  """A "b"."""\n  c: dict[str, int] = a[0] * b[1] + len(r"#\\"") - 3; return (c)'
    )
    assert set(fingerprints([plain])) == set(fingerprints([hinted])) != set()


def test_one_copied_function_stands_out_in_a_large_class():
    own = [random_code(seed, 40) for seed in range(100)]
    for number in 3, 70:
        own[number] += random_code("copied")
    assert listed(own) == [(3, 70)]


def test_in_a_small_class_only_the_copies_are_listed():
    assert listed(DIFFERENT) == []
    assert listed([UNUSUAL, UNUSUAL]) == [(0, 1)]
    assert set(listed([*DIFFERENT, LOOPS, GUARDED])) == {(2, 4), (1, 5)}


def test_copies_are_listed_even_where_everyone_has_one():
    pairs = listed([random_code(number // 2, 20) for number in range(60)])
    assert set(pairs) == {(number, number + 1) for number in range(0, 60, 2)}


def test_a_short_answer_is_no_copy():
    mean = "def mean(values):\n    return sum(values) / len(values)\n"
    loop = "def f(a):\n b = []\n for c in a:\n  if c not in b:\n   b.append(c)\n return b\n"
    assert listed([mean, mean, loop, loop, "", ""]) == []


def test_given_code_and_common_code_count_for_nothing():
    two = [LOOPS + random_code(seed, 2) for seed in range(2)]
    assert listed(two) == [(0, 1)]
    assert listed(two, given=[LOOPS]) == []
    assert listed([LOOPS + random_code(seed, 2) for seed in range(30)]) == []


def test_the_same_rare_wrong_answers_add_to_the_evidence():
    def top(*wrong):
        sources = [random_code(number // 2) for number in range(4)]
        return listed([Work([s], ["f x"] * (n in wrong)) for n, s in enumerate(sources)])[0]

    assert (top(0, 1), top(2, 3)) == ((0, 1), (2, 3))
    assert listed([Work([source], [*"abcdefgh"]) for source in (LOOPS, GUARDED)]) == []


@pytest.mark.parametrize(
    "piece", ["def f(", "def f()", '"""', "'\\", "import (", ": int", " ", "("]
)
def test_a_large_file_of_nonsense_is_read(piece):
    assert len(fingerprints([piece * 100_000])) < 10


def test_what_is_shared_is_found_in_the_text():
    shared = "total = max(a[i] * b[i] for i in range(len(a)))"
    code = f"def f(a, b):\n    # {shared}\n    {shared}\n    return 2 ** total\n"
    [(start, end)] = spans(code, fingerprints([shared]))
    assert (start, code[start:end]) == (code.rindex(shared), shared)


def test_a_batch_lists_copies_and_tells_no_student(own_assignment, tmp_path):
    assignment, out = own_assignment(), tmp_path / "out"
    handout = random_code("handout", 40)
    (assignment / "student_template/helpers.py").write_text(handout)
    uploads = {
        "ann": {"nb.py": LOOPS},
        "bob": {"nb.py": LOOPS},
        "cat": {"nb.py": UNUSUAL},
        "dan": {"nb.py": "from mine import *", "mine.py": UNUSUAL.replace("\n", "\r\n")},
        "eve": {"nb.py": reordered(renamed(REFERENCE))},
        "fay": {"nb.py": GUARDED, "helpers.py": handout},
        "gus": {"nb.py": SAMPLE.read_text(), "helpers.py": handout},
        "hal": {"essay.pdf": "%PDF"},
    }
    for name, files in uploads.items():
        (tmp_path / "class" / name).mkdir(parents=True)
        for filename, text in files.items():
            (tmp_path / "class" / name / filename).write_text(text)
    done = run("grade", "--batch", tmp_path / "class", "--assignment", assignment, "--out", out)

    with open(out / "similar.csv", encoding="utf-8-sig", newline="") as file:
        pairs = {(row["first"], row["second"]) for row in csv.DictReader(file)}
    assert pairs == {("ann", "bob"), ("cat", "dan"), ("eve", "(reference)")}
    assert "3 pairs of similar submissions" in done.stdout
    assert "6 need a human" in done.stdout
    assert "ann,,,,100,100" in (out / "grades.csv").read_text()
    for path in out.glob("*/*"):
        assert "similar" not in path.read_text().lower()
