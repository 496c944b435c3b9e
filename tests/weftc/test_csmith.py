"""Differential testing: a random program gives the same checksum plain and async."""

import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from csmith_async import make_async
from support.commands import attempt, run
from toolchain import BUILDS, Scratch, attempt_build, in_parallel, seeds

FLAGS = ["-w", "-I/usr/include/csmith"]
# Programs of a few hundred lines. Those of Csmith's default size take ten times as long to compile.
SIZE = ["--max-funcs", "4", "--max-block-depth", "3", "--max-array-dim", "2"]


def generate(seed, folder):
    """Returns the async program and the checksum of the plain one, or None if that never ends."""
    run("csmith", "--seed", str(seed), *SIZE, "-o", "plain.c", cwd=folder)
    run("gcc", *FLAGS, "plain.c", "-o", "plain", cwd=folder)
    try:
        checksum = run(folder / "plain", timeout=0.5)
    except subprocess.TimeoutExpired:
        return None
    return make_async((folder / "plain.c").read_text()), checksum


def judge(build, folder, checksum, source="async.c"):
    compiled = attempt_build(folder, [*build, *FLAGS], source, "async")
    if compiled.returncode != 0:
        return "refused" if "[weftc]" in compiled.stdout else "broken"
    return "same" if attempt(folder / "async", timeout=300).stdout == checksum else "wrong"


def try_seed(seed):
    """Where a program never ends, the seed a million further on stands in for it."""
    with tempfile.TemporaryDirectory(prefix="weft-") as name:
        folder = Path(name)
        while not (generated := generate(seed, folder)):
            seed += 1_000_000
        (folder / "async.c").write_text(generated[0])
        results = [(judge(build, folder, generated[1]), seed, build) for build in BUILDS]
    for result in results:
        if result[0] != "same":
            print(*result, file=sys.stderr, flush=True)
    return results


class Csmith(Scratch):
    def test_async_programs_compute_what_plain_ones_do(self):
        results = [each for batch in in_parallel(try_seed, seeds("1-4")) for each in batch]
        counts = Counter(result[0] for result in results)
        print(dict(counts), file=sys.stderr)
        self.assertEqual([each for each in results if each[0] in ("wrong", "broken")], [])
        self.assertLessEqual(counts["refused"] * 100, len(results))

    def test_a_lowering_that_loses_locals_is_caught(self):
        program, checksum = generate(1, self.folder)
        self.assertGreater(program.count("await weft_yield()"), 20)
        self.write("async.c", program)
        lowered = self.must("--emit", "gcc", *FLAGS, "async.c")
        self.write("sound.i", lowered)
        self.assertEqual(judge(["gcc"], self.folder, checksum, "sound.i"), "same")
        restore = r"(?m)^( *\w+) = weft__self->\w+;"
        self.write("planted.i", re.sub(restore, r"__builtin_memset(&\1, 1, sizeof \1);", lowered))
        self.assertEqual(judge(["gcc"], self.folder, checksum, "planted.i"), "wrong")
