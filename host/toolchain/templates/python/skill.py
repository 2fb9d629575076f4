"""The skill's tools."""

from pathlib import Path

from skillcell import tool, wants

wants(read=["**"])


@tool(read_only=True)
def count(path: Path, min_length: int = 1) -> int:
    """Counts the words in a file.

    Args:
        path: The file to read.
        min_length: Leave out words shorter than this.
    """
    words = path.read_text(encoding="utf-8").split()
    return sum(len(word) >= min_length for word in words)
