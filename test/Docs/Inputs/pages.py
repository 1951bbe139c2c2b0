"""Reads the fenced blocks of a Markdown page, and the comments that say how to test them."""

import re
from dataclasses import dataclass, field
from pathlib import Path

MARKER = re.compile(r"<!-- (not run|needs|first|file): (.+?) -->")


@dataclass
class Block:
    language: str
    start: int  # The index of its first line in the page.
    markers: dict[str, str]
    lines: list[str] = field(default_factory=list)


def split(page: Path) -> tuple[list[tuple[int, str]], list[Block]]:
    """The numbered lines outside blocks, and the blocks."""
    prose, blocks, markers, block = [], [], {}, None
    for index, line in enumerate(page.read_text().splitlines()):
        if block and line.strip() == "```":
            block = None
        elif block:
            block.lines.append(line)
        elif line.lstrip().startswith("```"):
            block = Block(line.strip()[3:], index + 1, markers)
            blocks.append(block)
            markers = {}
        elif marker := MARKER.fullmatch(line):
            markers[marker[1]] = marker[2]
        elif line:
            prose.append((index + 1, line))
            markers = {}
    return prose, blocks
