"""Writes 150,000 rows of CSV to a file, reads them back and totals them."""

import csv
import tempfile
from collections import defaultdict

totals: defaultdict[str, float] = defaultdict(float)
with tempfile.TemporaryFile("w+", newline="") as file:
    writer = csv.writer(file)
    writer.writerow(["region", "product", "units", "price"])
    writer.writerows([f"r{n % 7}", f"thing, {n % 300}", n % 20, n % 90 / 4] for n in range(150_000))
    file.seek(0)
    for row in csv.DictReader(file):
        totals[row["region"]] += int(row["units"]) * float(row["price"])
print(sorted(totals.items()))
