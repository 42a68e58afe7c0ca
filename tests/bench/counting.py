"""What the counting tools cost, on one thread and on two."""

import os
import shutil
import sys
from pathlib import Path

from measure import HERE, Command, compare, heading, row, run
from running import Workload, wrapper

ROUNDS = 7
STORES = HERE.parents[1] / "examples/stores.c"
# Without the last, it counts nothing in the PNG codec, which is a system header.
SOURCE_COVERAGE = ["-fprofile-instr-generate", "-fcoverage-mapping", "-mllvm=-system-headers-coverage"]
COMMON = ["-fopenmp", "-gline-tables-only"]


def build(workload: Workload) -> dict[str, Command]:
    compilers: dict[str, Command] = {
        "omp": ["clang"],
        "llvm-cov": ["clang", *SOURCE_COVERAGE],
        "stores": wrapper("--runtime", STORES),
        **{tool: wrapper("--tool", tool) for tool in ("memory", "flops", "coverage")},
    }
    linked = {name: ["-fopenmp", *(SOURCE_COVERAGE if name == "llvm-cov" else [])] for name in compilers}
    return workload.build_all({name: ([*compilers[name], *COMMON], linked[name]) for name in compilers})


def compare_on_threads(name: str, programs: dict[str, Command], threads: int) -> None:
    os.environ["OMP_NUM_THREADS"] = str(threads)
    samples = compare(programs, ROUNDS)
    for variant, sample in samples.items():
        if sorted(sample.output.splitlines()) != sorted(samples["omp"].output.splitlines()):
            sys.exit(f"{variant} changed the output of {name}:\n{sample.output}")
    work = f"{name}, {threads} thread{'s' if threads > 1 else ''}"
    for tool in ("memory", "flops", "stores"):
        row(f"{work}: `{tool}`", samples[tool].seconds, samples["omp"].seconds, 1.2 if threads == 1 else 1.25)
    row(f"{work}: `coverage`", samples["coverage"].seconds, samples["llvm-cov"].seconds, 1.15)


def code_kibibytes(program: str | Path) -> list[float]:
    sections = (line.split() for line in run(["llvm-size", "-A", program]).output.splitlines())
    return [sum(int(words[1]) for words in sections if words and words[0].startswith(".text")) / 1024]


def compare_short_runs(programs: dict[str, Command]) -> None:
    def many(variant: str, *settings: str) -> Command:
        return ["env", *settings, "sh", "-c", 'for run in $(seq 200); do "$0" 10; done', programs[variant][0]]

    shutil.rmtree("merged", ignore_errors=True)
    os.environ["OMP_NUM_THREADS"] = "1"
    commands = {
        "ours": many("coverage", "INSTRUMENTOR_MERGE=1", "INSTRUMENTOR_OUTPUT_PATH=merged/ours"),
        "peer": many("llvm-cov", "LLVM_PROFILE_FILE=merged/peer/%m.profraw"),
    }
    ours, peer = compare(commands, 5).values()
    row("SQLite, 200 short runs merged: `coverage`", ours.seconds, peer.seconds, 1.2)
    (own_file,), (peer_file,) = (Path("merged", name).iterdir() for name in commands)
    row("the one file that they leave", [own_file.stat().st_size / 1024], [peer_file.stat().st_size / 1024], None, "KiB")


def children(sqlite: Path) -> None:
    heading("Coverage of many children")
    compiler = [*wrapper("--tool", "coverage"), *COMMON]
    program = Workload("forks", [HERE / "forks.c", sqlite], "1000").build("coverage", compiler, "-fopenmp")
    shutil.rmtree("children", ignore_errors=True)
    run(["env", "INSTRUMENTOR_LOG_LEVEL=warn", "INSTRUMENTOR_OUTPUT_PATH=children", *program])
    sizes = [file.stat().st_size / 1024 for file in Path("children").iterdir()]
    row("SQLite and 1,000 forked children: all results, against the parent's", [sum(sizes)], [max(sizes)], 3, "KiB")


def counting(sqlite: Path) -> None:
    heading("Counting")
    saved = dict(os.environ)
    os.environ.update(INSTRUMENTOR_USE_PID="0", INSTRUMENTOR_LOG_LEVEL="warn")
    workloads = [
        Workload("SQLite", [HERE / "parallel_queries.c", sqlite], "300000"),
        Workload("PNG", [HERE / "parallel_png.c"], "200"),
        Workload("kernel", [HERE / "parallel_kernel.c"], "10000"),
    ]
    built = {workload.name: build(workload) for workload in workloads}
    for name, programs in built.items():
        for threads in (1, 2):
            compare_on_threads(name, programs, threads)
    compare_short_runs(built["SQLite"])
    sizes = (code_kibibytes(built["SQLite"][variant][0]) for variant in ("memory", "omp"))
    row("SQLite's machine code: `memory`", next(sizes), next(sizes), 1.5, "KiB")
    os.environ.clear()
    os.environ.update(saved)
