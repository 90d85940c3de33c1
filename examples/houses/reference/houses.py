"""House prices. The made-up table in houses.csv has district, area, rooms and price columns."""

import pandas as pd
from sklearn.linear_model import LinearRegression

FEATURES = ["area", "rooms"]


def load(path: str, least_rooms: int = 1) -> pd.DataFrame:
    """Return the complete rows that have at least this many rooms, numbered again from 0."""
    houses = pd.read_csv(path).dropna()
    return houses[houses["rooms"] >= least_rooms].reset_index(drop=True)


def mean_prices(houses: pd.DataFrame) -> pd.Series:
    """Return the mean price in each district, with the districts in alphabetical order."""
    return houses.groupby("district")["price"].mean()


def predict_prices(sold: pd.DataFrame, for_sale: pd.DataFrame):
    """Return a price for each house for sale, learnt from the FEATURES of those that were sold.

    Use any model whose prices are on average within 10 of those of a linear regression.
    """
    model = LinearRegression().fit(sold[FEATURES], sold["price"])
    return model.predict(for_sale[FEATURES])
