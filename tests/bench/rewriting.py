"""How long rewriting takes, and how that grows with the input."""

import re
from pathlib import Path
from typing import Callable

from measure import HERE, Command, Figures, compare, heading, make, peak_mebibytes, row, run

ROUNDS = 15


def rewrite(module: str, *options: str | Path) -> Command:
    return ["instrumentor", "rewrite", module, *options, "-o", "out.bc"]


def opt(module: str, *options: str) -> Command:
    return ["opt", *options, module, "-o", "out.bc"]


def own_share(module: str) -> tuple[Figures, Figures]:
    """Seconds in our stages, and in LLVM's reading, verifying and writing."""
    ours, llvm = [], []
    for _ in range(ROUNDS):
        stages = re.findall(r"([\d.]+) ms  (\w+)", run(rewrite(module, "--time")).output)
        in_llvm = sum(float(ms) for ms, name in stages if name in ("read", "verify", "write"))
        llvm.append(in_llvm / 1000)
        ours.append((sum(float(ms) for ms, _ in stages) - in_llvm) / 1000)
    return ours, llvm


def against_opt(sqlite: Path) -> None:
    heading("Rewriting")
    accesses = HERE / "accesses.json"
    for flags in (["-O2"], ["-O2", "-g"]):
        module = make(f"sqlite{''.join(flags)}.bc", ["clang", *flags, "-c", "-emit-llvm", sqlite])
        asan = ["-passes=forceattrs,asan", "-force-attribute=sanitize_address"]
        commands = {
            "ours": rewrite(module, "-c", accesses),
            "no-op": opt(module, "-passes=no-op-module"),
            "asan": opt(module, *asan),
        }
        ours, no_op, sanitizer = compare(commands, ROUNDS).values()
        work = f"SQLite {' '.join(flags)}, loads and stores"
        row(f"{work}, against a no-op `opt`", ours.seconds, no_op.seconds, 0.8)
        row("its CPU time", ours.cpu_seconds, no_op.cpu_seconds, None)
        row("its peak memory", peak_mebibytes(commands["ours"]), peak_mebibytes(commands["no-op"]), 1.1, "MiB")
        row(f"{work}, against ASan's pass", ours.seconds, sanitizer.seconds, 0.45)

    module = "sqlite-O2.bc"
    row("SQLite -O2, default config: our stages against LLVM's", *own_share(module), 0.25)
    run(["instrumentor", "default-config", "-o", "default.json"])
    run(["instrumentor", "gen-stubs", "--empty", "-o", "default.c"])
    inlining = rewrite(module, "-c", "default.json", "--runtime", "default.c")
    inlined, plain = compare({"inlined": inlining, "plain": rewrite(module)}, ROUNDS).values()
    row("the same with its empty stubs inlined, against without", inlined.seconds, plain.seconds, 2)

    tiny = str(HERE / "tiny.ll")
    ours, peer = compare({"ours": rewrite(tiny), "opt": opt(tiny)}, 101).values()
    row("a ten-line module, against `opt`", ours.seconds, peer.seconds, 0.5, "ms")


def bump(index: int, pointer: str) -> str:
    return (
        f"%a{index} = load i32, ptr {pointer}\n%b{index} = add i32 %a{index}, 1\n"
        f"store i32 %b{index}, ptr {pointer}\n"
    )


def function(name: str, body: str) -> str:
    return f"define void @{name}(ptr %p0) {{\n{body}ret void\n}}\n"


def repeat(count: int, piece: Callable[[int], str]) -> str:
    return "".join(map(piece, range(count)))


SHAPES: dict[str, Callable[[int], str]] = {
    "many functions": lambda n: repeat(n, lambda i: function(f"f{i}", bump(0, "%p0"))),
    "one huge function": lambda n: function(
        "f", repeat(n, lambda i: f"{bump(i, '%p0')}br label %l{i}\nl{i}:\n")
    ),
    "one huge block": lambda n: function("f", repeat(n, lambda i: bump(i, "%p0"))),
    "one huge block of calls": lambda n: "declare void @g(i32)\n"
    + function("f", repeat(n, lambda i: f"call void @g(i32 {i})\n")),
    "a deep chain of GEPs": lambda n: function(
        "f", repeat(n, lambda i: f"%p{i + 1} = getelementptr i32, ptr %p{i}, i64 1\n{bump(i, f'%p{i}')}")
    ),
    "many globals": lambda n: repeat(n, lambda i: f"@g{i} = global i32 {i}\n")
    + function("f", repeat(n, lambda i: bump(i, f"@g{i}"))),
    "one global with many uses": lambda n: "@g = global i32 0\n"
    + repeat(n, lambda i: function(f"f{i}", bump(0, "@g"))),
}


def scaling(_sqlite: Path) -> None:
    heading("Scaling: 20,000 pieces against 2,000, with every hook on, in CPU time")
    everything = run([HERE.parent / "support/configs.py", "everything"]).output
    Path("everything.json").write_text(everything)
    for shape, generate in SHAPES.items():
        commands = {}
        for size in (20000, 2000):
            Path(f"shape{size}.ll").write_text(generate(size))
            commands[str(size)] = rewrite(f"shape{size}.ll", "-c", "everything.json")
        large, small = compare(commands, 3).values()
        row(shape, large.cpu_seconds, small.cpu_seconds, None)
        larger, smaller = map(peak_mebibytes, commands.values())
        row("its peak memory", larger, smaller, None, "MiB")
