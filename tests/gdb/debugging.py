"""Builds the programs, and runs gdb on them."""

import functools
import os
import re
import unittest
from pathlib import Path

from support.commands import attempt, run, temporary_folder

PROGRAMS = Path(__file__).parent / "programs"
SOURCE = Path(os.environ["WEFT_SOURCE_DIR"])
INCLUDE = "-I" + os.environ["WEFT_INCLUDE"]
LIBRARY = os.environ["WEFT_LIBRARY"]
DEPENDENCIES = [*os.environ["WEFT_DEPENDENCIES"].split(), "-pthread"]
LOAD = f"source {SOURCE}/gdb/weft-gdb.py"
COMPILERS = ("gcc", "clang")
FORMS = ("keyword_form", "macro_form")
FOLDER = temporary_folder(unittest.addModuleCleanup)


@functools.cache
def compile_program(name, compiler, *flags):
    output = FOLDER / ("".join((name, compiler, *flags)) + ".o")
    launcher = [] if name == "macro_form" else [os.environ["WEFTC"]]
    run(*launcher, compiler, *flags, INCLUDE, "-c", f"{name}.c", "-o", output, cwd=PROGRAMS)
    return output


@functools.cache
def build(name, compiler="gcc", level="-O0", debug="-g"):
    compiled = compile_program(name, compiler, level, debug)
    run(compiler, compiled, LIBRARY, *DEPENDENCIES, "-o", compiled.with_suffix(""))
    return compiled.with_suffix("")


def marks(name):
    """The lines of a program that have a comment such as `@fetches`."""
    lines = (PROGRAMS / f"{name}.c").read_text().splitlines()
    return {mark: number for number, line in enumerate(lines, 1)
            for mark in re.findall(r"/\* @(\w+) \*/", line)}


class Session(unittest.TestCase):
    maxDiff = None

    def debug(self, name, files, *commands, setup=(LOAD,)):
        """Returns what each command printed. In commands and output, `@mark` stands for a line."""
        lines = marks(name)
        names = {str(number): "@" + mark for mark, number in lines.items()}
        words = ["gdb", "-batch", "-nx", "-iex=set debuginfod enabled off",
                 "-iex=set debug-file-directory", *(f"-iex={each}" for each in setup)]
        for command in commands:
            words += ["-ex=echo <<next>>\\n",
                      "-ex=" + re.sub(r"@(\w+)", lambda mark: str(lines[mark[1]]), command)]
        said = attempt(*words, *files, cwd=FOLDER, timeout=100,
                       env={"PYTHONDONTWRITEBYTECODE": "1"}).stdout
        self.assertNotRegex(said, "Python Exception|Traceback|internal-error")
        said = re.sub(rf"(?m)(?<={name}\.c:)\d+|^\d+(?=\t)",
                      lambda line: names.get(line[0], line[0]), said)
        return [each.strip() for each in said.split("<<next>>\n")[1:]]

    def check(self, name, files, script, **options):
        """Runs each line of `script` that starts with `(gdb)`. The lines below it must be in its
        output, in a row; `...` stands for any text within a line, and spaces count as one."""
        steps = [each.strip().partition("\n") for each in script.split("(gdb)")[1:]]
        outputs = self.debug(name, files, *(command for command, _, _ in steps), **options)
        self.assertEqual(len(outputs), len(steps), outputs)
        transcript = ""
        for (command, _, expected), output in zip(steps, outputs):
            transcript += f"\n(gdb) {command}\n{output}"
            pattern = ".*".join(map(re.escape, squeezed(expected).split("...")))
            if expected and not re.search(f"(?m)^{pattern}$", squeezed(output)):
                self.fail(f"{transcript}\n--- but expected:\n{squeezed(expected)}")


def squeezed(text):
    return "\n".join(" ".join(line.split()) for line in text.splitlines())
