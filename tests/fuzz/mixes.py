"""Builds a random program with random tools and flags, and compares it with two other builds: the
plain one, and one with a single tool of the mix."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from random import Random

import programs
from commands import Failure, run, terminating_program

ROOT = Path(__file__).resolve().parents[2]
FEATURES = [each for each in ("avx", "avx2", "avx512f") if each in Path("/proc/cpuinfo").read_text().split()]
HARDENING = [
    "-fstack-protector-strong",
    "-fcf-protection=full",
    "-D_FORTIFY_SOURCE=2",
    "-fstack-clash-protection",
    "-ftrivial-auto-var-init=pattern",
    "-fzero-call-used-regs=used",
    "-fno-plt -Wl,-z,relro,-z,now",
    "-fno-omit-frame-pointer",
    "-ffunction-sections -fdata-sections -Wl,--gc-sections",
]
# With no jumps, the deep run needs several times the stack that it gets.
DEEP, SHALLOW, STACK_BYTES = 100_000, 40, 512 << 10


@dataclass(frozen=True)
class Tool:
    option: str
    # Its name in reports, and the columns that are the same in every run.
    name: str = ""
    columns: str = ""
    is_early: bool = False
    table: str = "lines"


def example(name: str, tool: str = "", columns: str = "") -> Tool:
    return Tool(f"--runtime {ROOT}/examples/{name}.c", tool, columns)


TWICE = Tool(f"--runtime {ROOT}/tests/support/counted_twice.c")
TAINT, ADDRESSES = example("taint_tracker"), example("address_checker")
TOOLS = [
    Tool("--tool coverage", "coverage", "count", is_early=True),
    Tool("--tool loops", "loops", "entries trips least_trips most_trips nesting", is_early=True),
    Tool("--tool nan", "nan", "nans infinities", is_early=True),
    Tool("--tool memory", "memory", "reads writes bytes_read bytes_written"),
    Tool("--tool flops", "flops", "flops"),
    Tool("--tool heap", "heap", "allocations bytes"),
    Tool("--tool cache", "cache", "accesses"),
    Tool("--tool profile", "profile", "calls", table="functions"),
    Tool("--tool sample", "sample", "calls", table="functions"),
    Tool("--tool time", "time", "calls", table="functions"),
    Tool("--tool trace"),
    Tool("--tool causal"),
    TWICE,
    TAINT,
    ADDRESSES,
    example("stores", "stores", "writes bytes"),
    example("leak_finder", "leaks", "bytes blocks"),
    *map(example, ["false_sharing", "mock_time", "race_detector", "stack_high_water"]),
]


@dataclass
class Build:
    flags: str
    # "program", "static" or "library".
    form: str

    def make(self, folder: Path, compiler: str, name: str) -> None:
        command = f"{compiler} {self.flags} -g -w -ffp-contract=off -I/usr/include/csmith"
        if self.form == "library":
            run(folder, f"{command} -fPIC -shared library.c -lm -o {name}.so")
        rest = {"program": "library.c", "static": "library.c -static", "library": f"./{name}.so"}
        run(folder, f"{command} program.c {rest[self.form]} -lm -o {name}")


def choose_build(random: Random) -> Build:
    form = random.choice(["program", "program", "static", "library", "library"])
    flags = [
        random.choice(["-O0", "-O0", "-O1", "-O2", "-O2", "-O3", "-Os"]),
        random.choice(["", "", "-march=native", *(f"-m{each}" for each in FEATURES)]),
        random.choice(["", "", "", "-flto", "-flto=thin"]),
        random.choice(["", "-fPIC", "-fno-pie -no-pie"]) if form == "program" else "",
        f"-fuse-ld={random.choice(['bfd', 'gold', 'lld', 'mold'])}",
        *random.sample(HARDENING, random.choice([0, 1, 3])),
    ]
    return Build(" ".join(flags), form)


def write_program(folder: Path, random: Random, seed: int) -> None:
    library, main = programs.generate(random, FEATURES)
    if seed % 5 == 0:
        terminating_program(folder, seed, "-O0")
        library = "int unused;\n"
    else:
        (folder / "program.c").write_text(main)
    (folder / "library.c").write_text(library)


def launch(name: str, depth: int) -> str:
    return f"prlimit --stack={STACK_BYTES} ./{name} {depth}"


def run_plain(folder: Path, depth: int) -> tuple[int, str]:
    """The tail calls go that deep if the plain program can stand it."""
    try:
        return depth, run(folder, launch("plain", depth))
    except Failure:
        return SHALLOW, run(folder, launch("plain", SHALLOW))


def run_with(folder: Path, build: Build, options: str, name: str, depth: int) -> str:
    build.make(folder, f"instrumentor cc {options}", name)
    shutil.rmtree(folder / f"{name}.results", ignore_errors=True)
    return run(folder, f"env INSTRUMENTOR_OUTPUT_PATH={name}.results {launch(name, depth)}")


def table(folder: Path, name: str, tool: str, kind: str, columns: str) -> list[str]:
    command = f"python3 {ROOT}/tests/support/table.py {kind} {columns} -- {name}.results --tool {tool}"
    return sorted(run(folder, command).splitlines())


def counts_of(folder: Path, name: str, tool: Tool) -> list[str]:
    if tool.name == "coverage":
        return run(folder, f"instrumentor report {name}.results --tool coverage --format lcov").splitlines()
    place = "function line" if tool.table == "lines" else "function"
    rows = table(folder, name, tool.name, tool.table, f"{tool.columns} {place}")
    # A sample may fall in code that has no calls.
    return [row for row in rows if tool.table == "lines" or not row.startswith("0 ")]


def check(folder: Path, seed: int) -> None:
    random = Random(seed)
    write_program(folder, random, seed)
    build, mix = choose_build(random), random.sample(TOOLS, random.choice([1, 2, 2, 3, 3, 5]))
    stage = " --stage early" if random.random() < 0.15 else ""
    options = " ".join(tool.option for tool in mix) + stage
    (folder / "case.txt").write_text(f"{build}\n{options}\n")
    build.make(folder, "clang", "plain")
    # Before optimisation, these two watch what a function does with its callee's result.
    needs_returns = (TAINT in mix or ADDRESSES in mix) and (stage or "-flto" in build.flags)
    depth, expected = run_plain(folder, SHALLOW if needs_returns else DEEP)
    if run_with(folder, build, options, "mix", depth) != expected:
        raise Failure("the output differs from the plain build's")
    if TWICE in mix:
        rows = [row.split() for row in table(folder, "mix", "twice", "lines", "derived plain line")]
        if not rows or any(derived != plain for derived, plain, _ in rows):
            raise Failure("derived counts differ from one add for each event")
    # The optimiser makes other code of a program that an early tool has been through.
    is_late_stage_plain = stage or "-O0" in build.flags or not any(tool.is_early for tool in mix)
    comparable = [tool for tool in mix if tool.columns and (tool.is_early or is_late_stage_plain)]
    # The address checker replaces the program's allocations with larger ones of its own.
    comparable = [tool for tool in comparable if not (ADDRESSES in mix and tool.name == "heap")]
    if len(mix) > 1 and comparable:
        tool = random.choice(comparable)
        run_with(folder, build, tool.option + stage, "alone", depth)
        together, alone = (counts_of(folder, name, tool) for name in ("mix", "alone"))
        if together != alone:
            raise Failure(f"{tool.name} differs in the mix: {sorted(set(together) ^ set(alone))[:8]}")
