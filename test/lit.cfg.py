"""The lit tests. Without a CUDA toolkit, those that say `REQUIRES: cuda` are skipped."""

import os
from pathlib import Path

import lit.formats

config = globals()["config"]
source, build = Path(config.kerf_source), Path(config.kerf_build)

config.name = "kerf"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs", "Models", "Unit"]
config.test_source_root = str(source / "test")
config.test_exec_root = str(build / "test")

folders = [build / "bin", config.llvm_bin, config.cuda_bin, os.environ["PATH"]]
config.environment["PATH"] = os.pathsep.join(str(folder) for folder in folders if folder)
config.environment["KERF_CACHE_DIR"] = str(build / "test" / "cache")
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
config.environment["PYTHONPATH"] = str(source / "test" / "Inputs")

# lit's own %s would match the start of "%source", so these come first.
config.substitutions[:0] = [
    ("%models", str(source / "test" / "Models")),
    ("%examples", str(source / "python-free-examples")),
    ("%matches", f"{config.python} {source / 'test/Inputs/matches.py'}"),
    ("%expect", f"{config.python} {source / 'test/Inputs/expect.py'}"),
    ("%evaluate", f"{config.python} {source / 'test/Inputs/evaluate.py'}"),
    ("%tensors", f"{config.python} {source / 'test/Inputs/tensors.py'}"),
    ("%exits", f"{config.python} {source / 'test/Inputs/exits.py'}"),
    ("%interrupt", f"{config.python} {source / 'test/Inputs/interrupt.py'}"),
    ("%source", str(source)),
    ("%build", str(build)),
    ("%inputs", str(source / "test" / "Inputs")),
    ("%python", config.python),
]
if config.cuda_bin:
    config.available_features.add("cuda")
if config.has_cudnn:
    config.available_features.add("cudnn")
if config.mpirun:
    config.available_features.add("mpi")
    # Shared memory and loopback only, and more ranks than cores.
    options = "--allow-run-as-root --oversubscribe --mca btl self,vader --mca pml ob1"
    options += " --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1"
    config.substitutions.insert(0, ("%mpirun", f"{config.mpirun} {options}"))
