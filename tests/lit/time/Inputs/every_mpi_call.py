"""Fails if a function of <mpi.h> sends a buffer, and has no hook. The arguments compile a file."""
import re
import subprocess
import sys

header = subprocess.check_output([*sys.argv[1:], "-E", "-P", "-xc", "-"], input="#include <mpi.h>", text=True)
functions = dict(re.findall(r"\bint (MPI_\w+)\s*\(([^;]*?)\)", header))
sending = [name for name, parameters in functions.items()
           if re.match(r"\s*(const )?void\s*\*", parameters) and re.search(r"MPI_(Comm|Win) ", parameters) and "MPI_Datatype" in parameters
           and not re.fullmatch(r"MPI_(\w*[Rr]ecv(_init)?|R?[Gg]et|Pack|Unpack)(_c)?", name) or "endrecv" in name]
assert len(sending) > 60, sending
with open("calls.ll", "w") as module:
    for name in sending:
        print(f"declare void @{name}()\ndefine void @use.{name}() {{\n  call void @{name}()\n  ret void\n}}", file=module)
subprocess.run(["instrumentor", "rewrite", "--tool", "time", "calls.ll", "-S", "-o", "out.ll"], check=True)
bodies = dict(re.findall(r"define void @use\.(\w+)\(.*?\{(.*?)\n\}", open("out.ll").read(), re.S))
missing = [name for name in sending if not re.search(r"call .*@__instrumentor_(pre|post)_call", bodies[name])]
assert not missing, missing
