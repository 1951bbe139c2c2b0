"""Runs a module with `mpi` ops as one process for each rank, under the command in $MPIRUN.

LLVM's own tools lower all of it. The host only gives the arguments and takes the results.
"""

import ctypes
import ctypes.util
import json
import math
import os
import pickle
import re
import shlex
import subprocess
import sys
from pathlib import Path

import stock


class Program(stock.Program):
    def __init__(self, text, scratch):
        assert "shard." not in text
        super().__init__(text, scratch)
        self.ranks = math.prod(json.loads(re.search(r"model.grid = (\[.*?\])", text)[1]))

    def run(self, given):
        self.given, self.shards = given, []
        state = self.path.with_suffix(".pickle")
        state.write_bytes(pickle.dumps(self))
        launch = [*shlex.split(os.environ["MPIRUN"]), "-np", str(self.ranks)]
        subprocess.run([*launch, sys.executable, "-B", __file__, state], check=True)
        for rank in range(self.ranks):
            self.shards += pickle.loads(state.with_suffix(f".{rank}").read_bytes())
        return self.assemble()


def run_rank(state):
    program, rank = pickle.loads(state.read_bytes()), int(os.environ["OMPI_COMM_WORLD_RANK"])
    mpi = ctypes.CDLL(ctypes.util.find_library("mpi"), ctypes.RTLD_GLOBAL)

    def answer(call, source, target):
        program.host(rank, program.calls[call], source, target)
        return rank

    mpi.MPI_Init(None, None)
    program.load(answer).main()
    mpi.MPI_Finalize()
    state.with_suffix(f".{rank}").write_bytes(pickle.dumps(program.shards))


if __name__ == "__main__":
    run_rank(Path(sys.argv[1]))
