"""How much longer a build takes through the compiler wrapper."""

from pathlib import Path

from measure import HERE, Command, compare, heading, row

GOOGLETEST = Path("/usr/src/googletest/googletest")


def builds(sqlite: Path) -> None:
    heading("Building at -O2 through the wrapper, against plain clang, in CPU time")
    library = [path for path in sorted(GOOGLETEST.glob("src/*.cc")) if path.name != "gtest-all.cc"]
    projects: list[tuple[str, str, str, Command]] = [
        ("googletest", "clang++", "c++", ["-I", GOOGLETEST, "-I", GOOGLETEST / "include", *library]),
        ("SQLite", "clang", "cc", [sqlite]),
    ]
    for name, clang, command, sources in projects:
        compilers: dict[str, Command] = {
            "plain": [clang],
            "external": ["instrumentor", command, "--config", HERE / "calls.json"],
            "inlined": ["instrumentor", command, "--runtime", HERE / "count_calls.c"],
        }
        commands: dict[str, Command] = {
            kind: [*compiler, "-O2", "-w", "-c", *sources] for kind, compiler in compilers.items()
        }
        plain, external, inlined = (each.cpu_seconds for each in compare(commands, 3).values())
        row(f"{name}, external function hooks", external, plain, 1.2)
        row(f"{name}, inlined function hooks", inlined, plain, None)


def tool_builds(_sqlite: Path) -> None:
    heading("Building at -O2 with each shipped tool, in CPU time")
    tools: dict[str, Command] = {
        tool: ["instrumentor", "cc", "--tool", tool] for tool in ("profile", "trace", "coverage", "memory", "flops")
    }
    Path("line.c").write_text("int next(int *cell) { return ++*cell; }\n")
    trivial: Command = ["instrumentor", "cc", "--runtime", HERE / "count_calls.c"]
    cases: list[tuple[str, str | Path, Command, int]] = [
        ("the PNG codec, against plain clang", HERE.parents[1] / "examples/png_round_trip.c", ["clang"], 3),
        ("one line, against a trivial runtime", "line.c", trivial, 21),
    ]
    for name, source, peer, rounds in cases:
        compilers = {**tools, "peer": peer}
        samples = compare({kind: [*compilers[kind], "-O2", "-g", "-c", source] for kind in compilers}, rounds)
        for tool in tools:
            row(f"{name}: `{tool}`", samples[tool].cpu_seconds, samples["peer"].cpu_seconds, 1.3)


def time_builds(sqlite: Path) -> None:
    heading("Building at -O2 -g with `time`, against plain clang, in CPU time")
    sources = {"the PNG codec": HERE.parents[1] / "examples/png_round_trip.c", "C++ containers": HERE / "containers.cpp", "SQLite": sqlite}
    for name, source in sources.items():
        flags: Command = ["-O2", "-g", "-w", "-c", source]
        ours, plain = compare({"ours": ["instrumentor", "cc", "--tool=time", *flags], "plain": ["clang", *flags]}, 3).values()
        row(name, ours.cpu_seconds, plain.cpu_seconds, 1.15)


def many_calls(count: int) -> str:
    calls = "".join(f"  if (step({number}))\n    sum += step(sum);\n" for number in range(count // 2))
    Path(f"calls-{count}.c").write_text(f"int step(int);\nint all(void) {{\n  int sum = 0;\n{calls}  return sum;\n}}\n")
    return f"calls-{count}.c"


def heavy_builds(sqlite: Path) -> None:
    heading("Building at -O2 -g with several tools, or with very many calls, in CPU time")
    mix: Command = ["instrumentor", "cc", *(f"--tool={tool}" for tool in ("sample", "coverage", "heap", "loops"))]
    sources: dict[str, Command] = {
        "the PNG codec": [HERE.parents[1] / "examples/png_round_trip.c"],
        "SQLite": [sqlite],
        "googletest's main file": ["-I", GOOGLETEST, "-I", GOOGLETEST / "include", GOOGLETEST / "src/gtest.cc"],
    }
    for name, source in sources.items():
        flags: Command = ["-O2", "-g", "-w", "-c", *source]
        ours, plain = compare({"ours": [*mix, *flags], "plain": ["clang", *flags]}, 1 if name == "SQLite" else 3).values()
        row(f"{name} with four tools, against plain clang", ours.cpu_seconds, plain.cpu_seconds, 2.5)
    sample: Command = ["instrumentor", "cc", "--tool=sample", "-O2", "-g", "-c"]
    many, few = compare({str(count): [*sample, many_calls(count)] for count in (2000, 200)}, 5).values()
    row("2,000 calls in one function under `sample`, against 200", many.cpu_seconds, few.cpu_seconds, 12)
