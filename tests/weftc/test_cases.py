"""Each program in cases/ checks one part of the language, with real suspensions."""

import re

from toolchain import (BUILDS, CASES, INCLUDE, LIBRARY, STRICT, Scratch, in_parallel,
                       libclang_version)


class Cases(Scratch):
    def check(self, source, builds):
        header = re.match(r"/\* flags: (.*) \*/", source.read_text())
        flags = header.group(1).split() if header else []

        def build_and_run(build):
            program = source.stem + "".join(build)
            self.assertEqual(self.build([*build, *STRICT, *flags], source, program), "")
            self.assertEqual(self.output_of(program), "ok\n")

        in_parallel(build_and_run, builds)

    def test_every_case_passes_under_each_compiler(self):
        sources = sorted(CASES.glob("*.c"))
        self.assertGreater(len(sources), 5)
        sanitized = ["gcc", "-O0", "-fsanitize=address,undefined", "-fno-sanitize-recover=all",
                     "--param=asan-instrumentation-with-call-threshold=0"]
        for_debugging = ["gcc", "-g"]
        for source in sources:
            with self.subTest(source.name):
                self.check(source, BUILDS + [sanitized, for_debugging])

    def test_async_functions_in_system_headers_are_translated(self):
        self.write("defers.c", (CASES / "defers.c").read_text())
        for compiler in ("gcc", "clang"):
            self.must(compiler, *STRICT, "-isystem", CASES, "-isystem", INCLUDE[2:],
                      "-include", "weft.h", "defers.c", LIBRARY)
            self.assertEqual(self.output_of("a.out"), "ok\n")

    def test_each_standard_is_read_as_the_compiler_reads_it(self):
        standards = ["c89", "gnu89", "c99", "c11", "gnu17", "c2x"]
        self.check(CASES / "portable.c", [
            [compiler, "-std=" + standard, "-pedantic", "-Wno-c99-extensions"]
            for compiler in ("gcc", "clang") for standard in standards])

    def test_c23_is_translated_or_refused_as_libclang_allows(self):
        source = CASES / "newer" / "c23.c"
        if libclang_version() >= 18:
            self.check(source, [["gcc", "-O0"], ["gcc", "-O2"]])
        else:
            self.assertIn("weftc cannot read this", self.weftc("gcc", "-std=gnu2x", source).stdout)
