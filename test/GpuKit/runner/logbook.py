"""Verdicts and logs. Each is on disk as soon as it is known, since a run may be cut short."""

import shutil
import tarfile
import threading
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

LINES_OF_A_FAILURE = 15


def lines_of(log: Path) -> list[str]:
    return [line for line in log.read_text(errors="replace").splitlines() if line.strip()]


def warnings_in(log: Path) -> list[str]:
    """A warning says that a fast path was dropped, which changes what a verdict or a time is of."""
    shown, is_open = [], False
    for line in lines_of(log):
        is_open = line.startswith("warning:") or (is_open and line.startswith("note:"))
        if is_open and line not in shown:
            shown.append(line)
    return shown


def left_cudnn(log: Path) -> bool:
    return any(line.startswith("warning:") and "not on cuDNN" in line for line in lines_of(log))


class Logbook:
    def __init__(self, folder: Path, unpacked: Path | None) -> None:
        """With `unpacked`, the details are kept there, and `folder` gets an archive of them."""
        self.folder = folder
        self.details = unpacked or folder / "details"
        self._packs = unpacked is not None
        self._counts: Counter[str] = Counter()
        self._lock = threading.Lock()
        self._start = time.monotonic()
        marker, names = folder / ".kerf-logs", ("times.tsv", "profiles.txt", "details.tar.gz")
        if folder.exists() and not folder.is_dir():
            raise SystemExit(f"error: '{folder}' is a file\nnote: name a folder with --logs")
        for name in () if marker.exists() else ("summary.txt", "details", *names):
            if (folder / name).exists():
                raise SystemExit(
                    f"error: '{folder}' has a '{name}' that the kit did not write\n"
                    "note: name another folder with --logs"
                )
        # An earlier run's results must not pass for this one's.
        for details in (self.details, folder / "details"):
            shutil.rmtree(details, ignore_errors=True)
        for name in names:
            (folder / name).unlink(missing_ok=True)
        folder.mkdir(parents=True, exist_ok=True)
        marker.touch()
        (folder / "summary.txt").write_text("")
        self.details.mkdir(parents=True)

    def path(self, label: str, suffix: str = ".log") -> Path:
        return self.details / (label.replace(" ", "-") + suffix)

    def append(self, name: str, text: str) -> None:
        with (self.folder / name).open("a") as file:
            file.write(text + "\n")

    def say(self, text: str) -> None:
        with self._lock:
            self.append("summary.txt", text)
            print(text, flush=True)

    def announce(self, text: str) -> None:
        self.say(f"[{time.monotonic() - self._start:3.0f} s] {text}")

    def _give(self, verdict: str, label: str, text: str, below: Iterable[str] = ()) -> None:
        with self._lock:
            self._counts[verdict] += 1
        self.say("\n      ".join([f"{verdict:5} {label:32} {text}", *below]))

    def succeed(self, label: str, text: str, below: Iterable[str] = ()) -> None:
        self._give("pass", label, text, below)

    def skip(self, label: str, reason: str) -> None:
        self._give("skip", label, reason)

    def fail(self, label: str, cause: str, log: Path | None) -> None:
        end = [line[:300] for line in lines_of(log)[-LINES_OF_A_FAILURE:]] if log else []
        self._give("FAIL", label, f"{cause}; the end of {log.name}:" if log and end else cause, end)

    def pack(self) -> None:
        if not self._packs:
            return
        pending = self.folder / "details.part"
        with tarfile.open(pending, "w:gz", compresslevel=1) as archive:
            for path in sorted(self.details.rglob("*")):
                # A process that still runs may rename its file.
                with suppress(FileNotFoundError):
                    archive.add(path, "details" / path.relative_to(self.details), recursive=False)
        pending.replace(self.folder / "details.tar.gz")

    def close(self) -> int:
        """Gives the exit status."""
        passed, failed, skipped = (self._counts[each] for each in ("pass", "FAIL", "skip"))
        self.pack()
        self.announce(f"The logs are in {self.folder}.")
        self.say(f"{passed} passed, {failed} failed, {skipped} skipped")
        return 1 if failed else 0 if passed else 77
