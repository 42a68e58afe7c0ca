"""Random C programs of the kinds that Csmith lacks: vectors, floating point, tail calls and long loops.

Each is a library, and a main program that prints what every piece of the library returns. Its one
argument is how deep the tail calls go.
"""

from random import Random
from typing import Callable

PRELUDE = """#include <math.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
typedef unsigned long Word;
static volatile double zero;
// The sign and the payload of a NaN depend on the order of operands, which the optimiser may choose.
static Word bits(double x) { Word word = 7; if (x == x) memcpy(&word, &x, sizeof x); return word; }
"""

# Some lie around the number of trips after which a loop's totals go to memory.
TRIP_COUNTS = [0, 1, 2, 3, 7, 64, 1000, 16385, 16386, 16387, 40000]


def vectors(random: Random, name: str, features: list[str]) -> str:
    """Wide values stay live while a NaN is made, so across the slow path of any checker."""
    kind, size = random.choice(["float", "double"]), random.choice([16, 32, 64])
    lanes = size // (4 if kind == "float" else 8)
    target = random.choice([*(f'__attribute__((target("{each}")))' for each in features), ""])
    steps = "".join(
        f"    {random.choice('abc')} = {random.choice('abc')} {random.choice('+-*/')} {random.choice('abc')};\n"
        for _ in range(random.randint(1, 5))
    )
    return f"""typedef {kind} {name}_lanes __attribute__((vector_size({size})));
{target} Word {name}(Word depth) {{
  {name}_lanes a, b, c, kept;
  for (int i = 0; i < {lanes}; i++)
    a[i] = i + zero, b[i] = {random.randint(-3, 3)} + i * zero, c[i] = 0.5 * i, kept[i] = 2 * i + 2 + zero;
  Word hash = 0;
  for (int round = 0; round < {random.randint(1, 6)}; round++) {{
{steps}    hash += bits(zero / zero);
    kept += kept;
  }}
  for (int i = 0; i < {lanes}; i++)
    hash = hash * 31 + bits(a[i]) + 3 * bits(b[i]) + 5 * bits(c[i]) + 7 * bits(kept[i]);
  return hash;
}}
"""


def arrays(random: Random, name: str, _features: list[str]) -> str:
    """A loop for the vectoriser, over the heap."""
    kind = random.choice(["float", "double", "long double", "unsigned", "unsigned char"])
    body = random.choice(
        [
            "out[i] = in[i] * 3 + 1;",
            "out[i] = in[i] > 5 ? in[i] : 2;",
            "if (in[i] > 9)\n      out[i] = in[i] / 2;",
            "out[i] = sqrt(in[i]);",
            "out[i] = in[i];",
            "if (in[i] == 200)\n      break;\n    out[i] += in[i];",
        ]
    )
    return f"""{random.choice(["", "static"])} void {name}_map({kind} *{random.choice(["", "restrict"])} out, const {kind} *in, int count) {{
  for (int i = 0; i < count; i++) {{
    {body}
  }}
}}
Word {name}(Word depth) {{
  int count = {random.choice(TRIP_COUNTS)} + (int)zero;
  {kind} *in = malloc((count + 1) * sizeof *in), *out = calloc(count + 1, sizeof *out);
  for (int i = 0; i < count; i++)
    in[i] = i % 251;
  {name}_map(out, in, count);
  Word hash = 0;
  while (count--)
    hash = hash * 31 + bits(out[count]);
  free(in);
  free(out);
  return hash;
}}
"""


def tail_calls(random: Random, name: str, _features: list[str]) -> str:
    """An interpreter, each of whose steps ends in a call of the next."""
    result, finish, take = random.choice(
        [
            ("Word", "return sum;", "return {};"),
            ("double", "return sum % 1000 * 0.5;", "return bits({});"),
            (f"{name}_pair", f"return ({name}_pair){{sum, sum + 3}};", "return {}.first;"),
            (f"{name}_pair", f"return ({name}_pair){{sum, 3}};", "return {}.first;"),
            ("void", f"{name}_out = sum;\n    return;", f"{{}};\n  return {name}_out;"),
        ]
    )
    count = random.randint(1, 3)
    heads = [f"static {result} {name}_{i}(Word left, Word sum)" for i in range(count)]

    def call() -> str:
        callee = random.choice([f"{name}_table[left % {count}]", f"{name}_{random.randrange(count)}"])
        return f"{callee}(left - 1, sum * {random.randint(2, 9)} + 1)"

    def ending() -> str:
        forms = [
            f"return {call()};",
            f"if (sum & 4)\n    return {call()};\n  else\n    return {call()};",
            f"return sum & 8 ? {call()} : {call()};",
            f"{{\n    Word step = sum % 3;\n    sum += step;\n    return {call()};\n  }}",
            f"switch (sum % 3) {{\n  case 0:\n    return {call()};\n  default:\n    return {call()};\n  }}",
            f"{call()};" if result == "void" else f"{result} kept = {call()};\n  return kept;",
        ]
        return random.choice(forms)

    return f"""typedef struct {{ Word first, second; }} {name}_pair;
static Word {name}_out;
{"; ".join(heads)};
{result} (*{name}_table[])(Word, Word) = {{{", ".join(f"{name}_{i}" for i in range(count))}}};
""" + "".join(f"{head} {{\n  if (!left) {{\n    {finish}\n  }}\n  {ending()}\n}}\n" for head in heads) + f"""\
static Word {name}_sum(Word left) {{
  if (!left)
    return 1;
  return left + {name}_sum(left - 1);
}}
Word pong(Word left, Word sum);
Word ping(Word left, Word sum) {{
  return left ? pong(left - 1, sum + 1) : sum;
}}
Word {name}(Word depth) {{
  {take.format(f"{name}_0(depth, ping(depth, {name}_sum(depth)))")}
}}
"""


def statement(random: Random, name: str, depth: int, in_loop: bool) -> str:
    def inner(is_loop: bool = in_loop) -> str:
        return "".join(statement(random, name, depth + 1, is_loop) for _ in range(random.randint(1, 2)))

    def test() -> str:
        one = f"x >> {random.randrange(40, 60)} & {random.choice([1, 3, 15])}"
        return random.choice([one, f"!({one})", f"{one} && {name}_cells[x % 8] & 1", f"{one} || x % 3"])

    simple = [f"x = x * 6364136223846793005 + {random.randint(1, 99)};\n", f"{name}_cells[x >> 61] += x;\n", f"x += {name}_helper(x);\n"]
    leaving = ["return x;", "goto end;", f"longjmp({name}_out, 1);", *["break;", "continue;"] * (2 * in_loop)]
    counter, trips = f"i{depth}", random.choice(TRIP_COUNTS if depth == 0 else TRIP_COUNTS[:5])
    forms: list[Callable[[], str]] = [
        lambda: f"if ({test()}) {{\n{inner()}}}\n",
        lambda: f"if ({test()}) {{\n{inner()}}} else {{\n{inner()}}}\n",
        lambda: f"for (int {counter} = 0; {counter} < {trips}; {counter}++) {{\n{inner(True)}}}\n",
        lambda: f"{{\nint {counter} = {trips};\nwhile ({counter}-- > 0) {{\n{inner(True)}}}\n}}\n",
        lambda: f"{{\nint {counter} = {trips};\ndo {{\n{inner(True)}}} while (--{counter} > 0);\n}}\n",
        lambda: f"switch (x >> 62) {{\ncase 0:\n{inner()}case 1:\ncase 2:\n{inner()}break;\n}}\n",
        lambda: f"if (x % {random.choice([5, 1009, 30011])} == 1)\n{random.choice(leaving)}\n",
    ]
    return random.choice(simple) if depth > 2 or random.random() < 0.3 else random.choice(forms)()


def control(random: Random, name: str, _features: list[str]) -> str:
    """Loops and branches, which are left in every way."""
    body = "".join(statement(random, name, 0, False) for _ in range(random.randint(2, 4)))
    return f"""static Word {name}_cells[8];
static jmp_buf {name}_out;
static Word {name}_helper(Word x) {{
  return x & 16 ? x >> 3 : x & 32 ? 5 : x;
}}
static Word {name}_body(Word x) {{
{body}end:
  return x + 1;
}}
Word {name}(Word depth) {{
  for (volatile int round = 0; round < 3; round++)
    if (!setjmp({name}_out)) {{
      Word x = {name}_body(round * 0x9e3779b97f4a7c15 + 77);
      {name}_cells[round] += x;
    }}
  Word hash = 0;
  for (int i = 0; i < 8; i++)
    hash = hash * 31 + {name}_cells[i];
  return hash;
}}
"""


def generate(random: Random, features: list[str]) -> tuple[str, str]:
    """The library and the main program. `features` are the vector extensions that may be used."""
    pieces = [vectors, arrays, tail_calls, control]
    names = [piece.__name__ for piece in pieces]
    library = PRELUDE + "".join(piece(random, name, features) for piece, name in zip(pieces, names))
    main = "#include <stdio.h>\n#include <stdlib.h>\n"
    main += "".join(f"unsigned long {name}(unsigned long);\n" for name in names)
    main += "unsigned long ping(unsigned long, unsigned long);\n"
    main += "unsigned long pong(unsigned long left, unsigned long sum) {\n  return ping(left, sum * 3);\n}\n"
    main += "int main(int count, char **words) {\n"
    main += "".join(f'  printf("%lx\\n", {name}(atol(words[1])));\n' for name in names)
    return library, main + "}\n"
