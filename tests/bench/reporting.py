"""How `instrumentor report` copes with long traces and many results."""

import json
import shutil
from pathlib import Path

from measure import HERE, Command, compare, heading, peak_mebibytes, row, run
from timing import sqlite_programs

# The kernel calls a function for each row of each sweep.
CALLS_IN_ROUND = 62 * 500


def results(count: int, model: Path) -> Command:
    """Their pids differ only in their high bits, which a weak hash would drop."""
    folder = Path(f"many-{count}")
    folder.mkdir(exist_ok=True)
    result = json.loads(model.read_text())
    for number in range(count):
        (folder / f"instrumentor-{number}.json").write_text(json.dumps({**result, "pid": (number + 1) << 12, "rank": number}))
    return ["instrumentor", "report", folder]


def reports(sqlite: Path) -> None:
    heading("Reports")
    shutil.rmtree("results", ignore_errors=True)
    run(["instrumentor", "cc", "--tool", "trace", "-O2", HERE / "kernel.c", "-o", "traced"])
    settings = ["env", "INSTRUMENTOR_OUTPUT_PATH=results", "INSTRUMENTOR_USE_PID=0"]
    run([*settings, "INSTRUMENTOR_FILL_POLICY=stream", "./traced", str(10**7 // CALLS_IN_ROUND + 1)])
    for name in ("text", "perfetto"):
        peak = peak_mebibytes(["instrumentor", "report", "results", "--format", name, "-o", "/dev/null"], 1)
        row(f"10 million traced calls as `{name}`: peak memory, against 200 MB", peak, [200e6 / 2**20], 1, "MiB")
    run(["instrumentor", "cc", "--tool", "profile", "-g", "-w", HERE.parents[1] / "examples/png_round_trip.c", "-lm", "-o", "profiled"])
    run([*settings, "./profiled", "1"])
    many, few = compare({str(n): results(n, Path("results/instrumentor-profile.json")) for n in (1000, 100)}, 5).values()
    row("1,000 results, against 100", many.seconds, few.seconds, 12)
    for tool, program in sqlite_programs(sqlite, "time", "sample").items():
        if tool != "native":
            run(["env", "INSTRUMENTOR_USE_PID=0", "OMP_NUM_THREADS=1", *program])
            ranks = results(1000, Path(f"results/instrumentor-{tool}.json"))
            peak = peak_mebibytes([*ranks, "--by", "rank", "-o", "/dev/null"], 1)
            row(f"1,000 ranks of SQLite under `{tool}`, `--by rank`: peak memory, against 300 MB", peak, [300e6 / 2**20], 1, "MiB")
