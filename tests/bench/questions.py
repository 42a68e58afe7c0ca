"""What nan and loops cost, and how well causal predicts."""

import json
import os
import re
import shutil
import statistics
from pathlib import Path

from measure import HERE, compare, heading, row, run
from running import Workload, time_programs
from timing import ROUNDS, build, sqlite_programs

SPEED_UP = 50


def costs(sqlite: Path) -> None:
    heading("nan and loops")
    kernel = time_programs(build(Workload("kernel", [HERE / "kernel.c"], "200"), "nan"), ["native", "nan"], ROUNDS)
    row("the numeric kernel: `nan`, against native", kernel["nan"], kernel["native"], 2)
    os.environ["OMP_NUM_THREADS"] = "2"
    parallel = time_programs(build(Workload("parallel", [HERE / "parallel_kernel.c"], "10000"), "nan"), ["native", "nan"], ROUNDS)
    row("the OpenMP kernel on two threads: `nan`, against native", parallel["nan"], parallel["native"], 2)
    programs = sqlite_programs(sqlite, "loops")
    times = time_programs(programs, list(programs), ROUNDS)
    row("SQLite: `loops`, against native", times["loops"], times["native"], 1.3)


def own_prediction(pieces: str) -> float:
    shutil.rmtree("results", ignore_errors=True)
    settings = ["INSTRUMENTOR_OUTPUT_PATH=results", f"INSTRUMENTOR_CAUSAL_FIXED_SPEEDUP={SPEED_UP}"]
    run(["env", *settings, "./critical-causal", pieces, "100"])
    best = json.loads(run(["instrumentor", "report", "results", "--format", "json"]).output)["gains"][0]
    assert best["function"] == "on_the_path", best
    return float(best["curve"][-1]["gain"])


def coz_prediction(pieces: str) -> float:
    source = HERE / "critical.c"
    line = 1 + next(i for i, text in enumerate(source.read_text().splitlines()) if "// The critical line" in text)
    periods = []
    for speed_up in (0, SPEED_UP):
        Path("profile.coz").unlink(missing_ok=True)
        choice = ["--fixed-line", f"critical.c:{line + 1}", "--fixed-speedup", str(speed_up)]
        run(["coz", "run", *choice, "---", "./critical-coz", pieces, "100"])
        pairs = re.findall(r"duration=(\d+).*\n.*delta=(\d+)", Path("profile.coz").read_text())
        periods.append(sum(int(time) for time, _ in pairs) / sum(int(count) for _, count in pairs))
    return 100 * (1 - periods[1] / periods[0])


def causal(_: Path) -> None:
    print(f"\n## causal\n\n| Gain from {SPEED_UP}% off the critical function | Percent | Off by | Target |\n| --- | --- | --- | --- |")
    flags: list[str | Path] = ["-O2", "-gdwarf-4", "-I", HERE.parents[1] / "include", HERE / "critical.c", "-o"]
    run(["clang", *flags, "critical"])
    run(["clang", "-DWITH_COZ", *flags, "critical-coz"])
    run(["instrumentor", "cc", "--tool", "causal", *flags, "critical-causal"])
    before, after = compare({share: ["./critical", "100", share] for share in ("100", str(100 - SPEED_UP))}, 15).values()
    real = statistics.median(100 * (1 - new / old) for new, old in zip(after.seconds, before.seconds))
    print(f"| really making the change | {real:.1f} | | |")
    ours = own_prediction("1500")
    print(f"| `causal` | {ours:.1f} | {abs(ours - real):.1f} | 5{'' if abs(ours - real) <= 5 else ', missed'} |", flush=True)
    peer = coz_prediction("500")
    print(f"| Coz | {peer:.1f} | {abs(peer - real):.1f} | none |")
