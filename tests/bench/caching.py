"""The cache tool, against cachegrind."""

import os
import re
from pathlib import Path

from measure import HERE, Command, compare, heading, row, run, share_row
from running import Workload, sqlite_workload, wrapper

ROUNDS = 5
CACHEGRIND = ["valgrind", "--tool=cachegrind", "--cache-sim=yes", "--cachegrind-out-file=/dev/null"]
GEOMETRY = ["--D1=32768,8,64", "--LL=8388608,16,64"]


def cache(sqlite: Path) -> None:
    heading("cache")
    os.environ.update(INSTRUMENTOR_CACHE_FIRST_LEVEL="32K,8", INSTRUMENTOR_CACHE_LAST_LEVEL="8M,16", INSTRUMENTOR_USE_PID="0")
    variants: dict[str, tuple[Command, list[str]]] = {"cache": (wrapper("--tool", "cache"), []), "native": (["clang"], [])}
    workloads = [
        Workload("loops", [HERE.parent / "lit/programs/Inputs/three_loops.c"], "10"),
        Workload("PNG", [HERE.parents[1] / "examples/png_round_trip.c"], "20"),
        sqlite_workload(sqlite),
    ]
    for workload in workloads:
        programs = workload.build_all(variants)
        samples = compare({"ours": programs["cache"], "peer": [*CACHEGRIND, *GEOMETRY, *programs["native"]]}, ROUNDS)
        row(f"{workload.name}: time", samples["ours"].seconds, samples["peer"].seconds, 0.5)
        ours = int(re.findall(r"(\d+) misses", run(["instrumentor", "report", "instrumentor-cache.json"]).output)[0])
        peer = int(re.findall(r"D1 +misses: +([\d,]+)", samples["peer"].output)[0].replace(",", ""))
        row(f"{workload.name}: first-level misses", [ours / 1e6], [peer / 1e6], None, "M")
        share_row(f"{workload.name}: the fewer misses, as a share of the more", min(ours, peer) / max(ours, peer), 1, 0.97)
