"""The example checkers, against the sanitizers that do the same."""

import os
import sys
from pathlib import Path

from measure import HERE, Command, compare, heading, row
from running import Workload, sqlite_workload, wrapper

EXAMPLES = HERE.parents[1] / "examples"
ROUNDS = 7


def checkers(sqlite: Path) -> None:
    heading("The example checkers")
    os.environ["ASAN_OPTIONS"] = "detect_leaks=0"
    variants: dict[str, tuple[Command, list[str]]] = {
        "addresses": (wrapper("--runtime", EXAMPLES / "address_checker.c"), []),
        "asan": (["clang", "-fsanitize=address"], ["-fsanitize=address"]),
        "taint": (wrapper("--runtime", EXAMPLES / "taint_tracker.c"), []),
        # DFSan does not know this function, which a database in memory never calls.
        "dfsan": (["clang", "-fsanitize=dataflow"], ["-fsanitize=dataflow", "-Wl,--defsym=fcntl64.dfsan=0"]),
    }
    for workload in (Workload("PNG", [EXAMPLES / "png_round_trip.c"], "100"), sqlite_workload(sqlite)):
        samples = compare(workload.build_all(variants), ROUNDS)
        if "addresses:" in samples["addresses"].output:
            sys.exit(f"a false report on {workload.name}:\n{samples['addresses'].output}")
        row(f"{workload.name}: the address checker, against ASan", samples["addresses"].seconds, samples["asan"].seconds, 1.0)
        row(f"{workload.name}: the taint tracker, against DFSan", samples["taint"].seconds, samples["dfsan"].seconds, 1.2)


def races(sqlite: Path) -> None:
    heading("The race detector")
    variants: dict[str, tuple[Command, list[str]]] = {
        "races": (wrapper("--runtime", EXAMPLES / "race_detector.c", "-fopenmp"), ["-fopenmp"]),
        "tsan": (["clang", "-fsanitize=thread", "-fopenmp"], ["-fsanitize=thread", "-fopenmp"]),
    }
    os.environ.update(OMP_WAIT_POLICY="passive", TSAN_OPTIONS="report_bugs=0")
    for workload in (Workload("PNG", [HERE / "parallel_png.c"], "20"), Workload("SQLite", [HERE / "parallel_queries.c", sqlite], "30000")):
        programs = workload.build_all(variants)
        for threads in (1, 2):
            os.environ["OMP_NUM_THREADS"] = str(threads)
            samples = compare(programs, ROUNDS)
            if "data race" in samples["races"].output:
                sys.exit(f"a false report on {workload.name}:\n{samples['races'].output}")
            row(f"{workload.name}, {threads} thread{'s' * (threads > 1)}, against TSan", samples["races"].seconds, samples["tsan"].seconds, 2.0)
