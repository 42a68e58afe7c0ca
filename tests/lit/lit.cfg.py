"""Runs the end-to-end tests: lit tests/lit -Dinstrumentor=PROGRAM -Dllvm_bindir=DIR -Doutput=DIR.

With -Dlong=1, the tests that say `REQUIRES: long` run too.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

root = Path(__file__).resolve().parents[2]
sys.path.append(str(root / "tests/support"))
sys.dont_write_bytecode = True

from lit_format import ShellTest

program = Path(lit_config.params["instrumentor"]).resolve()
llvm = Path(lit_config.params["llvm_bindir"])
output = Path(lit_config.params["output"]).resolve()
build = Path(lit_config.params.get("build", root / "build")).resolve()
runtimes = program.parent / "rt"
if not runtimes.exists():
    runtimes = program.parent.parent / "share/instrumentor"
downloads = Path(lit_config.params.get("downloads", root / "build/downloads")).resolve()

config.name = "instrumentor"
config.test_format = ShellTest(execute_external=True)
config.suffixes = [".test", ".ll", ".c", ".cpp"]
config.excludes = ["Inputs"]
config.test_source_root = str(root / "tests/lit")
config.test_exec_root = str(output)
# A test that hangs must fail by name. These are seconds, and far more than any test needs.
lit_config.maxIndividualTestTime = 3600 if lit_config.params.get("long") else 300

# Tests say `clang` and `opt`, and get those of the LLVM that the program was built with.
config.environment["PATH"] = os.pathsep.join(
    [str(program.parent), str(root / "tests/support"), str(llvm), os.environ["PATH"]]
)
config.environment["XDG_CACHE_HOME"] = str(output / "cache")
config.environment["PYTHONPATH"] = str(root / "tests/support")
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
if lit_config.params.get("sanitized"):
    # A sanitizer's report must not pass for the status of a rejected input.
    config.environment["ASAN_OPTIONS"] = config.environment["UBSAN_OPTIONS"] = "exitcode=99"
for name in ("HOME", "RUSTUP_HOME", "CARGO_HOME"):
    if name in os.environ:
        config.environment[name] = os.environ[name]

config.substitutions += [
    # Starts in an empty folder, which holds the parts of the test if it has `//--- NAME` lines.
    ("%enter", "rm -rf %t && mkdir -p %t && cd %t"),
    ("%unpack", "rm -rf %t && split-file %s %t && cd %t"),
    ("%root", str(root)),
    ("%build", str(build)),
    ("%runtimes", str(runtimes)),
    ("%downloads", str(downloads)),
    # Debian's, which sees the Python packages that apt installs.
    ("%python", "/usr/bin/python3"),
    ("%counts", f"/usr/bin/python3 {root}/tests/support/counts.py"),
    ("%table", f"/usr/bin/python3 {root}/tests/support/table.py"),
    ("%holds", f"/usr/bin/python3 {root}/tests/support/holds.py"),
    ("%browse", f"/usr/bin/python3 {root}/tests/support/browser.py"),
    ("%agrees", f"/usr/bin/python3 {root}/tests/support/agrees_with_llvm_cov.py"),
    ("%mpirun", "mpirun --oversubscribe" + " --allow-run-as-root" * (os.geteuid() == 0)),
    # The shared library may be that of another LLVM.
    ("%libcxx", "-stdlib=libc++ -static-libstdc++"),
    ("%busy", f"-include {root}/tests/support/busy.h"),
    ("%valid", f"/usr/bin/python3 -m jsonschema {root}/schemas/result.schema.json -i"),
]

version = subprocess.check_output([llvm / "llvm-config", "--version"], text=True).split(".")[0]
features = {
    f"llvm-{version}": True,
    "long": lit_config.params.get("long"),
    "sanitized": lit_config.params.get("sanitized"),
    "root": os.geteuid() == 0,
    "flang": (llvm / "flang").exists(),
    "cuda": shutil.which("ptxas"),
    "offload": (llvm.parent / "lib/libomptarget.so").exists(),
    "conda": (downloads / "conda").exists(),
    "mpich": (downloads / "mpich").exists(),
    "libcxx": (llvm.parent / "lib/libc++.a").exists(),
    "kokkos": Path("/usr/include/trilinos/Kokkos_Core.hpp").exists(),
    "boost": Path("/usr/include/boost/context/fiber.hpp").exists(),
    "perf-events": re.search(rb"cpu-migrations +yes", subprocess.check_output([program, "tools"])),
    "trace-engine": (downloads / "node_modules/@paulirish/trace_engine").exists(),
    "git-history": subprocess.run(
        ["git", "-C", root, "cat-file", "-e", "283c034"], capture_output=True
    ).returncode == 0,
    "sqlite": (downloads / "sqlite3.c").exists(),
}
for tool in "rustc cargo clang-14 clang-19 chromium mpirun mpicc genhtml zsh hipcc go diff-cover".split():
    features[tool] = shutil.which(tool)
cpu_flags = Path("/proc/cpuinfo").read_text().split()
for flag in ("avx2", "avx512f", "fma"):
    features[flag] = flag in cpu_flags
config.available_features.update(name for name, present in features.items() if present)
