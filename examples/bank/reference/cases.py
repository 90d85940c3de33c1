from autograder import Case, cases


def two_accounts(hw, amount):
    ada, bo = hw.Account("Ada"), hw.Account("Bo", 5)
    ada.deposit(amount)
    return ada.owner, ada.balance, str(bo)


@cases("public hidden search", "Account")
def accounts(rng):
    amount = int(rng.randint(10, 100))
    yield Case("Ada", 5).then("deposit", amount)
    yield Case("Ada", amount).then("withdraw", 3).then("withdraw", amount - 3)
    yield Case("Ada", amount, raises=ValueError).then("withdraw", amount + 1)
    yield Case.script(two_accounts, amount)


# The arguments of a case for a whole program are the lines that the user types.
@cases("public hidden search", "bank.py")
def visits(rng):
    amount = int(rng.randint(10, 100))
    yield Case("Ada", "")
    yield Case("Bo", amount, 1, -4, "")
    yield Case("Cy", amount, -amount - 1, "")
