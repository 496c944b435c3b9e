"""Mutations of the cases: weftc neither crashes nor hangs, and what it accepts compiles."""

import random
import re
import subprocess
import sys
from collections import Counter
from unittest import mock

from support.commands import attempt, run
from toolchain import CASES, INCLUDE, Scratch, in_parallel, seeds

MANY = 20
HEADER = b'/weft.h"'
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
    def fault_in_output(self, source, output):
        """A file that lost its #include is no longer Weft's, and must only pass through."""
        text = (self.folder / output).read_bytes()
        if HEADER not in text:
            plain = self.folder / f"{source}.plain"
            run("gcc", "-w", "-E", f"-I{CASES}", source, "-o", plain, INCLUDE, cwd=self.folder)
            return None if plain.read_bytes() == text else "changed a plain file"
        compiled = attempt("gcc", "-w", "-fsyntax-only", output, cwd=self.folder, errors="replace")
        return compiled.stdout if compiled.returncode != 0 else None

    def check(self, seed):
        dice = random.Random(seed)
        original = dice.choice(sorted(CASES.glob("*.c"))).read_text()
        source = dice.choice([mutate_tokens, mutate_lines])(original, dice)
        name = self.write(f"{seed}.c", source.encode("latin-1"))
        result = self.weftc("gcc", "-w", "-E", f"-I{CASES}", name, "-o", f"{seed}.i", timeout=60)
        problem, is_weft = None, False
        if result.returncode not in (0, 1) or re.search("Sanitizer|runtime error:", result.stdout):
            problem = result.stdout
        elif result.returncode == 0:
            problem = self.fault_in_output(name, f"{seed}.i")
            is_weft = HEADER in (self.folder / f"{seed}.i").read_bytes()
            if problem and is_weft:
                # As with the plain compiler, -E lets the source's own errors through.
                result = attempt("gcc", "-w", "-fsyntax-only", "-DWEFT_EDITOR", f"-I{CASES}",
                                 INCLUDE, name, cwd=self.folder, errors="replace")
                problem = None if result.returncode else problem
        for path in self.folder.glob(f"{seed}.*"):
            path.unlink()
        if problem is not None:
            print(f"seed {seed}: {problem[:1500]}", file=sys.stderr, flush=True)
            return "faulty"
        return "refused" if result.returncode else "translated" if is_weft else "passed through"

    def assert_sound(self, seeds):
        counts = Counter(in_parallel(self.check, seeds))
        print(dict(counts), file=sys.stderr)
        self.assertEqual(counts["faulty"], 0)
        # Refusing does no harm, so it would pass for sound. A few seeds may all be refused.
        if len(seeds) >= MANY:
            self.assertGreaterEqual(counts["translated"], len(seeds) / 5, "too few were translated")

    def test_mutated_sources_do_no_harm(self):
        self.assert_sound(seeds("1-40"))

    def test_a_translator_that_refuses_everything_fails(self):
        refusal = subprocess.CompletedProcess([], 1, "error: no [weftc]")
        with mock.patch.object(self, "weftc", return_value=refusal):
            with self.assertRaisesRegex(AssertionError, "too few were translated"):
                self.assert_sound(range(MANY))

    def test_only_a_file_without_the_header_may_pass_through(self):
        for header, passes in (("", True), ("#include <weft.h>\n", False)):
            self.write("broken.c", f"{header}not C\n")
            run("gcc", "-E", "broken.c", "-o", "broken.i", INCLUDE, cwd=self.folder)
            self.assertEqual(self.fault_in_output("broken.c", "broken.i") is None, passes)

    def test_a_changed_plain_file_is_a_fault(self):
        self.write("plain.c", "int kept;\n")
        self.write("plain.i", "int changed;\n")
        self.assertEqual(self.fault_in_output("plain.c", "plain.i"), "changed a plain file")
