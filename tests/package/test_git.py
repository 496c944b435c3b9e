"""FetchContent, from the URL of a local git repository."""

import json
import shutil

from package.user import QUICK, TARGETS, UserTest, cmake_project, commit_a_copy, spaced_folder
from support.commands import run

PROJECT = """
include(FetchContent)
FetchContent_Declare(weft GIT_REPOSITORY "{url}" GIT_TAG main)
FetchContent_MakeAvailable(weft)

add_executable(program program.c)
set_target_properties(program PROPERTIES C_COMPILER_LAUNCHER ccache EXPORT_COMPILE_COMMANDS ON)
weft_enable(program)
install(TARGETS program)
"""


class Fetched(UserTest):
    @classmethod
    def setUpClass(cls):
        cls.folder = spaced_folder(cls.addClassCleanup)
        repository = commit_a_copy(cls.folder)
        configure, cls.build_folder = cmake_project(
            cls.folder, PROJECT.format(url=repository.as_uri()) + TARGETS)
        run(*configure, *QUICK)
        shutil.rmtree(repository)
        cls.first_build = cls.build()

    @classmethod
    def build(cls, *options):
        return run("cmake", "--build", cls.build_folder, "--verbose", *options,
                   env={"CCACHE_DIR": cls.folder / "ccache"})

    def test_targets_work(self):
        self.assert_targets_work(self.build_folder)

    def test_own_launcher_stays_behind_weftc(self):
        self.assertRegex(self.first_build, r'/weftc"? ccache .*program\.c')
        self.assertEqual(run(self.build_folder / "program"), "total 10\n")

    def test_new_weftc_compiles_the_program_again(self):
        self.assertNotIn("program.c", self.build("--target", "program"))
        (self.build_folder / "_deps/weft-build/weftc/weftc").unlink()
        self.assertIn("program.c", self.build("--target", "program"))

    def test_editors_get_a_command_that_needs_no_weftc(self):
        entries = json.loads((self.build_folder / "compile_commands.json").read_text())
        [command] = [entry["command"] for entry in entries if entry["file"].endswith("/program.c")]
        self.assertNotIn("weftc", command)
        run(f"{command} -fsyntax-only", shell=True, cwd=self.build_folder)

    def test_install_holds_nothing_of_weft(self):
        prefix = self.folder / "a prefix"
        run("cmake", "--install", self.build_folder, "--prefix", prefix)
        self.assertEqual(sorted(prefix.rglob("*")), [prefix / "bin", prefix / "bin/program"])
