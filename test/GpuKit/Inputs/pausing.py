"""A process that may use the GPU stands still while another is timed, and then goes on."""

import os
import sys
from pathlib import Path

from runner.processes import Processes

processes, log = Processes(seconds=600, limit=600), Path(sys.argv[1])
other, timed = (processes.start(["head", "-n", 1], log) for _ in range(2))
with processes.pausing_gpu_users(but=timed):
    assert os.WIFSTOPPED(os.waitpid(other.child.pid, os.WUNTRACED)[1])
    other.tell("second")
    timed.tell("first")
    processes.wait(timed)
processes.wait(other)
assert log.read_text().split()[-2:] == ["first", "second"]
