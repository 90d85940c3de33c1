"""The end of a submission that uses the scientific packages as homework does."""

import io
import warnings
from functools import cache
from importlib.util import find_spec

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import optimize, signal, sparse, stats
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

matplotlib.use("TkAgg")


@cache
def use_them():
    X, y = load_iris(return_X_y=True)
    assert cross_val_score(LogisticRegression(max_iter=500), X, y, n_jobs=-1).mean() > 0.9
    assert RandomForestClassifier(5, n_jobs=2).fit(X, y).score(X, y) > 0.9
    assert len(set(KMeans(3).fit_predict(X))) == 3
    assert abs(optimize.minimize(lambda x: (x[0] - 2) ** 2, [0]).x[0] - 2) < 1e-3
    assert stats.norm.cdf(0) == 0.5 and sparse.eye(3).nnz == 3
    assert list(signal.convolve([1, 1], [1, 1])) == [1, 2, 1]

    pd.DataFrame({"kind": y, "length": X[:, 0]}).to_csv("iris.csv")
    means = pd.read_csv("iris.csv").groupby("kind")["length"].mean()
    assert "5.006" in str(means)
    assert pd.Timestamp("2024-07-01", tz="UTC").tz_convert("Europe/Paris").hour == 2

    means.plot()
    plt.title(r"$\theta$", family="serif")
    plt.show()
    plt.savefig("means.png")
    plt.savefig(io.BytesIO(), format="pdf")
    assert plt.imread("means.png").ndim == 3

    assert not any(map(find_spec, ["jinja2", "pytest", "autograder"]))
    assert np.ones(330 * 2**20, np.uint8).all()  # of the 384 MB allowed


def bernoulli_mle(tosses):
    with warnings.catch_warnings(record=True) as caught:
        use_them()
    assert not caught, caught[0]
    return sum(tosses) / len(tosses)
