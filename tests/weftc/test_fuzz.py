"""Mutations of the cases: weftc neither crashes nor hangs, and what it accepts compiles."""

import random
import re
import sys
from collections import Counter

from support.commands import attempt
from toolchain import CASES, Scratch, in_parallel, seeds

TOKEN = re.compile(r'\s+|"(?:\\.|[^"\\\n])*"|\w+|->|\+\+|--|&&|\|\||[^\w\s]')
WORDS = ("await async defer return break continue goto static const volatile typedef struct sizeof "
         "if else while do for switch case default __extension__ ( ) { } [ ] ; , : ? * & = . -> 0 "
         "weft_spawn weft_run WEFT_GROUP(g); ({ }) \" ' \\ # \0 \xff").split(" ")


def mutate_tokens(source, dice):
    tokens = TOKEN.findall(source)
    for _ in range(dice.randint(1, 3)):
        at = dice.randrange(len(tokens))
        other = dice.choice([dice.choice(tokens), dice.choice(WORDS), ""])
        tokens[at] = dice.choice([other, f"{other} {tokens[at]}"])
    return "".join(tokens)


def mutate_lines(source, dice):
    """These often leave valid C, and so reach the later stages."""
    lines = source.split("\n")
    inside = [at for at, line in enumerate(lines) if line.startswith("    ") and line.endswith(";")]
    for _ in range(dice.randint(1, 3)):
        at = dice.choice(inside)
        near = lines[dice.choice([each for each in inside if abs(each - at) < 6])]
        lines[at] = dice.choice([
            "", near, f"{lines[at]} await later(0);", f"defer {lines[at]}", f"{{ {lines[at]} }}",
            f"if (await later(1)) {lines[at]}", f"({{ {lines[at]} }});", f"{lines[at]} return;",
            f"for (; await later(0);) {lines[at]}", f"{lines[at]} defer await later(0);",
            f"goto l{at}; {lines[at]} l{at}:;", f"l{at}:; {lines[at]} if (!checks) goto l{at};",
            re.sub(r"\b\d+\b", r"await later(\g<0>)", lines[at], count=dice.randint(0, 2))])
    return "\n".join(lines)


class Fuzz(Scratch):
    def check(self, seed):
        dice = random.Random(seed)
        original = dice.choice(sorted(CASES.glob("*.c"))).read_text()
        source = dice.choice([mutate_tokens, mutate_lines])(original, dice)
        name = self.write(f"{seed}.c", source.encode("latin-1"))
        result = self.weftc("gcc", "-w", "-E", f"-I{CASES}", name, "-o", f"{seed}.i", timeout=60)
        problem = None
        if result.returncode not in (0, 1) or re.search("Sanitizer|runtime error:", result.stdout):
            problem = result.stdout
        elif result.returncode == 0:
            compiled = attempt("gcc", "-w", "-fsyntax-only", f"{seed}.i", cwd=self.folder,
                               errors="replace")
            problem = compiled.stdout if compiled.returncode != 0 else None
        for path in self.folder.glob(f"{seed}.*"):
            path.unlink()
        if problem is not None:
            print(f"seed {seed}: {problem[:1500]}", file=sys.stderr, flush=True)
        return "faulty" if problem is not None else "refused" if result.returncode else "accepted"

    def test_mutated_sources_do_no_harm(self):
        counts = Counter(in_parallel(self.check, seeds("1-40")))
        print(dict(counts), file=sys.stderr)
        self.assertEqual(counts["faulty"], 0)
