"""table.py TABLE KEY... [-- REPORT-ARGUMENT...]

Prints those keys of each row of a table of `instrumentor report`, sorted.
"""

import json
import subprocess
import sys

words = sys.argv[1:]
split = words.index("--") if "--" in words else len(words)
(table, *keys), arguments = words[:split], words[split + 1 :]
command = ["instrumentor", "report", "--format", "json", *arguments]
report = json.loads(subprocess.check_output(command))
rows = [[row.get(key, 0) for key in keys] for row in report[table]]
for row in sorted(rows, key=lambda cells: [(isinstance(cell, str), cell) for cell in cells]):
    print(*row)
