"""Timing commands side by side, and printing what was found."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

HERE = Path(__file__).resolve().parent
Command = Sequence[str | Path]


@dataclass
class Sample:
    seconds: float
    cpu_seconds: float
    mebibytes: float
    output: str


def run(command: Command) -> Sample:
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        log.seek(0)
        output = log.read()
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}\n{output}")
    return Sample(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


def compare(commands: dict[str, Command], rounds: int) -> dict[str, Sample]:
    """The commands take turns, so that a drift in the machine's speed touches all alike."""
    samples: dict[str, list[Sample]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            samples[name].append(run(command))
    return {
        name: Sample(
            statistics.median(sample.seconds for sample in taken),
            statistics.median(sample.cpu_seconds for sample in taken),
            statistics.median(sample.mebibytes for sample in taken),
            taken[-1].output,
        )
        for name, taken in samples.items()
    }


def make(product: str, command: Command, *inputs: Path) -> str:
    """Runs `command -o product`, unless the product is newer than all the inputs."""
    path = Path(product)
    if not path.exists() or any(each.stat().st_mtime > path.stat().st_mtime for each in inputs):
        run([*command, "-o", product])
    return product


def heading(title: str) -> None:
    print(f"\n## {title}\n\n| Work | Ours | Peer | Ratio | Target |\n| --- | --- | --- | --- | --- |")


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3f}" if value < 1 else f"{value:.3g}"


def row(work: str, ours: float, peer: float, target: float | None, unit: str = "s") -> None:
    ratio = ours / peer
    verdict = "none" if target is None else f"{target:g}{'' if ratio <= target else ', missed'}"
    print(f"| {work} | {figure(ours)} {unit} | {figure(peer)} {unit} | {ratio:.2f} | {verdict} |", flush=True)
