"""What weftc refuses or warns about, and how it says so.

In a sample, `@` stands before each place that a message must point at.
"""

import re

from support.commands import attempt
from toolchain import INCLUDE, STRICT, Scratch, in_parallel

PRELUDE = """#include <alloca.h>
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft.h>
async int f(int);
async int use(void *);
int plain(int);
"""


def in_async(body):
    return "async int g(int n) {\n" + body + "\nreturn n;\n}"


ERRORS = [
    ("has no 'await'", in_async("n = 1 +   @f(1);")),
    ("has no 'await'", in_async("await f(@f(1));")),
    ("has no 'await'", "int g(void) { return @f(1); }"),
    ("has no 'await'", "struct s { async int (*run)(int); };\nvoid g(struct s *s) { s->@run(1); }"),
    ("has no 'await'", "typedef async void job(void);\nvoid g(job **j) { @j[0](); }"),
    ("has no 'await'", "void late(void);\nvoid g(void) { @late(); }\nasync void late(void);"),
    ("has no 'await'", in_async("WEFT_GROUP(t); weft_spawn(&t, f(@f(1)));")),
    ("'weft_timeout' is async", in_async("@weft_timeout(1, f(1));")),
    ("not an async function", "int g(void) {\n\treturn @await f(1); }"),
    ("not an async function", "void g(void) { defer @weft_await f(1); }"),
    ("not an async function", "void g(void) {\n@WEFT_GROUP(t); }"),
    ("followed by a call", in_async("n = @await n;")),
    ("written call", in_async("WEFT_GROUP(t); weft_spawn(&t, @await f(1));")),
    ("plain function pointer", "int (*p)(int) = @f;"),
    ("plain function pointer", "void g(int (*p)(int)) { p = @&f; (void)p; }"),
    ("plain function pointer", "void take(int (*)(int));\nvoid g(void) { take(@f); }"),
    ("plain function pointer", "int (*g(void))(int) { return @f; }"),
    ("plain function pointer",
     "struct s { async int (*a)(int); int (*b)(int); } t[] = {{f, @f}, {.b = @f, .a = f}};"),
    ("cannot be 'pure'", "__attribute__((@pure)) async int g(void);"),
    ("cannot be 'const'", "async int g(void) __attribute__((nothrow, @__const__));"),
    ("cannot be 'noreturn'", "void g(void) __attribute__((@noreturn));\nasync void g(void);"),
    ("cannot be '_Noreturn'", "@_Noreturn async void g(void);"),
    ("cannot be 'returns_nonnull'", "async char *g(void) __attribute__((@returns_nonnull));"),
    ("jumps past the 'defer'", in_async("@goto in; defer plain(1); in:;")),
    ("jumps past the 'defer'", in_async("{ defer plain(1); in:; } if (n) @goto in;")),
    ("jumps past the 'defer'", in_async("switch (n) { case 0: defer plain(1); @case 1:; }")),
    ("out of a 'defer'", in_async("defer @return 1;")),
    ("out of a 'defer'", in_async("while (n) { defer { if (n) @break; @continue; } }")),
    ("out of a 'defer'", in_async("back: defer @goto back;")),
    ("into a 'defer'", in_async("defer { in:; } if (n) @goto in;")),
    ("variable length", in_async("int @v[n]; await use(v);")),
    ("variable length", in_async("typedef int @row[n]; await f(sizeof(row));")),
    ("variable length", in_async("int (*@p)[n] = malloc(1); await use(p);")),
    ("variable-length array", "async void g(int n, int @m[n][n]) { await use(m); }"),
    ("va_list", "async void g(va_list @list) { await f(va_arg(list, int)); }"),
    ("va_list", "void get(va_list *);\n" + in_async("va_list @l; get(&l); await f(1);")),
    ("variadic", "async void @g(int n, ...) { await f(n); }"),
    ("'alloca'", in_async("await use(\n@alloca(n));")),
    ("'setjmp'", "jmp_buf b;\n" + in_async("if (!\n@setjmp(b)) await f(1);")),
    ("'vfork'", "int vfork(void);\n" + in_async("await f(@vfork());")),
    ("computed or asm 'goto'", in_async("void *p = &&l; await f(1); @goto *p; l:;")),
    ("computed or asm 'goto'", 'void g(void) { defer plain(1); asm @goto("" : : : : l); l:; }'),
    ("inside this construct", in_async('asm("" : : "r"(@await f(1)));')),
    ("inside this construct", in_async("n = sizeof(char[@await f(1)]);")),
    ("loop's header", in_async("for (;;) while (({ if (n) @break; await f(1); })) n++;")),
    ("OpenMP", in_async("#pragma omp parallel for\n@for (int i = 0; i < 9; i++) await f(i);")),
    ("OpenMP", "void g(void) {\n#pragma omp parallel\n@{ defer plain(1); } }"),
    ("#pragma pack", in_async("#pragma pack(1)\n@struct s { char c; int i; } s; await use(&s);")),
    ("reads it", in_async("struct { int a, b; } @s = {1, s.a}; await use(&s);")),
    ("tied to a register", in_async('register long @r asm("r10") = n; await f(1); n = r;')),
    ("cannot be async", in_async("int x __attribute__((cleanup(@use))) = 0;")),
    ("followed by a call", in_async("n = @await !n;")),
    ("has no 'await'", in_async('n = "a" * 2; @f(1); await f(missing);')),
    ("cannot read this", in_async("int inner(void) @{ return 1; } await f(inner());")),
    ("dies before its group",
     in_async("WEFT_GROUP(t); while (n) { int x; weft_spawn(&t, use(@&x)); }")),
    ("dies before its group", in_async("WEFT_GROUP(t); char b[9]; weft_spawn(&t, use(@b + 1));")),
    ("dies before its group",
     in_async("WEFT_GROUP(t); { int x; weft_spawn(&t, weft_timeout(1, use(@&x)));\n"
              "if (n) return 1;\nawait weft_join(&t); }")),
    ("dies before its group", "void g(weft_group *t, int x) { weft_spawn(t, use(@&x)); }"),
    ("dies before its group", in_async("WEFT_GROUP(t); { int x; weft_try_spawn(&t, use(@&x)); }")),
    ("dies before its group", in_async("WEFT_GROUP(t); int x; weft_spawn_into(&t, @&x, f(1));")),
    ("dies before its group", in_async("WEFT_GROUP(t); int x; weft_spawn(&t, use(n ? @&x : 0));")),
    ("dies before its group",
     in_async("WEFT_GROUP(t); WEFT_GROUP(u); int x;\n"
              "weft_spawn(&t, use(@&x)); await weft_join(&u);")),
    ("'weft_emit' is async", in_async("@weft_emit(&n);")),
    ("WEFT_NO_KEYWORDS", "struct s { int @async; };\nint g(struct s *s) { return s->@async; }"),
    ("WEFT_NO_KEYWORDS", "void g(char *@async, int @await) { plain(@await + *@async); }"),
    ("WEFT_NO_KEYWORDS", "int @defer(void);\nvoid g(void) { int @defer = 0; @defer++; }"),
]

WARNINGS = [
    ("'errno'", in_async("if (plain(1) < 0) { await f(1);\nreturn @errno; }")),
    ("'errno'", in_async('if (await f(1) < 0) @perror("f");')),
    ("releases 'p'",
     in_async("WEFT_GROUP(t); void *p = malloc(1); @defer free(p); weft_spawn(&t, use(p));")),
    ("not declared async", in_async("await @plain(1);")),
]

CLEAN = [
    in_async("await f(1); if (plain(1) < 0) return errno;"),
    in_async("if (plain(1) < 0) { if (n) { await f(errno); return 0; } n = errno; }"),
    in_async("await f(1); errno = 0; n = errno;"),
    in_async("int x; void *p = malloc(1); defer free(p); WEFT_GROUP(t);\n"
             "weft_spawn(&t, use(&x)); weft_spawn(&t, use(p));"),
    in_async("WEFT_GROUP(t); { int x; weft_spawn(&t, use(&x)); await weft_join(&t); }"),
    in_async("WEFT_GROUP(t); static int x; weft_spawn(&t, use(&x)); weft_spawn(&t, use(\"s\"));"),
    "async int g(weft_group *t, int x) { weft_spawn(t, use(&x)); return await weft_join(t); }",
    "int (*p)(int) = (int (*)(int))f;\nasync int (*q)(int) = f;\nasync int (*r)(int) = plain;",
    "int g(void) { return sizeof f(1) + weft_run(f(1)); }",
    "int g(int n) { int inner(void) { return n; } return inner(); }",
]


def places_in(sample):
    text = PRELUDE + sample
    return [(number, match.start() - index + 1)
            for number, line in enumerate(text.split("\n"), 1)
            for index, match in enumerate(re.finditer("@", line))]


class Messages(Scratch):
    def compile(self, name, sample, *flags, compiler="gcc"):
        self.write(f"{name}.c", PRELUDE + sample.replace("@", "") + "\n")
        self.write(f"{name}.o", "from an earlier build")
        return self.weftc(compiler, *flags, "-c", f"{name}.c")

    def check_samples(self, samples, severity):
        results = in_parallel(lambda item: self.compile(f"s{item[0]}", item[1][1]),
                              enumerate(samples))
        for index, ((words, sample), result) in enumerate(zip(samples, results)):
            with self.subTest(sample):
                found = re.findall(r"^s\d+\.c:(\d+):(\d+): (\w+): (.*) \[weftc\]$", result.stdout,
                                   re.MULTILINE)
                self.assertEqual([(int(line), int(column)) for line, column, *_ in found],
                                 places_in(sample), result.stdout)
                for *_, level, problem in found:
                    self.assertEqual(level, severity)
                    self.assertIn(words, problem)
                self.assertEqual(result.returncode, int(severity == "error"))
                self.assertEqual((self.folder / f"s{index}.o").exists(), severity != "error")

    def test_each_refusal_points_at_its_place_and_leaves_no_output(self):
        self.check_samples(ERRORS, "error")

    def test_each_warning_points_at_its_place_and_compiles(self):
        self.check_samples(WARNINGS, "warning")

    def test_correct_code_draws_no_message(self):
        for sample in CLEAN:
            with self.subTest(sample):
                result = self.compile("clean", sample, *STRICT)
                self.assertEqual((result.returncode, result.stdout), (0, ""))

    def test_a_message_shows_the_line_a_caret_and_the_way_round(self):
        result = self.compile("x", in_async("\tn = /* é */ f(1);"))
        self.assertEqual(result.stdout, (
            "x.c:12:14: error: 'f' is async, but the call has no 'await' [weftc]\n"
            "   12 | \tn = /* é */ f(1);\n"
            "      | \t            ^\n"
            "      = write 'await' before the call, or hand it to weft_spawn\n"))

    def test_all_errors_of_a_file_come_in_one_run(self):
        sample = (in_async("f(1); int v[n]; await use(v); goto l; defer f(2); l:;") +
                  "\nint h(void) { return await f(1); }\nint i(void) { return missing; }")
        said = self.compile("x", sample).stdout
        self.assertEqual(said.count("[weftc]"), 5, said)
        self.assertIn("'missing' undeclared", said)

    def test_the_compilers_own_messages_are_those_of_a_plain_compile(self):
        samples = [
            in_async("int unused; int *p = await f(1); printf(\"%s\", await f(*p));"),
            in_async("struct { int a; } s = {await f(1)}; n = await f(s); n = s.b;"),
            in_async("defer plain(1); await f(1) await f(2);"),
            "#warning careful\n#pragma message \"note\"\n" + in_async("await f(1);"),
        ]
        for sample in samples:
            for compiler in ("gcc", "clang"):
                with self.subTest(sample, compiler=compiler):
                    result = self.compile("x", sample, "-Wall", "-O2", compiler=compiler)
                    plain = attempt(compiler, "-Wall", "-O2", "-DWEFT_EDITOR", INCLUDE, "-c", "x.c",
                                    cwd=self.folder)
                    self.assertRegex(result.stdout, r"x\.c:1[12]:\d+: (warning|error)")
                    self.assertEqual(result.stdout, plain.stdout)
                    self.assertEqual(result.returncode, plain.returncode)

    def test_a_warning_made_an_error_leaves_no_output(self):
        result = self.compile("x", in_async("int unused; await f(1);"), *STRICT)
        self.assertEqual(result.returncode, 1)
        self.assertFalse((self.folder / "x.o").exists())

    def test_the_long_words_work_beside_names_that_are_the_short_ones(self):
        self.write("x.c", "#define WEFT_NO_KEYWORDS\n#include <weft.h>\n"
                   "weft_async int g(int async, int await) {\n"
                   "    weft_defer async++;\n    return async + weft_await weft_sleep(await);\n}\n")
        self.assertEqual(self.must("gcc", *STRICT, "-c", "x.c"), "")

    def test_nesting_past_the_limit_is_refused(self):
        samples = {
            "nested more than 2000": [
                "n = " + "(" * 100_000 + "await f(1)" + ")" * 100_000 + ";",
                "{" * 100_000 + "await f(1);" + "}" * 100_000,
                "n = await f(1)" + " + n" * 5000 + ";",
                "if (await f(1)) n++;" + " else if (n) n++;" * 5000],
            "more than 20000 operators": ["n = " + "- " * 100_000 + "await f(1);",
                                          "if (n) " * 100_000 + "await f(1);"],
        }
        for words, bodies in samples.items():
            for body in bodies:
                with self.subTest(body[:30]):
                    result = self.compile("x", in_async(body))
                    self.assertEqual(result.returncode, 1)
                    self.assertIn(words, result.stdout)

    def test_nesting_within_the_limit_compiles(self):
        body = "if (await f(0)) n++;" + " else if (await f(n)) n++;" * 300
        for compiler in ("gcc", "clang"):
            result = self.compile("x", in_async(body), compiler=compiler)
            self.assertEqual((result.returncode, result.stdout), (0, ""))
