"""What the tools that follow calls cost, and how true their times are."""

import json
import os
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from measure import HERE, Command, added, heading, row, run, share_row
from running import FUNCTION_HOOKS, Workload, time_programs, wrapper

ROUNDS, SLOW_ROUNDS = 7, 3
# The two profilers pick different ones of a library function's aliases, so those count as one.
LIBRARIES = "(libraries)"
COMMON = ["-fopenmp", "-gline-tables-only"]


def build(workload: Workload, *tools: str, **others: Command) -> dict[str, Command]:
    compilers: dict[str, Command] = {"omp": ["clang"], **others, **{tool: wrapper("--tool", tool) for tool in tools}}
    built = workload.build_all({name: ([*words, *COMMON], ["-fopenmp"]) for name, words in compilers.items()})
    quiet = ["env", "INSTRUMENTOR_LOG_LEVEL=error", "INSTRUMENTOR_OUTPUT_PATH=results"]
    return {"native": built.pop("omp"), **{name: [*quiet, *program] for name, program in built.items()}}


def functions_of(program: Command, runs: int = 1) -> list[dict[str, int | str]]:
    shutil.rmtree("results", ignore_errors=True)
    for _ in range(runs):
        run(program)
    run(["instrumentor", "report", "results", "--no-inlines", "--all-files", "--format", "json", "-o", "report.json"])
    return list(json.loads(Path("report.json").read_text())["functions"])


def own_times(program: Command, runs: int) -> Counter[str]:
    times: Counter[str] = Counter()
    for function in functions_of(program, runs):
        is_own = function.get("category", "overhead") == "overhead"
        times[str(function["function"]) if is_own else LIBRARIES] += int(function["self_ns"])
    return times


def perf_times(program: Command) -> Counter[str]:
    run(["perf", "record", "-q", "-e", "cpu-clock:u", "-F", "4000", "-o", "perf.data", *program])
    lines = run(["perf", "script", "-i", "perf.data", "-F", "ip,sym,dso", "--no-demangle"]).output
    samples = re.findall(r"^ *[0-9a-f]+ (\S+) \((.*)\)", lines, re.M)
    symbols = Counter(symbol if Path(file).name == Path(program[0]).name else LIBRARIES for symbol, file in samples)
    times: Counter[str] = Counter()
    for name, count in zip(run(["llvm-cxxfilt", *symbols]).output.splitlines(), symbols.values()):
        times[name] += count
    return times


def agreement(one: Counter[str], other: Counter[str]) -> float:
    """The sum, over the functions, of the smaller of their two shares of self time."""
    return sum(min(one[name] / one.total(), other[name] / other.total()) for name in one)


def compare_times(work: str, programs: dict[str, Command]) -> None:
    times = time_programs(programs, ["native", "sample"], ROUNDS)
    row(f"{work}: `sample`, against native", times["sample"], times["native"], 1.3)
    truth = perf_times(programs["native"])
    itself = agreement(truth, perf_times(programs["native"]))
    # Four runs of `sample` have as many samples as one of perf.
    for tool, runs, target in (("sample", 4, 0.85), ("profile", 1, 0.7)):
        ours = agreement(truth, own_times(programs[tool], runs))
        share_row(f"{work}: agreement of `{tool}` with perf", ours, itself, target)


def bytes_in(folder: str) -> int:
    return sum(file.stat().st_blocks * 512 for file in Path(folder).iterdir())


def compare_traces(work: str, programs: dict[str, Command]) -> None:
    commands: dict[str, Command] = {
        **programs,
        "uftrace": ["uftrace", "record", "--no-libcall", "--no-event", *programs["hookable"][3:]],
        "stream": ["sh", "-c", 'rm -rf results; INSTRUMENTOR_FILL_POLICY=stream "$@"', "sh", *programs["trace"]],
    }
    calls = sum(int(function["calls"]) for function in functions_of(programs["profile"]))
    times = time_programs(commands, ["native", "profile", "uftrace", "stream"], SLOW_ROUNDS)
    extra = {name: added(seconds, times["native"]) for name, seconds in times.items()}
    row(f"{work}: time added by `profile`, against `uftrace record`", extra["profile"], extra["uftrace"], 0.5)
    row(f"{work}: by a streamed `trace`", extra["stream"], extra["uftrace"], 0.5)
    row(f"{work}: its bytes for each call", [bytes_in("results") / calls], [bytes_in("uftrace.data") / calls], 1, "B")


def sqlite_programs(sqlite: Path, *tools: str, **others: Command) -> dict[str, Command]:
    return build(Workload("SQLite", [HERE / "parallel_queries.c", sqlite], "100000"), *tools, **others)


def sampling(sqlite: Path) -> None:
    heading("time")
    built = {
        "SQLite": sqlite_programs(sqlite, "time"),
        "PNG": build(Workload("PNG", [HERE / "parallel_png.c"], "200"), "time"),
        "C++ containers": build(Workload("C++", [HERE / "containers.cpp"], "25"), "time"),
    }
    os.environ["OMP_WAIT_POLICY"] = "passive"
    for name, programs in built.items():
        for threads in (1, 2):
            os.environ["OMP_NUM_THREADS"] = str(threads)
            work = f"{name}, {threads} thread{'s' * (threads > 1)}"
            times = time_programs(programs, ["native", "time"], 3 * ROUNDS)
            row(f"{work}: against native", times["time"], times["native"], 1.12)
            truth = perf_times(programs["native"])
            itself = agreement(truth, perf_times(programs["native"]))
            share_row(f"{work}: agreement with perf", agreement(truth, own_times(programs["time"], 4)), itself, itself - 0.05)


def preloading(sqlite: Path) -> None:
    """The program gets the library that `run` gives it, so that the report is not timed."""
    heading("With no rebuild")
    native = sqlite_programs(sqlite)["native"]
    library = run(["instrumentor", "run", "--tool", "time", "--results", tempfile.mkdtemp(dir="."), "-o", "/dev/null", "printenv", "LD_PRELOAD"])
    settings = [f"LD_PRELOAD={library.output.strip()}", "INSTRUMENTOR_LOG_LEVEL=error", "INSTRUMENTOR_OUTPUT_PATH=results"]
    programs: dict[str, Command] = {"native": ["env", *native], "time": ["env", *settings, *native]}
    os.environ["OMP_WAIT_POLICY"] = "passive"
    for threads in (1, 2):
        os.environ["OMP_NUM_THREADS"] = str(threads)
        times = time_programs(programs, list(programs), 3 * ROUNDS)
        row(f"plain SQLite, {threads} thread{'s' * (threads > 1)}: `run --tool time`, against native", times["time"], times["native"], 1.1)


def tools(sqlite: Path) -> None:
    heading("Following calls")
    timers, hookable = ("sample", "profile", "trace"), ["clang", FUNCTION_HOOKS]
    built = {
        "SQLite": sqlite_programs(sqlite, *timers, hookable=hookable),
        "PNG": build(Workload("PNG", [HERE / "parallel_png.c"], "100"), *timers, hookable=hookable),
    }
    os.environ["OMP_WAIT_POLICY"] = "passive"
    for threads in (2, 1):
        os.environ["OMP_NUM_THREADS"] = str(threads)
        for name, programs in built.items():
            work = f"{name}, {threads} thread{'s' * (threads > 1)}"
            compare_times(work, programs)
            compare_traces(work, programs)
    dormant: dict[str, Command] = {**built["SQLite"], "dormant": ["env", "INSTRUMENTOR_ATTACH=1", *built["SQLite"]["profile"]]}
    times = time_programs(dormant, ["native", "dormant"], ROUNDS)
    row("SQLite: dormant `profile`, against native", times["dormant"], times["native"], 1.05)
