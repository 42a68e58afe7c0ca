"""What heap costs, in time and in memory."""

import os
from pathlib import Path

from measure import HERE, Command, Figures, added, compare, heading, peak_mebibytes, row, run
from running import Workload, time_programs
from timing import COMMON, ROUNDS, SLOW_ROUNDS, build, sqlite_programs

ALLOCATIONS = 10_000_000
IDLE_TOOL = """#include <instrumentor/tool.h>
INSTRUMENTOR_TOOL(idle, nothing);
INSTRUMENTOR_ON_ALLOCATE {}
"""


def linked_by_wrapper(programs: dict[str, Command], *objects: str) -> dict[str, Command]:
    """As users link, so that the tool starts before the libraries."""
    run(["instrumentor", "c++", "--tool", "heap", *COMMON, *objects, "-o", programs["heap"][-2]])
    return {**programs, "heaptrack": ["heaptrack", "-o", "heaptrack.data", *programs["native"]]}


def keeping(program: Command, count: int, size: int) -> Command:
    return [*program[:-1], str(count), str(size)]


def bytes_for_each_block(programs: dict[str, Command], count: int, size: int) -> Figures:
    ours, native = (peak_mebibytes(keeping(programs[name], count, size)) for name in ("heap", "native"))
    return [extra * (1 << 20) / count for extra in added(ours, native)]


def heap(sqlite: Path) -> None:
    heading("heap")
    orders = build(Workload("C++", [HERE / "allocations.cpp"], str(ALLOCATIONS)), "heap")
    built = {
        "SQLite": (linked_by_wrapper(sqlite_programs(sqlite, "heap"), "parallel_queries-heap.o", "sqlite3-heap.o"), ROUNDS),
        "C++": (linked_by_wrapper(orders, "allocations-heap.o"), SLOW_ROUNDS),
    }
    os.environ["OMP_WAIT_POLICY"] = "passive"
    for name, (programs, rounds) in built.items():
        for threads in (1, 2):
            os.environ["OMP_NUM_THREADS"] = str(threads)
            times = time_programs(programs, list(programs), rounds)
            ours, peer = (added(times[each], times["native"]) for each in ("heap", "heaptrack"))
            row(f"{name}, {threads} thread{'s' * (threads > 1)}: time added, against heaptrack", ours, peer, 0.3)
    os.environ["OMP_NUM_THREADS"] = "1"
    Path("idle.c").write_text(IDLE_TOOL)
    run(["instrumentor", "c++", "--runtime", "idle.c", "-O2", *COMMON, str(HERE / "allocations.cpp"), "-o", "idle"])
    programs = {**built["C++"][0], "idle": [*orders["heap"][:-2], "./idle", str(ALLOCATIONS)]}
    times = time_programs(programs, ["native", "idle", "heaptrack"], SLOW_ROUNDS)
    ours, peer = (added(times[each], times["native"]) for each in ("idle", "heaptrack"))
    row("C++, 1 thread: a tool that is told of each block, and does nothing", ours, peer, None)
    for count, size in ((ALLOCATIONS // 10, 24), (ALLOCATIONS, 24), (ALLOCATIONS // 20, 4000)):
        figures = bytes_for_each_block(orders, count, size)
        row(f"{count:,} live blocks of {size} bytes: memory for each", figures, [32] * len(figures), 1, "B")
    many, few = compare({str(count): keeping(orders["heap"], count, 24) for count in (ALLOCATIONS, ALLOCATIONS // 10)}, SLOW_ROUNDS).values()
    row("ten million live blocks, against one million", many.seconds, few.seconds, 12)
