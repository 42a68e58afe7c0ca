"""Timing commands side by side, and printing what was found."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

HERE = Path(__file__).resolve().parent
Command = Sequence[str | Path]
# One for each round.
Figures = list[float]


@dataclass
class Series:
    """What a command took in each round, and what it printed last."""

    seconds: Figures
    cpu_seconds: Figures
    output: str


def run(command: Command) -> Series:
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        log.seek(0)
        output = log.read()
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}\n{output}")
    return Series([seconds], [usage.ru_utime + usage.ru_stime], output)


def compare(commands: dict[str, Command], rounds: int) -> dict[str, Series]:
    """The commands take turns, so that a drift in the machine's speed touches all alike."""
    results = {name: Series([], [], "") for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            taken = run(command)
            results[name].seconds += taken.seconds
            results[name].cpu_seconds += taken.cpu_seconds
            results[name].output = taken.output
    return results


def added(figures: Figures, base: Figures) -> Figures:
    return [each - own_base for each, own_base in zip(figures, base)]


def kibibytes_in_use(pid: int) -> int:
    """Of the process and its descendants. A page that they share counts once."""
    with suppress(OSError, IndexError):
        own = re.findall(r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.M)[0]
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return int(own) + sum(kibibytes_in_use(int(child)) for child in children)
    return 0


def peak_mebibytes(command: Command, rounds: int = 3) -> Figures:
    """Sampled in runs of their own, since the kernel's high-water mark is of one process."""
    peaks = []
    for _ in range(rounds):
        with subprocess.Popen(command) as child:
            peak = 0
            while child.poll() is None:
                peak = max(peak, kibibytes_in_use(child.pid))
                time.sleep(0.001)
        peaks.append(peak / 1024)
    return peaks


def million_instructions(command: Command) -> Figures:
    """Repeatable, and so able to show a difference that is smaller than the noise in time."""
    counter = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]
    count = re.findall(r"I +refs: +([\d,]+)", run([*counter, *command]).output)[0]
    return [int(count.replace(",", "")) / 1e6]


def make(product: str, command: Command, *inputs: Path) -> str:
    """Runs `command -o product`, unless the product is newer than all the inputs."""
    path = Path(product)
    if not path.exists() or any(each.stat().st_mtime > path.stat().st_mtime for each in inputs):
        run([*command, "-o", product])
    return product


def heading(title: str) -> None:
    print(f"\n## {title}\n\n| Work | Ours | Peer | Ratio | Target |\n| --- | --- | --- | --- | --- |")


def figure(figures: Figures, unit: str) -> str:
    value = statistics.median(figures) * (1000 if unit == "ms" else 1)
    digits = f"{value:.0f}" if value >= 100 else f"{value:.3f}" if value < 1 else f"{value:.3g}"
    return f"{digits} {unit}"


def row(work: str, ours: Figures, peer: Figures, target: float | None, unit: str = "s") -> None:
    """The ratio is taken within each round, where both had the machine in the same state."""
    ratio = statistics.median(own / other for own, other in zip(ours, peer))
    shown = f"{ratio:.2f}"
    verdict = "none" if target is None else f"{target:g}{'' if ratio <= target else ', missed'}"
    # An added time can be smaller than the noise, and then no ratio to it means anything.
    if sum(other <= 0 for other in peer) > len(peer) / 4:
        shown, verdict = "in the noise", f"{target:g}, undecided"
    print(f"| {work} | {figure(ours, unit)} | {figure(peer, unit)} | {shown} | {verdict} |", flush=True)


def share_row(work: str, ours: float, peer: float, least: float) -> None:
    print(f"| {work} | {ours:.2f} | {peer:.2f} | | at least {least:.2f}{'' if ours >= least else ', missed'} |", flush=True)
