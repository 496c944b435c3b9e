"""The cases with the newest compilers, for scripts/test-compilers.

It puts those on PATH as `gcc` and `clang`. WEFTC has the newest libclang, and OLDER_WEFTCS lists
builds with older ones.
"""

import os

from toolchain import CASES, Scratch, attempt_build, libclang_version

NEWEST = CASES / "newest"
OLDER_WEFTCS = os.environ["OLDER_WEFTCS"].split(os.pathsep)
# These compilers have a C library of their own, and do not look among the system's headers.
UTHASH = ["-idirafter", "/usr/include"]
GCC = [["gcc", "-O0"], ["gcc", "-O2"]]
CLANG = [["clang", "-std=gnu23", "-O0"]]


class Newest(Scratch):
    def test_every_case_passes_under_the_default_standards(self):
        for source in sorted(CASES.glob("*.c")) + [CASES / "newer" / "c23.c"]:
            with self.subTest(source.name):
                self.check_case(source, [["gcc", "-O2", *UTHASH], ["clang", "-O0", *UTHASH]])

    def test_c23_is_translated(self):
        for name in ("keywords.c", "grammar.c"):
            with self.subTest(name):
                self.check_case(NEWEST / name, GCC + CLANG)

    def test_what_only_gcc_has_is_translated(self):
        self.check_case(NEWEST / "gcc.c", GCC)

    def test_an_older_libclang_translates_or_says_that_it_is_too_old(self):
        for weftc in OLDER_WEFTCS:
            release = libclang_version(weftc)
            with self.subTest(release=release):
                self.check_case(NEWEST / "keywords.c", GCC[:1] + CLANG, weftc)
                self.check_case(NEWEST / "gcc.c", GCC[:1], weftc)
                if release >= 19:
                    self.check_case(NEWEST / "grammar.c", GCC[:1], weftc)
                    continue
                refused = attempt_build(self.folder, ["gcc"], NEWEST / "grammar.c", "x", weftc)
                self.assertIn(f"libclang {release}, and some of C23 needs 19", refused.stdout)
                self.assertEqual(refused.returncode, 1)

    def test_what_cannot_be_translated_is_refused(self):
        self.check_refusals(["gcc", "-std=gnu2y", "-w"], [
            ("cannot read", "async void a(void) {\n"
                            "outer: for (;;) for (;;) { await weft_yield();\n@break outer; } }"),
            ("cannot read", "async void b(void) {\n@if (int i = await weft_yield(); i) {} }"),
            ("new meaning", "typedef int t; struct s { t m; };\n"
                            "async void c(void) { typedef long t;\n"
                            "@struct s { t m; } s; await weft_yield(); (void)&s; }"),
            ("may move", "async int d(void) { [[gnu::unused]] int i;\n"
                         "@return __builtin_has_attribute(i, unused); }"),
        ])
