"""holds.py CLAIM... [-- REPORT-ARGUMENT...]

Fails unless each claim, a Python expression, is true of the JSON of `instrumentor report`. It may use
`report`; `total(KEY)`, the sum over the functions; `row(TABLE, KEY=VALUE...)`, the one such row; `rows(...)`, all of them; and `paths`, which
maps "main;work" to the record of that call path. Keys are attributes, and `ms` is a millisecond.
"""

import json
import re
import subprocess
import sys
from types import SimpleNamespace
from typing import Any

words = sys.argv[1:]
split = words.index("--") if "--" in words else len(words)
command = ["instrumentor", "report", "--format", "json", *words[split + 1 :]]
report = json.loads(subprocess.check_output(command), object_hook=lambda keys: SimpleNamespace(**keys))
consulted: list[Any] = []


def rows(table: str, **wanted: Any) -> list[Any]:
    found = [each for each in getattr(report, table) if wanted.items() <= vars(each).items()]
    consulted.extend(found)
    return found


def row(table: str, **wanted: Any) -> Any:
    found = rows(table, **wanted)
    assert len(found) == 1, f"{table} has {len(found)} rows with {wanted}: {getattr(report, table)}"
    return found[0]


def total(key: str) -> int:
    values = [getattr(each, key) for each in rows("functions") if hasattr(each, key)]
    assert values, f"no function has {key}"
    return int(sum(values))


paths: dict[str, Any] = {}
path: list[str] = []
for record in getattr(report, "records", []):
    if hasattr(record, "depth") and not hasattr(record, "at_line"):
        path[record.depth - 1 :] = [record.function]
        paths[";".join(path)] = record

for claim in words[:split]:
    consulted.clear()
    if not eval(claim, {"report": report, "row": row, "rows": rows, "total": total, "paths": paths, "ms": 10**6}):
        # lit_format.py knows these words. An exact claim is never one of them.
        bounds_time = re.search(r"(\bms|_ns)\b", claim) and re.search("[<>]", claim)
        verdict = "false of the measured times" if bounds_time else "false"
        sys.exit(f"{verdict}: {claim}\n{consulted or paths or report}")
