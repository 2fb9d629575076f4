"""Plain Python: an edit distance, and the shortest path across a grid."""

import heapq


def distance(first: str, second: str) -> int:
    row = list(range(len(second) + 1))
    for i, a in enumerate(first, 1):
        above, row = row, [i]
        for j, b in enumerate(second, 1):
            row.append(min(above[j] + 1, row[-1] + 1, above[j - 1] + (a != b)))
    return row[-1]


def shortest(size: int) -> int:
    best, queue = {(0, 0): 0}, [(0, 0, 0)]
    while queue:
        cost, x, y = heapq.heappop(queue)
        for i, j in ((x + 1, y), (x, y + 1), (x - 1, y), (x, y - 1)):
            total = cost + 1 + (i * 31 + j * 17) % 9
            if 0 <= i < size and 0 <= j < size and total < best.get((i, j), total + 1):
                best[i, j] = total
                heapq.heappush(queue, (total, i, j))
    return best[size - 1, size - 1]


print(distance("kitten " * 150, "sitting" * 150), shortest(300))
