"""Feeds damaged copies of bitcode files to the rewriter.

    mutate.py COUNT FILE...

Each copy is truncated or has bits flipped. The rewriter must either refuse it with status 1 and a
message that names it, leaving the existing output whole, or write a module that verifies.
"""

import os
import random
import subprocess
import sys
from pathlib import Path

PREVIOUS = b"the previous output"
HANG_SECONDS = 120


def damaged(original: bytes, dice: random.Random) -> bytes:
    if dice.random() < 0.25:
        # The reader turns away at once a length that is no multiple of 4.
        return original[: dice.randrange(len(original)) & dice.choice([~0, ~3, ~3])]
    copy = bytearray(original)
    for _ in range(dice.choice([1, 1, 1, 2, 8])):
        copy[dice.randrange(len(copy))] ^= 1 << dice.randrange(8)
    return bytes(copy)


def complaint(status: int, message: str, name: str, output: Path) -> str:
    if status == 0:
        # The damage may be in the triple, which opt would insist on knowing.
        command = ["opt", "-mtriple=x86_64-linux-gnu", "-disable-output", str(output)]
        verifier = subprocess.run(command, capture_output=True)
        return "the output does not verify" if verifier.returncode else ""
    if status != 1:
        return f"status {status}"
    if f"instrumentor: error: {name}" not in message:
        return "the message does not name the file"
    if "bug" in message.replace("debug", "").replace("Debug", "").split():
        return "bad input is reported as our bug"
    return "" if output.read_bytes() == PREVIOUS else "the existing output was touched"


def main(count: int, originals: list[bytes]) -> int:
    output = Path("out.bc")
    refused = failed = 0
    for seed in range(count):
        source = Path(f"damaged-{seed}.bc")
        source.write_bytes(damaged(originals[seed % len(originals)], random.Random(seed)))
        output.write_bytes(PREVIOUS)
        before = set(os.listdir())
        run = subprocess.run(
            ["instrumentor", "rewrite", source, "-o", output],
            stderr=subprocess.PIPE,
            timeout=HANG_SECONDS,
        )
        message = run.stderr.decode(errors="replace")
        problem = complaint(run.returncode, message, source.name, output)
        if set(os.listdir()) != before:
            problem = "a file was left behind"
        refused += run.returncode == 1
        if problem:
            failed += 1
            print(f"{source}: {problem}\n{message}")
        else:
            source.unlink()
    print(f"{refused} of {count} refused, {failed} handled wrongly")
    return 1 if failed or refused < count // 4 else 0


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), [Path(name).read_bytes() for name in sys.argv[2:]]))
