"""What counting costs in a shared library."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from counting import COMMON, ROUNDS, SOURCE_COVERAGE
from measure import HERE, Command, compare, heading, make, row, run
from running import INSTRUMENTOR, wrapper

ROWS = "300000"


def build(variant: str, compiler: Command, sqlite: Path) -> dict[str, Command]:
    """The same library, linked to the program and opened by it."""
    inputs = [sqlite, *([INSTRUMENTOR] if compiler[0] == "instrumentor" else [])]
    library = make(f"./sqlite-{variant}.so", [*compiler, *COMMON, "-O2", "-w", "-fPIC", "-shared", sqlite], *inputs)
    workload: Command = ["clang", "-O2", "-fopenmp", HERE / "parallel_queries.c", library]
    run([*workload, "-o", f"linked-{variant}"])
    run([*workload, "-fPIC", "-shared", "-o", f"opened-{variant}.so"])
    return {"linked": [f"./linked-{variant}", ROWS], "by `dlopen`": ["./opener", f"./opened-{variant}.so", ROWS]}


def libraries(sqlite: Path) -> None:
    heading("SQLite as a shared library")
    saved = dict(os.environ)
    os.environ.update(INSTRUMENTOR_USE_PID="0", INSTRUMENTOR_LOG_LEVEL="warn")
    compilers: dict[str, Command] = {
        "plain": ["clang"],
        "llvm-cov": ["clang", *SOURCE_COVERAGE],
        **{tool: wrapper("--tool", tool) for tool in ("memory", "coverage")},
    }
    run(["clang", HERE / "opener.c", "-o", "opener"])
    with ThreadPoolExecutor(2) as pool:
        built = dict(zip(compilers, pool.map(lambda name: build(name, compilers[name], sqlite), compilers)))
    for way in built["plain"]:
        for threads in (1, 2):
            os.environ["OMP_NUM_THREADS"] = str(threads)
            samples = compare({name: built[name][way] for name in built}, ROUNDS)
            if len({tuple(sorted(each.output.splitlines())) for each in samples.values()}) > 1:
                sys.exit("a tool changed the output of SQLite")
            work = f"{way}, {threads} thread{'s' if threads > 1 else ''}"
            row(f"{work}: `memory`", samples["memory"].seconds, samples["plain"].seconds, 1.35)
            row(f"{work}: `coverage`", samples["coverage"].seconds, samples["llvm-cov"].seconds, 1.25)
    os.environ.clear()
    os.environ.update(saved)
