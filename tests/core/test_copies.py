"""A program and a shared library that each have a libweft of their own."""

import os
import re
import signal
import unittest
from itertools import product
from pathlib import Path

from support.commands import attempt, run, temporary_folder

SOURCES = Path(__file__).parent / "copies"
ARCHIVE = Path(os.environ["WEFT_LIBRARY"])
FORMS = {"static": [ARCHIVE, *os.environ["WEFT_DEPENDENCIES"].split(), "-pthread"],
         "shared": [ARCHIVE.with_suffix(".so"), f"-Wl,-rpath,{ARCHIVE.parent}"]}
# The program's form and the library's.
TWO_COPIES = [("static", "shared"), ("static", "static"), ("shared", "static")]
CROSSINGS = {"await": "nap", "spawn": "nap", "run": "nap", "lend": "own_step",
             "callback": "own_step"}
SEVERAL = "weft: this process has several copies of libweft"


class Copies(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = temporary_folder(cls.addClassCleanup)
        run(os.environ["WEFTC"], "cc", "-fPIC", "-I", os.environ["WEFT_INCLUDE"], "-c",
            SOURCES / "library.c", SOURCES / "program.c", cwd=cls.folder)
        for form, flags in FORMS.items():
            run("cc", "-shared", "library.o", *flags, "-Wl,--gc-sections", "-s",
                "-o", f"{form}.so", cwd=cls.folder)
            run("cc", "program.o", *flags, "-ldl", "-Wl,--gc-sections", "-s", "-o", form,
                cwd=cls.folder)

    def play(self, program, scene, *libraries):
        return attempt(self.folder / program, scene,
                       *(self.folder / f"{each}.so" for each in libraries), timeout=60)

    def assert_plays(self, *arguments):
        process = self.play(*arguments)
        self.assertEqual((process.returncode, process.stdout), (0, ""))

    def assert_stops(self, message, *arguments):
        process = self.play(*arguments)
        self.assertEqual(process.returncode, -signal.SIGABRT, process.stdout)
        self.assertRegex(process.stdout, message)

    def test_library_uses_weft_privately_however_it_is_linked_and_loaded(self):
        for (program, library), is_linked in product(TWO_COPIES, (False, True)):
            with self.subTest(program=program, library=library, is_linked=is_linked):
                needed = ["-Wl,--no-as-needed", self.folder / f"{library}.so"] * is_linked
                run("cc", "-rdynamic", "program.o", *FORMS[program], *needed, "-ldl",
                    "-o", "exporting", cwd=self.folder)
                self.assert_plays("exporting", "private", library)

    def test_copies_come_and_go(self):
        self.assert_plays("static", "private", "static", "shared", "static", "static")

    def test_async_call_into_another_copy_stops_with_the_cause(self):
        for (program, library), scene in product(TWO_COPIES, CROSSINGS):
            with self.subTest(program=program, library=library, scene=scene):
                self.assert_stops(f"^weft: {CROSSINGS[scene]}: .* another copy of libweft",
                                  program, scene, library)

    def test_other_misuse_keeps_its_message_and_mentions_the_copies(self):
        self.assert_stops(f"does not own the loop\n{SEVERAL}", "static", "wake", "shared")
        self.assert_stops(f"outside a task.*\n{SEVERAL}", "static", "plain", "shared")
        self.assert_stops(r"outside a task.*\n\Z", "shared", "plain", "shared")

    def test_everything_may_cross_with_the_shared_library_on_both_sides(self):
        for scene in "private", "wake", *CROSSINGS:
            with self.subTest(scene=scene):
                self.assert_plays("shared", scene, "shared")

    def test_no_static_library_exports_a_symbol(self):
        for archive in os.environ["ARCHIVES"].split("|"):
            symbols = re.findall(r"(?:GLOBAL|WEAK) +(\w+) .*\d+ (weft_\w+)$",
                                 run("readelf", "--wide", "--symbols", archive), re.MULTILINE)
            self.assertTrue(symbols)
            self.assertEqual([name for kind, name in symbols if kind != "HIDDEN"], [])
