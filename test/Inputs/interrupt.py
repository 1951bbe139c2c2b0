"""interrupt.py METRICS ACT COMMAND... does something to a training job that is under way.

The job must write METRICS, and must then exit with status 1. Its errors are printed, and after them
"stopped after step N", from the metrics. ACT is one of:

  TERM, INT, USR1   signal the job's own process
  HUP,TERM          signal it with each in turn
  TERM@NAME         signal only the newest of its descendants that runs the program NAME
  flood             send it SIGUSR1 over and over, until it has ended
  empty=FILE        truncate the file
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from processes import descendants, running

PATIENCE = 120

metrics, act, command = Path(sys.argv[1]), sys.argv[2], sys.argv[3:]
known = metrics.stat().st_size if metrics.exists() else 0
signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The tests themselves may run under nohup.
job = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=sys.stdout)
try:
    deadline = time.monotonic() + PATIENCE
    while not metrics.exists() or metrics.stat().st_size <= known:
        assert job.poll() is None and time.monotonic() < deadline, "the job took no step"
        time.sleep(0.02)
    if act.startswith("empty="):
        Path(act.removeprefix("empty=")).write_bytes(b"")
    elif act == "flood":
        while job.poll() is None and time.monotonic() < deadline:
            job.send_signal(signal.SIGUSR1)
            time.sleep(0.001)
    else:
        name, _, program = act.partition("@")
        target = running(program, descendants(job.pid))[-1] if program else job.pid
        for index, each in enumerate(name.split(",")):
            time.sleep(0.5 if index else 0)
            os.kill(target, signal.Signals["SIG" + each])
    assert job.wait(PATIENCE) == 1, f"the exit status is {job.returncode}"
finally:
    if job.poll() is None:
        for pid in [*descendants(job.pid), job.pid]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

steps = [json.loads(line)["step"] for line in metrics.read_text().splitlines()]
assert steps == list(range(1, len(steps) + 1)), "a step is missing, or was taken twice"
print("stopped after step", steps[-1])
