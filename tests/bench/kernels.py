"""What counting adds to a GPU's machine code. Nothing here runs."""

import re
from pathlib import Path

from measure import HERE, Command, heading, row, run


def code_of(compiler: Command, chip: str) -> tuple[list[float], list[float]]:
    """The kernel's instructions, and how many of its wavefronts fit on a SIMD."""
    hip = ["-x", "hip", "-nogpuinc", "-nogpulib", "-include", str(HERE.parent / "gpu/small_hip.hpp")]
    run([*compiler, "-O2", f"--offload-arch={chip}", "--offload-device-only", "-S", *hip, HERE / "matrix.hip", "-o", "matrix.s"])
    text = Path("matrix.s").read_text()
    return [len(re.findall(r"(?m)^\t(?:s|v|ds|global|flat|buffer)_", text))], [int(re.findall(r"Occupancy: (\d+)", text)[0])]


def kernels(_sqlite: Path) -> None:
    heading("A tiled matrix product under `memory`, against plain")
    for chip in ("gfx90a", "gfx1100"):
        ours, plain = code_of(["instrumentor", "c++", "--tool", "memory"], chip), code_of(["clang++"], chip)
        row(f"{chip}: instructions", ours[0], plain[0], 1.5, "")
        row(f"{chip}: occupancy", ours[1], plain[1], None, "")
