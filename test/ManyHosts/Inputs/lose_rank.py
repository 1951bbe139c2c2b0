"""lose_rank.py KILL|STOP PROGRAM COMMAND... prints what a training job says on losing a rank.

Once COMMAND has shown its first step, the newest of its innermost processes named PROGRAM gets the
signal. The job must then fail in good time, and leave no process behind.
"""

import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from processes import descendants, running

PATIENCE = 60


def is_alive(pid):
    try:
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


name, program, *command = sys.argv[1:]
job = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=sys.stdout, text=True)
assert any(line.startswith("step ") for line in job.stdout), "the job took no step"
processes = descendants(job.pid)
try:
    os.kill(running(program, processes)[-1], signal.Signals["SIG" + name])
    assert job.wait(PATIENCE) != 0, "the job succeeded"
    deadline = time.monotonic() + PATIENCE
    while any(map(is_alive, processes)):
        assert time.monotonic() < deadline, "a process outlives the job"
        time.sleep(0.02)
finally:
    job.kill()
    for pid in filter(is_alive, processes):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
