#!/usr/bin/env python3
"""Seeded random tests of the rewriter. A failing case's folder is kept, and its seed printed.

    csmith       a program computes the same when instrumented, and optimising it again changes
                 neither that nor the number of events
    counts       the counts that the kit derives equal one plain add for each event
    mixes        under any tools, flags and linker, a program prints what it does when plain, and
                 each tool counts what it does alone
    stress       a random module for each of four targets verifies when instrumented
    prototypes   the stubs compile, and clang lowers them to what the rewriter declares
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Callable

import configs
import mixes
from commands import Failure, run, terminating_program

HERE = Path(__file__).resolve().parent
TRIPLES = ["x86_64-pc-linux-gnu", "aarch64-linux-gnu", "i386-pc-linux-gnu", "amdgcn-amd-amdhsa"]
OTHER_ABIS = ["x86_64-pc-windows-msvc", "arm64-apple-macosx", "riscv64-linux-gnu", "s390x-linux-gnu"]


def write_config(folder: Path, seed: int) -> None:
    fixed = {0: configs.default, 1: configs.everything}
    config = fixed[seed % 5]() if seed % 5 in fixed else configs.at_random(seed)
    (folder / "config.json").write_text(json.dumps(config))


def counting_runtime(empty_stubs: str) -> str:
    """Each hook adds a number of its own to a total, which is printed at the very end."""
    weights = iter(range(1, 1 << 40, 1000003))
    hooks = re.sub(
        r"(?m)^\S.*__instrumentor_.*\{$",
        lambda head: f"{head[0]} events += {next(weights)};",
        empty_stubs,
    )
    return f"""#include <stdio.h>
static unsigned long long events;
__attribute__((destructor(101))) static void report(void) {{ printf("%llu\\n", events); }}
{hooks}"""


def check_csmith(folder: Path, seed: int) -> None:
    level = ["-O0 -Xclang -disable-O0-optnone", "-O2", "-O2 -g"][seed % 3]
    checksum = terminating_program(folder, seed, level)
    write_config(folder, seed)
    stubs = run(folder, "instrumentor gen-stubs --empty -c config.json")
    (folder / "hooks.c").write_text(counting_runtime(stubs))
    run(folder, "clang -c -emit-llvm hooks.c")
    is_inlined = seed % 4 == 0
    rewrite = "instrumentor rewrite program.bc -c config.json -o out.bc" + (" --stage mid" if seed % 6 == 0 else "")
    run(folder, rewrite + (" --runtime hooks.bc" if is_inlined else ""))
    outputs = []
    for again in ("-O0", "-O2"):
        run(folder, f"clang -w -fuse-ld=lld {again} out.bc {'' if is_inlined else 'hooks.bc'} -o out")
        outputs.append(run(folder, "./out"))
    if outputs[0] != outputs[1] or not outputs[0].startswith(checksum):
        raise Failure(f"expected {checksum!r} and equal event counts, got {outputs}")


def check_counts(folder: Path, seed: int) -> None:
    checksum = terminating_program(folder, seed, "-O0")
    support = HERE.parent / "support"
    options = ["--stage early -O0", "--stage early -O2", "-O2"][seed % 3]
    tool = f"--runtime {support}/counted_twice.c" + (" --runtime-flag -DEDGES" if seed % 2 else "")
    run(folder, f"instrumentor cc {tool} {options} -g -w -I/usr/include/csmith program.c")
    if run(folder, f"{support}/counts-agree ./a.out") != checksum:
        raise Failure("the checksum differs")


@cache
def module_header(triple: str) -> str:
    empty = run(HERE, f"clang --target={triple} -nogpulib -w -S -emit-llvm -o - -x c /dev/null")
    return "".join(re.findall(r"(?m)^target .*\n", empty))


def check_stress(folder: Path, seed: int) -> None:
    triple = TRIPLES[seed % len(TRIPLES)]
    body = run(folder, f"llvm-stress -seed {seed} -size {100 + seed % 7 * 100}")
    if triple.startswith("amdgcn"):
        body = re.sub(
            r"(%\w+) = (alloca .*)",
            r"\1.own = \2, addrspace(5)\n  \1 = addrspacecast ptr addrspace(5) \1.own to ptr",
            body,
        )
    (folder / "module.ll").write_text(module_header(triple) + body)
    write_config(folder, seed)
    run(folder, "instrumentor rewrite module.ll -c config.json --no-verify -o out.bc")
    run(folder, "opt -passes=verify -disable-output out.bc")


def hook_types(module: str, keyword: str) -> dict[str, list[str]]:
    """For each hook: its result and parameters, with only what matters to the ABI."""
    pattern = rf"(?m)^{keyword} (.*)@(__instrumentor_p(?:re|ost)_\w+)\((.*)\)"
    return {
        name: re.findall(r"\b(?:void|ptr|i\d+|signext|zeroext)\b", f"{result} {parameters}")
        for result, name, parameters in re.findall(pattern, module)
    }


def check_prototypes(folder: Path, seed: int) -> None:
    triple = (TRIPLES + OTHER_ABIS)[seed % (len(TRIPLES) + len(OTHER_ABIS))]
    clang = f"clang --target={triple} -nogpulib -nostdlibinc -Qunused-arguments -S -emit-llvm -o -"
    write_config(folder, seed)
    run(folder, "instrumentor gen-stubs -c config.json -o printing.c")
    for language in ("c -std=c11", "c++"):
        run(folder, f"clang -Wall -Wextra -pedantic -Werror -fsyntax-only -x {language} printing.c")
    run(folder, "instrumentor gen-stubs --empty -c config.json -o stubs.c")
    defined = hook_types(run(folder, f"{clang} -Wall -Wextra -Werror stubs.c"), "define")
    shutil.copy(HERE / "every_hook.c", folder)
    (folder / "module.ll").write_text(run(folder, f"{clang} -w every_hook.c"))
    declared = hook_types(run(folder, "instrumentor rewrite module.ll -c config.json -S"), "declare")
    if not declared:
        raise Failure("no hook is declared")
    for name, types in declared.items():
        if defined.get(name) != types:
            raise Failure(f"{name} on {triple}: declared {types}, defined {defined.get(name)}")


CHECKS: dict[str, Callable[[Path, int], None]] = {
    "csmith": check_csmith,
    "counts": check_counts,
    "mixes": mixes.check,
    "stress": check_stress,
    "prototypes": check_prototypes,
}


def passes(kind: str, seed: int) -> bool:
    folder = Path(tempfile.mkdtemp(prefix=f"{kind}-{seed}-"))
    try:
        CHECKS[kind](folder, seed)
    except (Failure, subprocess.TimeoutExpired) as problem:
        print(f"{kind} seed {seed}, in {folder}: {problem}", flush=True)
        return False
    shutil.rmtree(folder)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("kind", choices=CHECKS)
    parser.add_argument("count", type=int)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.count)
    with ThreadPoolExecutor(options.jobs) as pool:
        failed = list(pool.map(lambda seed: passes(options.kind, seed), seeds)).count(False)
    print(f"{options.kind}: {options.count - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
