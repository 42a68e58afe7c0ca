"""agrees_with_llvm_cov.py OURS THEIRS LEAST: compares two tracefiles of one run.

Fails if they differ on whether a line, a function or a way of a branch ran, unless the difference is of
one of the kinds below; or if they agree on fewer than LEAST lines.
"""

import re
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

Place = tuple[str, int]


@dataclass
class Tracefile:
    lines: Counter[Place] = field(default_factory=Counter)
    functions: Counter[Place] = field(default_factory=Counter)
    ways: defaultdict[Place, list[bool]] = field(default_factory=lambda: defaultdict(list))


@cache
def source(file: str) -> list[str]:
    return Path(file).read_text(errors="replace").splitlines()


def text_of(place: Place) -> str:
    return source(place[0])[place[1] - 1]


def code_of(place: Place) -> str:
    return re.sub(r"""//.*|/\*.*?\*/|"(\\.|[^"])*\"""", "", text_of(place)).strip()


def indentation(place: Place) -> int:
    return len(text_of(place)) - len(text_of(place).lstrip())


def switch_of(case: Place) -> Place:
    earlier = ((case[0], line) for line in range(case[1], 0, -1))
    return next((each for each in earlier if "switch" in code_of(each) and indentation(each) <= indentation(case)), case)


def read(path: str) -> Tracefile:
    found, file, starts = Tracefile(), "", {}
    for entry in Path(path).read_text().splitlines():
        key, _, value = entry.partition(":")
        first, _, rest = value.partition(",")
        if key == "SF":
            file = value
        elif key == "DA":
            found.lines[file, int(first)] += int(rest)
        elif key == "FN":
            starts[rest] = int(first)
        elif key == "FNDA":
            found.functions[file, starts[rest]] += int(first)
        elif key == "BRDA":
            found.ways[file, int(first)].append(rest.split(",")[-1] not in ("0", "-"))
    return found


def line_kind(place: Place, has_run: bool) -> str | None:
    code = code_of(place)
    if has_run and code == "}":
        return "a function's last brace, through which its early returns leave too"
    if not has_run and re.match(r"} ?(else|catch)|<<|[?:] |&&|\|\|", code):
        return "llvm-cov's own: nothing on the line ran, but a region that wraps into it did"
    return None


def is_in_macro(place: Place, macros: set[str]) -> bool:
    """llvm-cov lists a macro's branches at its definition too, and also those that are constant."""
    nearby = [(place[0], line) for line in range(max(1, place[1] - 2), place[1] + 1)]
    while len(nearby) > 1 and not code_of(nearby[0]).endswith(("(", ",", "&&", "||", "\\")):
        del nearby[0]
    words = {word for each in nearby for word in re.findall(r"\w+", code_of(each))}
    return bool(words & macros) or any(text_of(each).endswith("\\") for each in nearby) or "define" in words


def gather_cases(theirs: Tracefile) -> None:
    """Of the two ways at a label, the first is ours at the switch. At a switch, the second is its default."""
    for place in sorted(theirs.ways):
        ways, code = theirs.ways[place], code_of(place)
        labels = 2 * len(re.findall(r"\bcase |\bdefault ?:", code))
        if code.startswith("switch"):
            theirs.ways[place] = ways[1::2]
        elif labels and not code.endswith("\\"):
            theirs.ways[place] = ways[labels:]
            theirs.ways[switch_of(place)] += ways[:labels:2]


def branch_kind(place: Place, ours: list[bool], theirs: list[bool]) -> str | None:
    code = " ".join(code_of((place[0], line)) for line in (place[1] - 1, place[1]))
    if len(ours) < len(theirs) and re.search(r"sizeof|is_wide_string|while \((0|1|true|false)\)", code):
        return "llvm-cov's own: it lists a condition that is constant"
    if code_of(place).startswith("switch") and len(ours) > len(theirs):
        return "cases in macros, which llvm-cov lists at their definition"
    if "while" in code and "&&" in code and len(ours) == len(theirs) and sum(ours) + 1 == sum(theirs):
        return "llvm-cov's own: it adds the loop's exits to the first operand's false way"
    return None


def compare_branches(ours: Tracefile, theirs: Tracefile, kinds: Counter[str | None]) -> None:
    texts = ("\n".join(source(file)) for file in {file for file, _ in theirs.lines})
    branching = r"# *define (\w+)(?:\(|.*(?:\?|&&|\|\||\\$))"
    macros = {name for text in texts for name in re.findall(branching, text, re.M)} | {"assert"}
    gather_cases(theirs)
    for place in sorted(ours.ways.keys() | theirs.ways.keys()):
        own, other = ours.ways.get(place, []), theirs.ways.get(place, [])
        if place not in ours.lines or is_in_macro(place, macros):
            kinds["branches in macros, or in functions that were never compiled"] += 1
        elif sorted(own) == sorted(other):
            kinds["lines whose branches agree"] += 1
        else:
            note(kinds, branch_kind(place, own, other), place, own, other)


def note(kinds: Counter[str | None], kind: str | None, place: Place, ours: object, theirs: object) -> None:
    kinds[kind] += 1
    if not kind:
        print(f"{place[0]}:{place[1]}: ours {ours}, llvm-cov {theirs}: {code_of(place)}")


def main(own_path: str, other_path: str, least: str) -> None:
    ours, theirs = read(own_path), read(other_path)
    kinds: Counter[str | None] = Counter()
    for name, own, other in (("lines", ours.lines, theirs.lines), ("functions", ours.functions, theirs.functions)):
        for place in sorted(own.keys() & other.keys()):
            if bool(own[place]) == bool(other[place]):
                kinds[f"{name} that agree"] += 1
            else:
                note(kinds, line_kind(place, bool(own[place])), place, own[place], other[place])
    # Stable Rust has no branches.
    if theirs.ways:
        compare_branches(ours, theirs, kinds)
    for kind, count in kinds.items():
        print(f"{count:5} {kind or 'NOT EXPLAINED'}")
    sys.exit(bool(kinds[None]) or kinds["lines that agree"] < int(least))


if __name__ == "__main__":
    main(*sys.argv[1:])
