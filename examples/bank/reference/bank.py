"""A bank account, and a program that uses it."""


class Account:
    """Money that belongs to an owner."""

    def __init__(self, owner, balance=0):
        """Keep the arguments in self.owner and self.balance."""
        self.owner = owner
        self.balance = balance

    def deposit(self, amount):
        """Add the amount, and return the new balance."""
        self.balance += amount
        return self.balance

    def withdraw(self, amount):
        """Take the amount out, and return the new balance. Raise ValueError if it is too much."""
        if amount > self.balance:
            raise ValueError("not enough money")
        self.balance -= amount
        return self.balance

    def __str__(self):
        """Return text such as "Ada has 20"."""
        return f"{self.owner} has {self.balance}"


def main():
    """Ask "Name? " and open an empty account. Then ask "Amount? " until the answer is empty.

    Deposit a positive amount, and withdraw a negative one. Print "Not enough money" if that fails.
    At the end, print the account.
    """
    account = Account(input("Name? "))
    while answer := input("Amount? "):
        amount = int(answer)
        try:
            if amount > 0:
                account.deposit(amount)
            else:
                account.withdraw(-amount)
        except ValueError:
            print("Not enough money")
    print(account)


if __name__ == "__main__":  # given
    main()
