"""Runs the commands of one random case, in its folder."""

import subprocess
from pathlib import Path

CSMITH_SIZE = "--max-funcs 3 --max-block-depth 3 --max-block-size 3 --max-array-dim 2 --max-expr-complexity 5"


class Failure(Exception):
    pass


def run(folder: Path, command: str, timeout: float = 300) -> str:
    result = subprocess.run(
        command.split(), cwd=folder, capture_output=True, text=True, timeout=timeout
    )
    if result.returncode:
        raise Failure(f"{command}: status {result.returncode}\n{result.stderr[:2000]}")
    return result.stdout


def terminating_program(folder: Path, seed: int, level: str) -> str:
    """Makes program.bc and returns its output. Csmith's programs may loop forever, or crash."""
    for attempt in range(100):
        run(folder, f"csmith --seed {seed + 1000000 * attempt} {CSMITH_SIZE} -o program.c")
        run(folder, f"clang -w -I/usr/include/csmith {level} -c -emit-llvm program.c")
        run(folder, "clang -w -fuse-ld=lld program.bc -o plain")
        try:
            output = run(folder, "./plain", timeout=0.25)
        except (Failure, subprocess.TimeoutExpired):
            continue
        # The optimiser may end an endless loop in `unreachable`, which can happen to exit with 0.
        if output.startswith("checksum"):
            return output
    raise Failure("no program terminates")
