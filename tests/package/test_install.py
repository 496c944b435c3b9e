"""What `make install` leaves must work with the checkout gone."""

import os
import re
import shlex
import shutil
import unittest
from pathlib import Path

from support.commands import attempt, run, temporary_folder

CHECKOUT = Path(os.environ["WEFT_SOURCE_DIR"])
PROGRAM = CHECKOUT / "tests/package/program.c"
STRICT = "-Wall -Wextra -Werror"


def install_from_a_copy(folder, prefixes, *variables):
    copy = folder / "a checkout"
    shutil.copytree(CHECKOUT, copy, symlinks=True,
                    ignore=shutil.ignore_patterns("build*", ".*", "compile_commands.json"))
    for prefix in prefixes:
        # The make that runs the tests must not pass its own variables on.
        run("env", "-u", "MAKEFLAGS", "make", "install", "BUILD=build", f"PREFIX={prefix}",
            *variables, cwd=copy)
    shutil.rmtree(copy)


def build(folder, prefix, command):
    """Runs a shell command as a user of `prefix` would, and returns the program that it made."""
    run("sh", "-c", f"{command} -o program", cwd=folder, env={
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
    })
    return folder / "program"


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = temporary_folder(cls.addClassCleanup)
        cls.prefix = cls.folder / "prefix"
        cls.spaced_prefix = cls.folder / "a prefix with spaces"
        install_from_a_copy(cls.folder, [cls.prefix, cls.spaced_prefix])
        shutil.copy(PROGRAM, cls.folder / "x.c")

    def assert_works_everywhere(self, flags, needed):
        for compiler in "gcc", "clang":
            for level in "-O0", "-O2":
                with self.subTest(compiler=compiler, level=level):
                    command = f"weftc {compiler} {level} {STRICT} x.c {flags}"
                    program = build(self.folder, self.prefix, command)
                    self.assertEqual(run(program), "total 10\n")
                    dynamic = run("readelf", "--dynamic", program)
                    self.assertEqual(re.findall(r"\[(libweft.*)\]", dynamic), needed)

    def test_program_runs_with_the_shared_library(self):
        self.assert_works_everywhere("$(pkg-config --cflags --libs weft)", ["libweft.so.0.1"])

    def test_program_runs_with_the_static_library(self):
        self.assert_works_everywhere(
            "$(pkg-config --cflags weft) $(pkg-config --variable=libdir weft)/libweft.a", [])

    def test_prefix_may_have_spaces(self):
        # pkg-config escapes the spaces, which a shell undoes only under eval.
        command = 'eval "weftc gcc x.c $(pkg-config --cflags --libs weft)"'
        self.assertEqual(run(build(self.folder, self.spaced_prefix, command)), "total 10\n")

    def test_echo_server_builds(self):
        source = shlex.quote(str(CHECKOUT / "examples/echo.c"))
        build(self.folder, self.prefix,
              f"weftc gcc {STRICT} {source} $(pkg-config --cflags --libs weft)")

    def test_deadlock_in_async_main_is_reported(self):
        (self.folder / "stuck.c").write_text(
            "#include <weft.h>\nasync int main(void) { return await weft_wait(1); }\n")
        command = "weftc gcc stuck.c $(pkg-config --cflags --libs weft)"
        process = attempt(build(self.folder, self.prefix, command), cwd=self.folder)
        self.assertNotEqual(process.returncode, 0)
        self.assertIn("weft: main: deadlock", process.stdout)

    def test_library_exports_only_what_the_headers_declare(self):
        headers = "".join(path.read_text() for path in (self.prefix / "include").rglob("*.h"))
        listing = run("nm", "--dynamic", "--defined-only", self.prefix / "lib/libweft.so")
        exported = set(re.findall(r" [^A] (\w+)", listing))
        self.assertIn("weft_loop_new", exported)
        self.assertEqual(exported - set(re.findall(r"\bweft_\w+", headers)), set())


class InstalledWithoutLibclang(unittest.TestCase):
    def test_macro_form_works(self):
        folder = temporary_folder(self.addCleanup)
        prefix = folder / "prefix"
        install_from_a_copy(
            folder, [prefix], "CMAKE_FLAGS=-DCMAKE_DISABLE_FIND_PACKAGE_LibClang=ON")
        self.assertFalse((prefix / "bin/weftc").exists())
        shutil.copy(CHECKOUT / "examples/events_macros.c", folder / "x.c")
        program = build(folder, prefix, f"gcc {STRICT} x.c $(pkg-config --cflags --libs weft)")
        self.assertIn("second reader finishes", run(program))
