"""How much slower instrumented programs run."""

import math
import re
import shutil
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from measure import HERE, Command, Figures, Series, added, compare, heading, make, million_instructions, row, run

ROUNDS = 31
INSTRUMENTOR = Path(shutil.which("instrumentor") or "instrumentor")
SANITIZER_COVERAGE = ["-fsanitize-coverage=func,trace-loads,trace-stores", "-fno-sanitize-link-runtime"]
FUNCTION_HOOKS = "-finstrument-functions-after-inlining"


@dataclass
class Workload:
    name: str
    sources: list[Path]
    argument: str

    def build(self, variant: str, compiler: Command, *linked: str) -> Command:
        inputs = [*self.sources, *(word for word in compiler if isinstance(word, Path))]
        if compiler[0] == "instrumentor":
            inputs += [INSTRUMENTOR, *INSTRUMENTOR.parent.glob("rt/*-host.*")]
        objects = [
            make(f"{source.stem}-{variant}.o", [*compiler, "-O2", "-w", "-c", source], *inputs)
            for source in self.sources
        ]
        program = f"./{self.sources[0].stem}-{variant}"
        run(["clang++" if self.sources[0].suffix == ".cpp" else "clang", *objects, *linked, "-lm", "-o", program])
        return [program, self.argument]

    def build_all(self, variants: dict[str, tuple[Command, list[str]]]) -> dict[str, Command]:
        with ThreadPoolExecutor(2) as pool:
            built = pool.map(lambda name: self.build(name, variants[name][0], *variants[name][1]), variants)
        return dict(zip(variants, built))


def sqlite_workload(sqlite: Path) -> Workload:
    return Workload("SQLite", [HERE / "queries.c", sqlite], "100000")


def wrapper(*options: str | Path) -> Command:
    return ["instrumentor", "cc", *options]


def check_agreement(work: str, native: Series, ours: Series, peer: Series) -> None:
    # SQLite makes a few accesses more or fewer, depending on where its memory lies.
    counts = [" ".join(re.findall(r"events: (.*)", each.output)).split() for each in (ours, peer)]
    agree = all(math.isclose(int(left), int(right), rel_tol=1e-6) for left, right in zip(*counts, strict=True))
    if not counts[0] or not agree or native.output not in ours.output:
        sys.exit(f"{work}: the outputs disagree:\n{native.output}\n{ours.output}\n{peer.output}")


def compare_hooks(name: str, programs: dict[str, Command]) -> None:
    samples = compare(programs, ROUNDS)
    check_agreement(name, samples["native"], samples["accesses"], samples["sancov"])
    check_agreement(name, samples["native"], samples["calls"], samples["cyg"])
    row(f"{name}, access counters", samples["accesses"].seconds, samples["sancov"].seconds, 0.4)
    kinds = ("native", "calls", "cyg", "empty")
    times = [samples[kind].seconds for kind in kinds]
    counts = [million_instructions(programs[kind]) for kind in kinds]
    for unit, what, (native, calls, cyg, empty) in (("s", "time", times), ("M", "instructions", counts)):
        row(f"{name}, call counters, {what} added", added(calls, native), added(cyg, native), 0.5, unit)
        row(f"{name}, empty hooks, {what}", empty, native, 1.03, unit)


def hooks(sqlite: Path) -> None:
    heading("Running with inlined hooks")
    callbacks = make("callbacks.o", ["clang", "-O2", "-c", HERE / "callbacks.c"], HERE / "callbacks.c")
    config = run(["instrumentor", "default-config", "--only", "load,store,function"]).output
    if not Path("empty.json").exists() or Path("empty.json").read_text() != config:
        Path("empty.json").write_text(config)
    make("empty.c", ["instrumentor", "gen-stubs", "--empty", "-c", "empty.json"], INSTRUMENTOR)
    variants: dict[str, tuple[Command, list[str]]] = {
        "native": (["clang"], []),
        "accesses": (wrapper("--runtime", HERE / "count_accesses.c"), []),
        "sancov": (["clang", *SANITIZER_COVERAGE], [callbacks]),
        "calls": (wrapper("--runtime", HERE / "count_calls.c"), []),
        "cyg": (["clang", FUNCTION_HOOKS], [callbacks]),
        "empty": (wrapper("--config", Path("empty.json"), "--runtime", Path("empty.c")), []),
    }
    for workload in (
        sqlite_workload(sqlite),
        Workload("PNG decode", [HERE.parents[1] / "examples/png_round_trip.c"], "400"),
        Workload("numeric kernel", [HERE / "kernel.c"], "300"),
    ):
        compare_hooks(workload.name, workload.build_all(variants))


def time_programs(commands: dict[str, Command], names: list[str], rounds: int) -> dict[str, Figures]:
    samples = compare({name: commands[name] for name in names}, rounds)
    for name, sample in samples.items():
        # Threads print in any order.
        if Counter(samples["native"].output.splitlines()) - Counter(sample.output.splitlines()):
            sys.exit(f"{name} changed the program's output:\n{sample.output}")
    return {name: sample.seconds for name, sample in samples.items()}
