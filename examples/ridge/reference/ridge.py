"""Ridge regression. You may use the standard library and NumPy."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Ridge:
    """Minimises |y - Xw - b|² + alpha |w|². The intercept b is not penalised."""

    def __init__(self, alpha: float) -> None:
        """Raise ValueError if alpha is negative."""
        if alpha < 0:
            raise ValueError("alpha can't be negative")
        self.alpha = alpha

    def fit(self, X: Floats, y: Floats) -> None:
        """Learn from the (n, d) rows X and their (n,) targets y. Keep w in self.weights."""
        centred = X - X.mean(axis=0)
        gram = centred.T @ centred + self.alpha * np.eye(X.shape[1])
        self.weights = np.linalg.solve(gram, centred.T @ y)
        self.intercept = y.mean() - X.mean(axis=0) @ self.weights

    def predict(self, X: Floats) -> Floats:
        """Return the (m,) predictions for the (m, d) rows X."""
        predictions: Floats = X @ self.weights + self.intercept
        return predictions
