"""What the translator's tests share: the tools under test, and a scratch folder for each test."""

import os
import re
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.commands import attempt, run, temporary_folder

WEFTC = os.environ["WEFTC"]
INCLUDE = "-I" + os.environ["WEFT_INCLUDE"]
LIBRARY = os.environ["WEFT_LIBRARY"]
DEPENDENCIES = os.environ["WEFT_DEPENDENCIES"].split()
LAUNCHER = os.environ["WEFT_LAUNCHER"].split()
CASES = Path(__file__).parent / "cases"
STRICT = ["-Wall", "-Wextra", "-Werror"]
BUILDS = [[compiler, level] for compiler in ("gcc", "clang") for level in ("-O0", "-O2")]


def seeds(default):
    """The seeds of a random test: WEFT_SEEDS, as in `1-1000` or `17`, or else `default`."""
    first, _, last = os.environ.get("WEFT_SEEDS", default).partition("-")
    return range(int(first), int(last or first) + 1)


def in_parallel(function, items):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(function, items))


def attempt_build(folder, command, source, program, weftc=WEFTC):
    """Builds a program through weftc, and returns the step that failed, or else the compile.

    The compile is a step of its own so that a launcher such as ccache can serve it: another
    libclang mostly leads to the same lowered code."""
    compiled = attempt(weftc, *LAUNCHER, *command, INCLUDE, "-c", source, "-o", f"{program}.o",
                       cwd=folder, errors="replace")
    if compiled.returncode != 0:
        return compiled
    sanitizers = [flag for flag in command if str(flag).startswith("-fsanitize=")]
    linked = attempt(command[0], *sanitizers, f"{program}.o", LIBRARY, "-lm", "-o", program,
                     cwd=folder)
    return linked if linked.returncode != 0 or linked.stdout else compiled


def libclang_version(weftc=WEFTC):
    return int(re.search(r"clang version (\d+)", run(weftc, "--version")).group(1))


class Scratch(unittest.TestCase):
    def setUp(self):
        self.folder = temporary_folder(self.addCleanup)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def weftc(self, *words, **options):
        """Runs weftc in the folder, with Weft's headers on the path, whatever comes of it."""
        return attempt(WEFTC, *words, INCLUDE, cwd=self.folder, errors="replace", **options)

    def must(self, *words, **options):
        """The same for a command that must succeed. Returns what it printed."""
        process = self.weftc(*words, **options)
        self.assertEqual(process.returncode, 0, process.stdout)
        return process.stdout

    def build(self, command, source, program, weftc=WEFTC):
        """Builds a program, which must succeed. Returns the compiler's messages."""
        process = attempt_build(self.folder, command, source, program, weftc)
        self.assertEqual(process.returncode, 0, process.stdout)
        return process.stdout

    def output_of(self, program):
        return run(self.folder / program, cwd=self.folder, timeout=60)

    def check_case(self, source, builds, weftc=WEFTC):
        """Builds and runs a program of cases/ with each of the commands."""
        header = re.match(r"/\* flags: (.*) \*/", source.read_text())
        flags = header.group(1).split() if header else []

        def build_and_run(build):
            program = source.stem + "".join(build).replace("/", "")
            self.assertEqual(self.build([*build, *STRICT, *flags], source, program, weftc), "")
            self.assertEqual(self.output_of(program), "ok\n")

        in_parallel(build_and_run, builds)

    def check_refusals(self, command, samples):
        """Compiles the samples as one file. `@` marks each line that must draw the words."""
        lines = ["#include <weft.h>"]
        expected = []
        for words, sample in samples:
            for line in sample.split("\n"):
                lines.append(line.replace("@", ""))
                if "@" in line:
                    expected.append((len(lines), words))
        process = self.weftc(*command, "-c", self.write("refused.c", "\n".join(lines) + "\n"))
        found = re.findall(r"^refused\.c:(\d+):\d+: error: (.*) \[weftc\]$", process.stdout, re.M)
        self.assertEqual([int(line) for line, _ in found], [line for line, _ in expected],
                         process.stdout)
        for (_, said), (_, words) in zip(found, expected):
            self.assertIn(words, said)
        self.assertEqual(process.returncode, 1)
