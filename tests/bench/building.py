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
