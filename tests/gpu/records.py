#!/usr/bin/env python3
"""Sums a result's records, and prints a sorted line for each key.

    records.py RESULT FUNCTION-REGEX KEY,... COUNT,...
"""

import json
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

path, functions, keys, counts = sys.argv[1:]
sums: defaultdict[tuple[str | int, ...], Counter[str]] = defaultdict(Counter)
for record in json.loads(Path(path).read_text())["records"]:
    found = {name: record[name] for name in counts.split(",") if name in record}
    if found and re.search(functions, record["function"]):
        record["file"] = Path(record["file"]).name
        sums[tuple(record[name] for name in keys.split(","))].update(found)
for key in sorted(sums):
    print(*key, *(f"{name}={sums[key][name]}" for name in counts.split(",")))
