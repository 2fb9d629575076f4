import copy
import functools
import json
import sys


def plain(n):
    return n and 1 + plain(n - 1)


def through_c(n):
    return n and 1 + sum(map(through_c, [n - 1]))


@functools.cache
def cached(n):
    return n and 1 + cached(n - 1)


class Endless:
    def __repr__(self):
        return repr(Endless())

    def __getattr__(self, name):
        return getattr(self, name)


nested = json.loads("[" * 400 + "]" * 400)
print(plain(950), through_c(950), cached(950), len(repr(copy.deepcopy(nested))))
endless = [
    lambda: plain(-1),
    lambda: through_c(-1),
    lambda: cached(-1),
    lambda: repr(Endless()),
    lambda: Endless().name,
]
for action in endless:
    try:
        action()
    except RecursionError:
        print("RecursionError")
sys.setrecursionlimit(100_000)
print(plain(50_000), len(json.loads("[" * 5000 + "]" * 5000)))
