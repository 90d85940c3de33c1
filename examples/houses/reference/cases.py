import numpy as np
import pandas as pd

from autograder import Case, cases


def table(rng, n):
    area, rooms = rng.randint(40, 150, n), rng.randint(1, 6, n)
    price = (3 * area + 15 * rooms + rng.normal(0, 5, n)).round()
    district = rng.choice(["Harbour", "Hill", "Mill"], n)
    return pd.DataFrame({"district": district, "area": area, "rooms": rooms, "price": price})


@cases("public hidden", "load")
def files(rng):
    yield from (Case("houses.csv", least_rooms=rooms) for rooms in (1, rng.randint(2, 6)))


@cases("public hidden search", "mean_prices")
def districts(rng):
    yield from (Case(table(rng, n)) for n in (4, 9))


def close_enough(got, expected):
    return np.shape(got) == expected.shape and np.abs(got - expected).mean() < 10


@cases("public hidden search", "predict_prices")
def sales(rng):
    for n in 12, 20:
        yield Case(table(rng, n), table(rng, 3).drop(columns="price"), compare=close_enough)
