"""Parses, counts and redacts 100,000 lines of a web server's log."""

import re
from collections import Counter

log = "\n".join(
    f'10.0.{n % 250}.{n % 199} user{n % 97}@example.com "GET /page/{n % 41}" {200 + n % 3 * 100}'
    for n in range(100_000)
)
line = re.compile(r'^(\d+(?:\.\d+){3}) (\S+) "(\w+) ([^"]+)" (\d{3})$', re.MULTILINE)
failures = Counter(match[4] for match in line.finditer(log) if match[5] == "400")
redacted = re.sub(r"\b[\w.]+@[\w.]+\b", "[address]", log)
print(failures.most_common(3), len(redacted))
