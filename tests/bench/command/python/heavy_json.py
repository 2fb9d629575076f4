"""Writes and parses 60,000 records of JSON, three times."""

import json

records = [
    {"id": n, "name": f"item {n}", "price": n * 7 % 1000 / 4, "tags": ["a", str(n % 13)]}
    for n in range(60_000)
]
for _ in range(3):
    text = json.dumps(records)
    records = json.loads(text)
print(len(text), sum(record["price"] for record in records))
