"""weft_enable, in a CMake project that adds Weft as a subfolder."""

import json
import os
import shutil
import unittest
from pathlib import Path

from support.commands import run, temporary_folder

CHECKOUT = Path(os.environ["WEFT_SOURCE_DIR"])

PROJECT = f"""
cmake_minimum_required(VERSION 3.21)
project(user C)
add_subdirectory("{CHECKOUT}" weft)
add_executable(program program.c)
set_target_properties(program PROPERTIES C_COMPILER_LAUNCHER ccache EXPORT_COMPILE_COMMANDS ON)
weft_enable(program)
"""


class Subproject(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = temporary_folder(cls.addClassCleanup)
        cls.build_folder = cls.folder / "build"
        (cls.folder / "CMakeLists.txt").write_text(PROJECT)
        shutil.copy(CHECKOUT / "tests/package/program.c", cls.folder)
        run("cmake", "-G", "Ninja", "-S", cls.folder, "-B", cls.build_folder)
        cls.first_build = cls.build()

    @classmethod
    def build(cls):
        return run("cmake", "--build", cls.build_folder, "--verbose",
                   env={"CCACHE_DIR": str(cls.folder / "ccache")})

    def test_program_runs(self):
        self.assertEqual(run(self.build_folder / "program"), "total 10\n")

    def test_own_launcher_stays_behind_weftc(self):
        self.assertRegex(self.first_build, r"/weftc ccache .*program\.c")

    def test_new_weftc_compiles_the_program_again(self):
        self.assertNotIn("program.c", self.build())
        (self.build_folder / "weft/weftc/weftc").unlink()
        self.assertIn("program.c", self.build())

    def test_editors_get_a_command_that_needs_no_weftc(self):
        entries = json.loads((self.build_folder / "compile_commands.json").read_text())
        [command] = [entry["command"] for entry in entries if entry["file"].endswith("/program.c")]
        self.assertNotIn("weftc", command)
        run(f"{command} -fsyntax-only", shell=True, cwd=self.build_folder)
