"""The usual small script: parses its arguments and prints some JSON."""

import argparse
import json

parser = argparse.ArgumentParser(description="Counts the letters of words.")
parser.add_argument("words", nargs="*", default=["skill", "cell"])
parser.add_argument("--indent", type=int, default=2)
args = parser.parse_args()
print(json.dumps({word: len(word) for word in args.words}, indent=args.indent))
