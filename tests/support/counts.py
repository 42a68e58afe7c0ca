"""Prints the sums in result files, sorted, without the help of `instrumentor report`.

    counts.py paths RESULT...      "main;work CALLS", for profile and trace
    counts.py calls RESULT...      "work CALLS", for profile, trace and coverage
    counts.py lines RESULT...      "LINE [KIND] NUMBERS", for coverage, memory and flops
    counts.py functions RESULT...  "work KIND NUMBERS", for memory and flops

A last line counts the dropped events, if any. Times that contradict each other are an error.
"""

import json
import sys
from decimal import Decimal
from pathlib import Path
from typing import Any, Iterator

Record = dict[str, Any]
CallPath = tuple[str, ...]
METRICS = ("count", "reads", "writes", "bytes_read", "bytes_written", "flops")


def profile_paths(records: list[Record]) -> Iterator[tuple[CallPath, int]]:
    path: CallPath = ()
    for record in records:
        assert record["depth"] <= len(path) + 1, record
        assert record["self_ns"] <= record["inclusive_ns"], record
        path = (*path[: record["depth"] - 1], record["function"])
        yield path, record["calls"]


def trace_paths(events: list[Record]) -> Iterator[tuple[CallPath, int]]:
    callers: list[tuple[int, Decimal, CallPath]] = []
    for event in sorted(reversed(events), key=lambda each: (each["tid"], each["ts"], -each["dur"])):
        thread, end = event["tid"], event["ts"] + event["dur"]
        while callers and (callers[-1][0] != thread or callers[-1][1] < end):
            caller_thread, caller_end, _ = callers.pop()
            assert caller_thread != thread or caller_end <= event["ts"], f"overlap: {event}"
        path = (*(callers[-1][2] if callers else ()), event["name"])
        callers.append((thread, end, path))
        yield path, int("continued" not in event.get("args", {}))


def paths(result: Record) -> Iterator[tuple[CallPath, int]]:
    if result["tool"] == "trace":
        return trace_paths([event for event in result["traceEvents"] if event["ph"] == "X"])
    return profile_paths(result["records"])


def rows(view: str, result: Record) -> Iterator[tuple[tuple[Any, ...], list[int]]]:
    if view == "calls" and result["tool"] == "coverage":
        for record in result["records"]:
            if "calls" in record:
                yield (record["function"],), [record["calls"]]
    elif view in ("paths", "calls"):
        for path, calls in paths(result):
            yield (";".join(path) if view == "paths" else path[-1],), [calls]
    else:
        parts = ({"lines": "line", "functions": "function"}[view], "address_space", "precision")
        for record in result["records"]:
            key = tuple(record[name] for name in parts if name in record)
            if numbers := [record[name] for name in METRICS if name in record]:
                yield key, numbers


def main(view: str, *files: str) -> None:
    sums: dict[tuple[Any, ...], list[int]] = {}
    dropped = 0
    for file in files:
        result = json.loads(Path(file).read_text(encoding="utf-8"), parse_float=Decimal)
        dropped += result["dropped"]
        for key, numbers in rows(view, result):
            sums[key] = [a + b for a, b in zip(numbers, sums.get(key, [0] * len(numbers)))]
    for key in sorted(sums):
        print(*key, *sums[key])
    if dropped:
        print("dropped", dropped)


if __name__ == "__main__":
    main(*sys.argv[1:])
