"""The manual's code blocks."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    """Each block's language and text."""
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```$", page.read_text(encoding="utf-8"))


def write_named_blocks(page, folder):
    """Save each block that opens with a file's name in a comment."""
    for _, text in blocks(page):
        if name := re.match(r"(?:#|//) ([\w/-]+\.\w+)\n", text):
            file = folder / name[1]
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, encoding="utf-8")
