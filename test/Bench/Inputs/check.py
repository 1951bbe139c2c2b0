"""check.py RESULTS.json checks the benchmark's counts, and its parts against known answers."""

import json
import sys
from pathlib import Path

from cuda_counts import count_launches, least_bytes, weigh_accesses
from gpu_step import read_times
from nvcc import read_kernels
from tables import Row, Unmeasured

groups = json.loads(Path(sys.argv[1]).read_text())["groups"]
rows = {row["work"]: row for row in groups["cuda"]["rows"]}
for model in ("gpt2-124m", "llama-1b"):
    layer, step = (rows[f"{model}: launches in a {each}"]["ours"] for each in ("layer", "step"))
    # A layer has at least four products, each with two gradients. A shrunk model has four layers.
    assert 12 <= layer <= step / 4, (layer, step)
    assert rows[f"{model}: bytes through memory"]["ratio"] >= 1
assert all(row["ratio"] is None and "not_measured" in row["ours"] for row in groups["gpu"]["rows"])

absent = Unmeasured("why")
assert Row("", "s", 1, "peer", 4, max_ratio=0.25).verdict == "met"
assert Row("", "s", 1, "peer", 3, max_ratio=0.25).verdict == "**missed**"
assert Row("", "s", 1, "peer", absent, max_ratio=2).verdict == "not measured"
assert Row("", "s", 1, "peer", absent, max_ours=2).verdict == "met"
assert Row("", "B", 4, max_ours=0).verdict == "**missed**"
assert Row("", "B", absent, max_ours=0).verdict == "not measured"

batch = [{"launch": {}}, {"launch": {"alongside": True}}, {"launch": {"alongside": True}}]
assert count_launches({"step": [*batch, {"matmul": {}}, {"launch": {}}]}) == 3

# For one token, the five matrices of 1x3, 1x1, 1x4, 4x1 and 1x2 touch 7, 3, 9, 9 and 5 elements,
# and attention 4. Each is touched three times, in two bytes.
tiny = {"model_type": "gpt2", "n_embd": 1, "n_layer": 1, "vocab_size": 2}
assert least_bytes(tiny, tokens=1, parameters=10) == 37 * 3 * 2 + 10 * 24

PTXAS = """
ptxas info    : Compiling entry function '_Z6k0_addPf' for 'sm_90'
    8 bytes stack frame, 4 bytes spill stores, 12 bytes spill loads
ptxas info    : Used 32 registers, used 0 barriers
"""
PTX = """
.visible .entry _Z6k0_addPf(.param .u64 p)
    ld.param.u64 %rd1, [p];
    cvta.to.global.u64 %rd2, %rd1;
    ld.global.nc.f32 %f1, [%rd2];
    add.s64 %rd3, %rd2, %rd9;
    ld.global.nc.v4.u32 {%r1, %r2, %r3, %r4}, [%rd3+16];
    ld.global.v2.u32 {%r5, %r6}, [%rd3];
    ld.shared.v4.f32 {%f2, %f3, %f4, %f5}, [%r7];
    st.v2.u32 [%rd3], {%r1, %r2};
"""
(kernel,) = read_kernels(PTXAS, PTX)
assert kernel[1:] == (32, 4, {128: 1, 64: 2}), kernel
program = {"kernels": ["add"], "step": [{"launch": {"kernel": 0}, "notes": {"bytes": 8}}]}
assert weigh_accesses("", program, [kernel]).rows[0].ours == 50

times, _ = read_times("m\tkerf\t2.50\ton a GPU\nm\teager\t-\twhy\n")
assert times == {("m", "kerf"): 2.5, ("m", "eager"): absent}
