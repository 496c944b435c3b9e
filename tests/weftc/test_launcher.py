"""weftc stands in for the compiler, whatever the command."""

import os
import signal
import subprocess

from support.commands import attempt, run
from toolchain import DEPENDENCIES, INCLUDE, LIBRARY, STRICT, WEFTC, Scratch

PROJECT = {
    "answer.h": "#pragma once\n#include <weft.h>\nasync int answer(void);\nint base(void);\n"
                "static inline async int twice(int n) { await weft_yield(); return 2 * n; }\n",
    "answer.c": '#include "answer.h"\nasync int answer(void) { return await twice(base()); }\n',
    "base.c": "int base(void) { return 21; }\n",
    "main.c": '#include "answer.h"\n#include "answer.h"\n#include <stdio.h>\n'
              'async int main(void) { printf("%d\\n", await answer() + await twice(0)); }\n',
}
COMPILERS = ["gcc", "clang"]
SOURCES = ["main.c", "answer.c", "base.c"]
OBJECTS = ["main.o", "answer.o", "base.o"]


class Project(Scratch):
    def setUp(self):
        super().setUp()
        for name, content in PROJECT.items():
            self.write(name, content)

    def read(self, name):
        return (self.folder / name).read_bytes()


class Commands(Project):
    def test_several_sources_compile_and_link_in_one_command(self):
        for cc in COMPILERS:
            self.assertEqual(self.must(cc, *STRICT, *SOURCES, "-L.", LIBRARY, "-lm", "-pie"), "")
            self.assertEqual(self.output_of("a.out"), "42\n")

    def test_objects_and_assembly_get_their_usual_names_and_link(self):
        for cc in COMPILERS:
            self.must(cc, *STRICT, "-c", *SOURCES)
            self.must(cc, *OBJECTS, LIBRARY, "-o", "from-objects")
            self.must(cc, *STRICT, "-S", *SOURCES)
            self.must(cc, "main.s", "answer.s", "base.s", LIBRARY, "-ofrom-assembly")
            self.assertEqual(self.output_of("from-objects"), "42\n")
            self.assertEqual(self.output_of("from-assembly"), "42\n")

    def test_expanded_and_emitted_code_compiles_without_weftc(self):
        for cc in COMPILERS:
            self.must(cc, "-E", "main.c", "-o", "lowered.i")
            self.write("emitted.c", self.must("--emit", cc, "answer.c"))
            run(cc, *STRICT, "lowered.i", "emitted.c", "base.c", LIBRARY, cwd=self.folder)
            self.assertEqual(self.output_of("a.out"), "42\n")
            self.assertNotIn("\n# ", self.must("--emit", cc, "-P", "answer.c"))

    def test_a_file_without_weft_is_left_alone(self):
        for cc in COMPILERS:
            for mode in (["-E"], ["-S", "-o", "-"]):
                self.assertEqual(self.must(cc, *mode, "base.c"),
                                 run(cc, *mode, "base.c", INCLUDE, cwd=self.folder))

    def test_a_named_language_and_standard_input_work(self):
        self.write("main.txt", PROJECT["main.c"])
        for cc in COMPILERS:
            subprocess.run([WEFTC, cc, INCLUDE, *STRICT, "-x", "c", "main.txt", "-", "-xnone",
                            "base.c", LIBRARY], input=self.read("answer.c"), cwd=self.folder,
                           check=True)
            self.assertEqual(self.output_of("a.out"), "42\n")

    def test_a_source_on_a_pipe_is_compiled_whole(self):
        for name in ("answer.c", "base.c"):
            for way in (f"cat {name} | $0 $@ /dev/stdin", f"$0 $@ <(cat {name})"):
                run("bash", "-c", way, WEFTC, "gcc", INCLUDE, "-I.", "-xc", "-c", "-ox.o",
                    cwd=self.folder)
                self.assertIn(f" T {name[:-2]}\n", run("nm", "x.o", cwd=self.folder))

    def test_a_failure_keeps_the_files_that_the_compiler_keeps(self):
        self.write("bad.c", "#include <weft.h>\nint x = ;\n")
        self.write("bad.h", "#include <weft.h>\nint x = ;\n")
        for kept, words in [("base.c", "-o base.c missing.c"), ("base.c", "-o base.c bad.c"),
                            ("bad.o", "-c bad.h"), ("a.out", "bad.h")]:
            self.write(kept, "precious")
            self.assertEqual(self.weftc("gcc", *words.split()).returncode, 1)
            self.assertEqual(self.read(kept), b"precious")

    def test_clang_gives_the_warnings_of_its_code_generator(self):
        self.write("x.c", '#include <weft.h>\nvoid old(void) __attribute__((warning("no")));\n'
                   "async int f(void) { old(); return await weft_yield(); }\n")
        self.assertEqual(self.must("clang", "-c", "x.c").count("[-Wattribute-warning]"), 1)

    def test_a_check_needs_no_precompiled_header(self):
        self.assertEqual(self.must("--check", "clang", "-Xclang", "-include-pch", "-Xclang",
                                   "answer.h.pch", "-c", "main.c"), "")

    def test_other_sources_in_the_command_keep_their_warnings(self):
        self.write("other.cpp", "void f() { int unused; }\n")
        for name in ("other.cpp", self.write("other.c", self.read("other.cpp"))):
            result = self.weftc("gcc", *STRICT, "-c", "main.c", name)
            self.assertEqual((result.returncode, result.stdout.count("unused variable")), (1, 1))

    def test_checking_syntax_writes_nothing(self):
        for cc in COMPILERS:
            self.assertEqual(self.must(cc, *STRICT, "-fsyntax-only", *SOURCES), "")
            self.assertEqual(sorted(os.listdir(self.folder)), sorted(PROJECT))

    def test_response_files_nest_and_quote(self):
        self.write("a b/it's.c", PROJECT["answer.c"])
        self.write("outer", f"main.c @inner\r\n-o 'the program' {LIBRARY}")
        self.write("inner", "-I . \"a b/it's.c\"\n ba\\se.c")
        for cc in COMPILERS:
            self.must(cc, "@outer")
            self.assertEqual(self.output_of("the program"), "42\n")

    def test_dependency_files_are_those_of_a_plain_compile(self):
        self.write("out/.keep", "")
        forms = [(["-MD"], "answer.d"), (["-MMD", "-MP", "-o", "out/a.o"], "out/a.d"),
                 (["-MD", "-MT", "t", "-MF", "deps", "-o", "x.o"], "deps"),
                 (["-Wp,-MMD,kbuild.d"], "kbuild.d"), (["-MM", "-MF", "only"], "only")]
        for cc in COMPILERS:
            for flags, name in forms:
                run(cc, "-DWEFT_EDITOR", INCLUDE, "-c", *flags, "answer.c", cwd=self.folder)
                expected = self.read(name)
                (self.folder / name).unlink()
                self.must(cc, "-c", *flags, "answer.c")
                self.assertEqual(self.read(name), expected, flags)
                self.assertIn(b"answer.c", expected)

    def test_output_is_the_same_from_run_to_run(self):
        for cc in COMPILERS:
            for output in ("1.o", "2.o"):
                self.must(cc, "-g", "-O2", "-c", "main.c", "-o", output)
            self.assertEqual(self.read("1.o"), self.read("2.o"))
            self.assertNotIn(b"weftc-", self.read("1.o"))

    def test_link_time_optimisation_coverage_and_shared_libraries_work(self):
        for cc in COMPILERS:
            self.must(cc, "-g3", "-O2", "-fPIC", "-shared", "answer.c", "base.c", LIBRARY,
                      *DEPENDENCIES, "-Wl,--no-undefined", "-o", "liba.so")
            extra = ["-flto", "--coverage"] if cc == "gcc" else []
            self.must(cc, "-O2", *extra, "main.c", "answer.c", "base.c", LIBRARY, *DEPENDENCIES)
            self.assertEqual(self.output_of("a.out"), "42\n")

    def test_ccache_behind_weftc_hits_on_the_second_build(self):
        for cc in COMPILERS:
            env = {"CCACHE_DIR": str(self.folder / f"cache-{cc}")}
            for _ in range(2):
                run("ccache", "--zero-stats", env=env)
                self.must("ccache", cc, *STRICT, "-g", "-MD", "-c", "answer.c", env=env)
            counts = dict(line.split("\t") for line in
                          run("ccache", "--print-stats", env=env).splitlines())
            self.assertEqual(counts["cache_miss"], "0")
            hits = int(counts["direct_cache_hit"]) + int(counts["preprocessed_cache_hit"])
            self.assertEqual(hits, 2)
            self.must(cc, "main.c", "answer.o", "base.c", LIBRARY)
            self.assertEqual(self.output_of("a.out"), "42\n")

    def test_a_cross_compiler_with_its_sysroot_builds_a_working_program(self):
        root = os.environ["WEFT_SOURCE_DIR"]
        library = [f"{root}/src/{layer}/{name}" for layer in ("core", "sync", "inspect")
                   for name in os.listdir(f"{root}/src/{layer}")
                   if name.endswith(".c") and name not in ("dump_on_signal.c", "seeds.c")]
        library += [f"{root}/src/main.c",
                    *(f"{root}/src/os/posix/{name}.c" for name in ("copies", "os", "valgrind"))]
        cc = ["aarch64-linux-gnu-gcc", "--sysroot=/", "-O1"]
        run(*cc, "-O0", "-D_GNU_SOURCE", INCLUDE, f"-I{root}/src", "-r", *library, "-o",
            "weft.o", cwd=self.folder)
        self.must(*cc, *STRICT, "-static", f"{root}/tests/weftc/cases/locals.c", "weft.o", "-lm")
        self.assertEqual(run("qemu-aarch64", self.folder / "a.out"), "ok\n")


class Failures(Project):
    def test_help_and_version_exist(self):
        self.assertIn("Usage: weftc", run(WEFTC, "--help"))
        self.assertRegex(run(WEFTC, "--version"), r"^weftc \d+\.\d+\.\d+\n")

    def test_a_bad_command_names_its_cause(self):
        self.write("loop", "@loop")
        for words, cause in [
                ([], "name the compiler"), (["main.c"], "name the compiler"),
                (["--fast", "gcc"], "'--fast'"), (["--max-frame=1k", "gcc"], "'1k'"),
                (["--emit", "gcc"], "needs a C file"), (["no-such-cc", "main.c"], "no-such-cc"),
                (["--check", "gcc"], "needs a C file"), (["-p", "."], "needs --check"),
                (["--check", "-p"], "needs the folder"), (["--check", "-p", "."], "no commands"),
                (["--check", "--emit", "gcc"], "cannot go with"),
                (["--check", "clang-tidy", "main.c"], "not clang-tidy"),
                (["gcc", "absent.c"], "absent.c"), (["gcc", "@loop"], "response files"),
                (["gcc", INCLUDE, "-c", "main.c", "-o", "./main.c"], "also an input")]:
            with self.subTest(words):
                result = attempt(WEFTC, *words, cwd=self.folder)
                self.assertNotEqual(result.returncode, 0)
                self.assertIn(cause, result.stdout)
        self.assertEqual(self.read("main.c").decode(), PROJECT["main.c"])

    def test_an_interrupt_leaves_no_temporary_file(self):
        self.write("slow-cc", '#!/bin/sh\ncase "$*" in *cpp-output*) echo stalled; '
                              'exec sleep 600;; esac\nexec gcc "$@"\n')
        (self.folder / "slow-cc").chmod(0o755)
        temporary = self.folder / "temporary"
        temporary.mkdir()
        for number in (signal.SIGINT, signal.SIGTERM):
            with subprocess.Popen([WEFTC, "./slow-cc", INCLUDE, "-S", "main.c"], cwd=self.folder,
                                  env={**os.environ, "TMPDIR": str(temporary)},
                                  preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
                                  stdout=subprocess.PIPE) as process:
                self.assertEqual(process.stdout.readline(), b"stalled\n")
                self.assertNotEqual(os.listdir(temporary), [])
                process.send_signal(number)
                self.assertEqual(process.stdout.read(), b"")
                self.assertEqual(process.wait(), -number)
            self.assertEqual(os.listdir(temporary), [])


class BuildSystems(Project):
    def build_with(self, *commands, program):
        for cc in COMPILERS:
            with self.subTest(cc):
                env = {"CC": f"{WEFTC} {cc}", "CFLAGS": f"{INCLUDE} -Wall -Wextra", "MAKEFLAGS": ""}
                self.write("answer.h", PROJECT["answer.h"])
                self.write(f"{cc}/.keep", "")
                for command in commands:
                    run(*command, cwd=self.folder / cc, env=env)
                self.assertEqual(self.output_of(f"{cc}/{program}"), "42\n")
                # Only the dependency files can tell the build that this matters.
                self.write("answer.h", PROJECT["answer.h"].replace("2 * n", "3 * n"))
                run(*commands[-1], cwd=self.folder / cc, env=env)
                self.assertEqual(self.output_of(f"{cc}/{program}"), "63\n")

    def test_make(self):
        self.write("Makefile", f"VPATH = ..\nCPPFLAGS = -MMD\nLDLIBS = {LIBRARY}\n"
                               f"main: {' '.join(OBJECTS)}\n-include *.d\n")
        self.build_with(["make", "-j4", "-f", "../Makefile"], program="main")

    def test_cmake(self):
        self.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\nproject(p C)\n"
                   f"add_executable(p {' '.join(SOURCES)})\ntarget_link_libraries(p {LIBRARY})\n")
        self.build_with(["cmake", "-GNinja", ".."], ["ninja", "-j4"], program="p")

    def test_meson(self):
        self.write("meson.build",
                   f"project('p', 'c')\nexecutable('p', {SOURCES}, link_args: '{LIBRARY}')\n")
        self.build_with(["meson", "setup", ".."], ["ninja", "-j4"], program="p")
