"""usage: links.py PATH...

Checks each relative link and anchor of these Markdown files, and of those in these folders.
"""

import functools
import re
import sys
from pathlib import Path

from pages import split


@functools.cache
def anchors_of(page: Path) -> set[str]:
    """As GitHub makes them: a repeated heading gets a number."""
    anchors = set()
    for _, line in split(page)[0]:
        if heading := re.fullmatch(r"#+ (.*)", line):
            name = re.sub(r"[^\w -]", "", heading[1].strip().lower()).replace(" ", "-")
            numbered = [name, *(f"{name}-{n}" for n in range(1, len(anchors) + 1))]
            anchors.add(next(own for own in numbered if own not in anchors))
    return anchors


def faults_of(page: Path):
    for number, line in split(page)[0]:
        for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", line)):
            if re.match(r"[a-z]+:", link):
                continue
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists():
                yield f"{page}:{number}: there is no {path}"
            elif anchor and (target.suffix != ".md" or anchor not in anchors_of(target)):
                yield f"{page}:{number}: {target.name} has no heading #{anchor}"


paths = [Path(argument) for argument in sys.argv[1:]]
pages = [page for path in paths for page in (path.rglob("*.md") if path.is_dir() else [path])]
faults = [fault for page in sorted(pages) for fault in faults_of(page)]
sys.exit("\n".join(faults) or None)
