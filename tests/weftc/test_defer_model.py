"""Random nestings of blocks, defers and jumps run as a small model says they should.

A program is a list of statements, each a tuple whose first item is its kind. Conditions come from
a fixed sequence of bits that runs out, so every program ends.
"""

import random

from toolchain import CASES, Scratch, in_parallel, seeds

PROGRAMS_PER_SEED = 40
BITS = 40


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.count = 0

    def number(self):
        self.count += 1
        return self.count

    def block(self, depth, jumps):
        """`jumps` are those that may stand here. A goto may go back anywhere in a block, and
        forward wherever it passes no defer."""
        kinds = self.random.choices(
            ["mark", "defer", "jump", "label", "block", "if", "loop", "switch"],
            [3, 4, 3, 1] + [depth > 0] * 4, k=self.random.randint(1, 6))
        labels = {at: self.number() for at, kind in enumerate(kinds) if kind == "label"}
        statements = []
        for at, kind in enumerate(kinds):
            gotos = [("goto", label) for place, label in labels.items()
                     if "defer" not in kinds[at:place]]
            statements.append(self.statement(kind, depth, jumps + gotos, labels.get(at)))
        return statements

    def statement(self, kind, depth, jumps, label):
        if kind == "label":
            return ("label", label)
        if kind == "defer":
            return ("defer", self.block(depth - 2, []) if depth > 1 else [("mark", self.number())])
        if kind == "jump" and jumps:
            jump = self.random.choice(jumps)
            return ("if", [("return", self.number()) if jump == ("return",) else jump])
        if kind in ("block", "if", "loop", "switch"):
            extra = {"loop": [("break",), ("continue",)], "switch": [("break",)]}.get(kind, [])
            return (kind, self.block(depth - 1, jumps + extra))
        return ("mark", self.number())


class Model:
    def __init__(self, bits):
        self.bits = list(bits)
        self.trail = []

    def coin(self):
        return bool(self.bits) and self.bits.pop(0) == "1"

    def block(self, statements):
        """Returns the jump by which the block is left, or None."""
        deferred = []
        at, jump = 0, None
        while at < len(statements) and not jump:
            if statements[at][0] == "defer":
                deferred.append(at)
            else:
                jump = self.statement(statements[at])
            at += 1
            if jump and jump[0] == "goto" and ("label", jump[1]) in statements:
                at, jump = statements.index(("label", jump[1])), None
                while deferred and deferred[-1] > at:
                    self.block(statements[deferred.pop()][1])
        for place in reversed(deferred):
            self.block(statements[place][1])
        return jump

    def statement(self, statement):
        kind = statement[0]
        if kind == "mark":
            self.trail.append(statement[1])
        elif kind == "block" or (kind == "if" and self.coin()):
            return self.block(statement[1])
        elif kind == "switch":
            jump = self.block(statement[1])
            return None if jump == ("break",) else jump
        elif kind == "loop":
            while self.coin():
                jump = self.block(statement[1])
                if jump and jump != ("continue",):
                    return None if jump == ("break",) else jump
        elif kind in ("return", "break", "continue", "goto"):
            return statement
        return None


def as_c(statements, maybe_await):
    """Each mark reads a variable of its own block, so a local that is lost shows too."""
    marks = [each[1] for each in statements if each[0] == "mark"]
    parts = [f"int v{mark} = opaque({mark});" for mark in marks]
    for kind, *rest in statements:
        inner = as_c(rest[0], maybe_await) if rest and isinstance(rest[0], list) else None
        parts.append({
            "mark": lambda: f"note({maybe_await(f'v{rest[0]}')});",
            "defer": lambda: f"defer {inner}",
            "block": lambda: inner,
            "if": lambda: f"if ({maybe_await('coin()')}) {inner}",
            "loop": lambda: f"while ({maybe_await('coin()')}) {inner}",
            "switch": lambda: f"switch (0) {{ default: {inner} }}",
            "label": lambda: f"l{rest[0]}:;",
            "goto": lambda: f"goto l{rest[0]};",
            "return": lambda: f"return {maybe_await(rest[0])};",
        }.get(kind, lambda: kind + ";")())
    return "{\n" + "\n".join(parts) + "\n}"


PRELUDE = """#include "case.h"
static const char *bits;
static int coin(void) { return *bits && *bits++ == '1'; }
static void note(long mark) { printf("%ld ", mark); }
static int opaque(volatile int n) { return n; }
"""


def program_for(seed):
    """Returns the C and the output that the model expects of it."""
    generator = Generator(seed)
    chance = generator.random.random
    functions, calls, expected = [], [], []
    for index in range(PROGRAMS_PER_SEED):
        statements = generator.block(4, [("return",)]) + [("return", 0)]
        share = [0, 0.3, 1][index % 3]
        body = as_c(statements, lambda e: f"await later({e})" if chance() < share else e)
        functions.append(f"static {'async ' * (share > 0)}long f{index}(void) {body}")
        for _ in range(4):
            bits = "".join(generator.random.choices("01", k=BITS))
            call = f'{"await " * (share > 0)}f{index}()'
            calls.append(f'bits = "{bits}"; printf("= %ld\\n", {call});')
            model = Model(bits)
            result = model.block(statements)[1]
            expected.append("".join(f"{mark} " for mark in model.trail) + f"= {result}")
    main = "async int main(void) {\n" + "\n".join(calls) + "\n}\n"
    return PRELUDE + "\n".join(functions) + "\n" + main, expected


class DeferModel(Scratch):
    def check(self, seed):
        source, expected = program_for(seed)
        build = [["gcc", "-O0"], ["clang", "-O1"], ["clang", "-g"]][seed % 3]
        name = self.write(f"{seed}.c", source)
        self.build([*build, "-w", f"-I{CASES}"], name, f"{seed}")
        self.assertEqual(self.output_of(f"{seed}").splitlines(), expected, f"seed {seed}")

    def test_defers_run_as_the_model_says(self):
        in_parallel(self.check, seeds("1-4"))
