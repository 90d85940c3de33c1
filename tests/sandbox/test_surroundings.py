"""Nothing about a TA's machine or settings changes a grade, or a word of the feedback."""

import os

from tests.support import LOOPS

INQUISITIVE = """
import locale, os, random, time

def posterior(likelihoods, priors):
    open("θ.txt", "w").write("naïve")
    print(open("θ.txt", "rb").read(), oct(os.stat("θ.txt").st_mode))
    print(locale.setlocale(locale.LC_ALL, ""))
    print({"spam", "ham", "eggs"}, random.random(), time.tzname, os.cpu_count(), __debug__)

def bernoulli_mle(tosses):
    import extra

def normal_mle(samples):
    import sklearn

def ml_hypothesis(likelihoods):
    import jinja2
"""


def test_the_graders_surroundings_change_nothing(grade, tmp_path):
    (desk := tmp_path / "desk").mkdir()
    for name in "conftest.py", "plugin.py", "numpy.py", "sitecustomize.py":
        (desk / name).write_text("import os; os._exit(7)")
    (desk / "extra.py").touch()
    for folder in desk, tmp_path:
        (folder / "pytest.ini").write_text("[pytest]\naddopts = -k nothing\npython_files = no_*")
    settings = {
        "LC_ALL": "tr_TR.ISO-8859-9",
        "TZ": "Asia/Tokyo",
        "PYTEST_ADDOPTS": "-x -k nothing",
        "PYTEST_PLUGINS": "plugin",
        "PYTHONPATH": str(desk),
        "PYTHONOPTIMIZE": "2",
        "PYTHONWARNINGS": "error",
        "PYTHONHASHSEED": "5",
    }
    plain = grade(LOOPS + INQUISITIVE)
    umask = os.umask(0o077)
    try:
        odd = grade(LOOPS + INQUISITIVE, cwd=desk, env=settings)
    finally:
        os.umask(umask)

    assert (odd.results, odd.page) == (plain.results, plain.page)
    assert plain.failing == {"posterior", "bernoulli_mle", "normal_mle", "ml_hypothesis"}
    assert r"b'na\xc3\xafve'" in plain.text
    for package in "extra", "sklearn", "jinja2":
        assert f"No module named '{package}'" in plain.text


DRAWS = """
import multiprocessing, random
import numpy as np

def draws(_=None):
    random.seed()
    generators = random, random.Random(), np.random.default_rng(), np.random.RandomState()
    return tuple(generator.random() for generator in generators)

def from_a_child():
    with multiprocessing.Pool(1) as pool:
        return pool.apply(draws)

def ml_hypothesis(likelihoods):
    numbers = [random.random(), np.random.rand(), *draws(), *draws()]
    numbers += [*from_a_child(), *from_a_child()]
    print(len(set(numbers)), "different, with the sum", sum(numbers))
"""


def test_random_numbers_differ_from_each_other_but_not_between_runs(grade):
    first, second = grade(LOOPS + DRAWS), grade(LOOPS + DRAWS)
    assert "18 different" in first.text
    assert first.results == second.results
