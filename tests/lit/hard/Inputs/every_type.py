"""Prints a module that sends values of many types through every kind of hook.

    every_type.py TRIPLE [TYPE...]

For each type, `@pass.N` loads a value, passes it through a call and an operation that changes
nothing, and stores it. `@passes` lists these functions, and ends with null.
"""

import sys

PORTABLE = (
    "i1;i7;i8;i33;i64;i65;i128;i256;half;float;double;fp128;ptr;<4 x i8>;<8 x i1>;<3 x i16>;"
    "<1 x i64>;<3 x float>;<2 x ptr>;<16 x i32>;{};[0 x i32];{i8, i64};<{i8, i32}>;[3 x i16];"
    "{ptr, {float, [2 x i8]}, <2 x double>}"
).split(";")
FLOATS = ("half", "bfloat", "float", "double", "x86_fp80", "fp128", "ppc_fp128")


def operation(kind: str) -> str:
    element = kind.split()[-1].rstrip(">")
    if kind.startswith(("{", "[", "<{", "target")) or element == "ptr":
        return f"%result = select i1 true, {kind} %passed, {kind} poison"
    if element in FLOATS:
        return (
            f"%equal = fcmp oeq {kind} %passed, %passed\n  %negated = fneg {kind} %passed\n"
            f"  %result = fneg {kind} %negated"
        )
    return f"%equal = icmp eq {kind} %passed, %passed\n  %result = and {kind} %passed, %passed"


def functions(number: int, kind: str) -> str:
    return f"""
define {kind} @same.{number}(i8 %before, {kind} %value, i16 %after) noinline {{
  ret {kind} %value
}}
define void @pass.{number}(ptr %from, ptr %to) noinline {{
  %slot = alloca {kind}
  %value = load {kind}, ptr %from
  store {kind} %value, ptr %slot
  %loaded = load {kind}, ptr %slot
  %passed = call {kind} @same.{number}(i8 1, {kind} %loaded, i16 2)
  {operation(kind)}
  store {kind} %result, ptr %to
  ret void
}}"""


def main(triple: str, kinds: list[str]) -> None:
    print(f'target triple = "{triple}"')
    for number, kind in enumerate(kinds, 1):
        print(functions(number, kind))
    entries = "".join(f"ptr @pass.{number + 1}, " for number in range(len(kinds)))
    print(f"@passes = constant [{len(kinds) + 1} x ptr] [{entries}ptr null]")


if __name__ == "__main__":
    main(sys.argv[1], PORTABLE + sys.argv[2:])
