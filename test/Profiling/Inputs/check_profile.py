"""check_profile.py FOLDER REPORT STEPS RANKS

The profiles in FOLDER must hold just these steps of these ranks (both like 3,4,5), and agree with
the plan in REPORT.
"""

import json
import math
import sys
from collections import Counter, defaultdict
from pathlib import Path

folder, report = Path(sys.argv[1]), json.loads(Path(sys.argv[2]).read_text())
steps, ranks = ([int(word) for word in words.split(",")] for words in sys.argv[3:5])


def plan_of(rank):
    if "pipeline" not in report:
        return report
    names = list(report["mesh"])
    stride = math.prod(report["mesh"][name] for name in names[names.index("pp") + 1 :])
    return report["pipeline"]["ranks"][rank // stride % report["mesh"]["pp"]]


def read(name):
    trace = json.loads((folder / name).read_text())
    assert trace["otherData"]["is_whole"] and trace["otherData"]["ranks"] == ranks
    events = trace["traceEvents"]
    assert {event["pid"] for event in events} == set(ranks)
    seen = [(event["pid"], event["args"]["step"]) for event in events if event.get("cat") == "step"]
    assert seen == [(rank, step) for rank in ranks for step in steps], seen
    return events


def check_tracks(events):
    """Perfetto drops a slice that overlaps another of its track without lying inside it."""
    named = {(event["pid"], event["tid"]) for event in events if event["name"] == "thread_name"}
    tracks = defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            start = round(event["ts"] * 1000)
            tracks[event["pid"], event["tid"]].append((start, start + round(event["dur"] * 1000)))
    assert set(tracks) <= named
    for spans in tracks.values():
        ordered = sorted(set(spans))
        assert all(a[0] <= a[1] <= b[0] for a, b in zip(ordered, ordered[1:], strict=False))


def key_of(kind, source):
    return (kind, "") if kind == "send" else (kind, source)


def check_kernels(events):
    assert {event["args"]["step"] for event in events if event["ph"] == "X"} == set(steps)
    for rank in ranks:
        plan, planned = plan_of(rank), Counter()
        for row in plan["collectives"]:
            planned[key_of(row["kind"], row["source"])] += row["count"]
        for step in steps:
            own = [
                e
                for e in events
                if e["ph"] == "X" and (e["pid"], e["args"]["step"]) == (rank, step)
            ]
            sent = [e for e in own if e["cat"] == "collective" and e["args"]["kind"] != "receive"]
            assert all(e["name"] == f"{e['args']['kind']} {e['args']['module']}" for e in sent)
            assert Counter(key_of(e["args"]["kind"], e["args"]["module"]) for e in sent) == planned
            assert math.isclose(
                sum(e["args"]["bytes_sent"] for e in sent), plan["bytes_sent_per_rank"]
            )
            kernels = [e["args"] for e in own if e["cat"] == "kernel"]
            assert sum(kernel["flops"] for kernel in kernels) == plan["matmul_flops_per_rank"]
            estimate = sum(
                plan["estimated_seconds"][k] for k in ("matmuls", "attention", "other_kernels")
            )
            assert math.isclose(sum(kernel["estimated_seconds"] for kernel in kernels), estimate)

    summary = json.loads((folder / "summary.json").read_text())
    assert [row["rank"] for row in summary["ranks"]] == ranks
    for row in summary["ranks"]:
        assert row["steps"] == len(steps) and 0 <= row["exposed_seconds"] <= row["seconds"]
        assert (row["exposed_seconds"] > 0) == bool(report["collectives"])
        assert math.isclose(row["estimated_seconds"], report["estimated_step_seconds"])


def check_memory(events):
    opened = Counter()
    for event in events:
        if event["ph"] in "be":
            opened[event["id2"]["local"]] += 1 if event["ph"] == "b" else -1
    assert opened and not any(opened.values())
    for rank in ranks:
        plan = plan_of(rank)
        levels = [e["args"] for e in events if e["ph"] == "C" and e["pid"] == rank]
        assert all(level["parameters"] >= plan["parameter_bytes_per_rank"] for level in levels)
        # The plan rounds each buffer up, and holds a pipeline's for whole tasks.
        planned = plan["peak_bytes_per_rank"] - plan["memory"]["gaps"]
        assert 0.6 * planned < max(sum(level.values()) for level in levels) <= planned


kernels, memory = read("trace.json"), read("memory.json")
check_tracks(kernels)
check_kernels(kernels)
check_memory(memory)
assert not list(folder.glob("*.rank-*"))
