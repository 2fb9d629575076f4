import pickle
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "lib"))
import fractions


@dataclass
class Point:
    x: int


print(statistics.WHOSE, fractions.WHOSE, pickle.loads(pickle.dumps(Point(1))), __name__, __spec__)
