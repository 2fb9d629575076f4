"""A module in a namespace package, which nothing imports until a call does."""


def divide(a: int, b: int) -> float:
    return a / b
