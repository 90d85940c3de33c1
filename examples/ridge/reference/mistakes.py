import numpy as np
from reference.ridge import Floats

from autograder import Mistake, Slips, mistakes


@mistakes(
    "Ridge",
    Mistake("no-intercept", "Your line always goes through the origin. It needs an intercept, b."),
    Mistake("intercept-penalised", "You shrink the intercept too. The penalty is on w alone."),
    Mistake("alpha-ignored", "This is plain least squares: alpha plays no part in your answer."),
    Mistake("alpha-times-n", "Your penalty grows with n. The errors are summed, not averaged."),
)
def ridge(slips: Slips, alpha: float, X: Floats, y: Floats, queries: Floats) -> Floats:
    ones = 0 if "no-intercept" in slips else 1
    X, queries = (np.insert(rows, 0, ones, axis=1) for rows in (X, queries))
    alpha *= ("alpha-ignored" not in slips) * (len(X) if "alpha-times-n" in slips else 1)
    penalty = np.diag([alpha * ("intercept-penalised" in slips), *[alpha] * (X.shape[1] - 1)])
    predictions: Floats = queries @ np.linalg.pinv(X.T @ X + penalty) @ X.T @ y
    return predictions
