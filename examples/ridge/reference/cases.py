from collections.abc import Iterator

import numpy as np
from numpy.random import RandomState

from autograder import Case, cases


@cases("public", "Ridge")
def examples(rng: RandomState) -> Iterator[Case]:
    X, y = np.array([[0.0], [2.0]]), np.array([1.0, 5.0])
    yield Case(0.0, title="a line", answer=[9.0]).then("fit", X, y).then("predict", X[1:] * 2)
    yield Case(2.0, title="shrunk", answer=[2.0, 4.0]).then("fit", X, y).then("predict", X)


@cases("hidden", "Ridge")
def hidden(rng: RandomState) -> Iterator[Case]:
    for n, d, alpha in (8, 1, 0), (30, 4, 0.5), (5, 9, rng.uniform(2, 5)):
        X, y, queries = rng.normal(2, 1, (n, d)), rng.normal(5, 2, n), rng.normal(2, 1, (6, d))
        yield Case(float(alpha)).then("fit", X, y).then("predict", queries)


@cases("search", "Ridge")
def small(rng: RandomState) -> Iterator[Case]:
    for n, d in [(2, 1), (3, 1), (3, 2), (4, 3)] * 3:
        X, y, queries = (rng.randint(0, 5, shape) * 1.0 for shape in [(n, d), (n,), (1, d)])
        yield Case(float(rng.randint(1, 4))).then("fit", X, y).then("predict", queries)
