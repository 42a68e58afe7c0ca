#!/usr/bin/env python3
"""run.py BUILD-FOLDER [GROUP]...: prints the benchmarks as Markdown tables. See README.md."""

import os
import sys
from pathlib import Path

import allocating
import building
import caching
import checking
import counting
import kernels
import libraries
import questions
import reporting
import rewriting
import running
import timing

GROUPS = {
    "rewrite": rewriting.against_opt,
    "scaling": rewriting.scaling,
    "hooks": running.hooks,
    "counting": counting.counting,
    "children": counting.children,
    "libraries": libraries.libraries,
    "time": timing.sampling,
    "run": timing.preloading,
    "time-builds": building.time_builds,
    "tools": timing.tools,
    "heap": allocating.heap,
    "costs": questions.costs,
    "causal": questions.causal,
    "reports": reporting.reports,
    "checkers": checking.checkers,
    "races": checking.races,
    "cache": caching.cache,
    "kernels": kernels.kernels,
    "builds": building.builds,
    "tool-builds": building.tool_builds,
    "heavy-builds": building.heavy_builds,
}


def main() -> None:
    build, chosen = Path(sys.argv[1]).resolve(), sys.argv[2:] or list(GROUPS)
    for name in set(chosen) - set(GROUPS):
        sys.exit(f"unknown group '{name}'; the groups are: {' '.join(GROUPS)}")
    (build / "bench").mkdir(exist_ok=True)
    os.chdir(build / "bench")
    for name in chosen:
        GROUPS[name](build / "downloads/sqlite3.c")


if __name__ == "__main__":
    main()
