#!/usr/bin/env python3
"""Writes a C header with one string for each input file: embed.py OUTPUT INPUT..."""

import re
import sys
from pathlib import Path


def definition(path: Path) -> str:
    name = re.sub(r"\W", "_", path.name)
    # Numbers rather than a literal, whose length ISO C limits.
    numbers = ",".join(f"(char){byte}" for byte in path.read_bytes() + b"\0")
    return f"__attribute__((unused)) static const char embedded_{name}[] = {{{numbers}}};\n"


def main() -> None:
    output, *inputs = map(Path, sys.argv[1:])
    output.write_text("".join(definition(path) for path in inputs))


if __name__ == "__main__":
    main()
