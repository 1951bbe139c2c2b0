"""The processes of a job that a test has started."""

from pathlib import Path


def descendants(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(word) for path in lists for word in path.read_text().split()]
    return children + [later for child in children for later in descendants(child)]


def running(program, pids):
    return [pid for pid in pids if Path(f"/proc/{pid}/comm").read_text().strip() == program]
