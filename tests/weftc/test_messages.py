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


def each_in_async(*bodies, start="", before=""):
    """One sample with a function for each body, so that they share a compile."""
    return before + "\n".join(in_async(start + body).replace(" g(", f" g{index}(", 1)
                              for index, body in enumerate(bodies))


FOR_LOANS = """#include <string.h>
struct job { int id; char name[8]; long total; };
weft_stream *s;
weft_chan *chan;
weft_event done;
char shared[8];
async int serve(void *, int);
async int read_job(weft_stream *, struct job *);
"""

FOR_LOCKS = """#include <pthread.h>
#include <threads.h>
pthread_mutex_t m, other;
struct table { pthread_rwlock_t lock; } *table;
pthread_spinlock_t spin;
pthread_cond_t changed;
mtx_t c11;
void unlock_all(void);
void drop(pthread_mutex_t **);
"""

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
    ("out of a 'defer'", in_async("while (n) { defer { if (n) @break; @continue; } n--; }")),
    ("nursery cannot stand in a 'defer'", in_async("defer { @WEFT_NURSERY(t); await f(1); }")),
    ("cannot return the failure", "async size_t g(void) { @WEFT_NURSERY(t);\nreturn 0; }"),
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
    ("'alloca'", each_in_async(
        "await use((@alloca)(n));",
        "await use((*@alloca)(n));",
        "await use(_Generic(n, default: @alloca)(n));",
        "void *(alloca)(size_t);\nawait use((@alloca)(n));",
        "await use(@__builtin_alloca_with_align(n, 64));",
        "await use(@_alloca(n));",
        before="void *_alloca(size_t);\n")),
    ("'alloca'", "WEFT_FRAME(int, g) { void *p; };\nasync int g(void) { return WEFT_START(g); }\n"
     "WEFT_BEGIN(g, l)\nl->p = (@alloca)(9);\nWEFT_AWAIT(use(l->p));\nWEFT_END"),
    ("memory from 'alloca'", "void g(weft_group *t) {\nweft_spawn(t, use((@alloca)(9))); }"),
    ("in a function that awaits", each_in_async(
        "if (!(@setjmp)(b)) await f(1);",
        "if (!@save_after(b)) await f(1);",
        "if (!@save_before(b)) await f(1);",
        "@pthread_cleanup_push(free, 0);\nawait f(1);\npthread_cleanup_pop(0);",
        before="#include <pthread.h>\njmp_buf b;\n"
        'int save_after(jmp_buf) __asm__("_setjmp") __attribute__((nothrow, returns_twice));\n'
        "__attribute__((__returns_twice__)) extern int save_before(jmp_buf);\n")),
    ("whole body", each_in_async(
        "if (n) @defer plain(1);",
        "if (n) plain(0); else @defer { await f(1); }",
        "while (n--) @defer plain(1);",
        "for (; n; n--) @defer plain(1);",
        "do @defer plain(1); while (0);",
        "switch (n) case 1: @defer plain(1);",
        "if (n) here: @defer plain(1);",
        "defer @defer plain(1);",
        before="void h(char *p) { if (p) @defer free(p); }\n")),
    ("and a call", each_in_async(
        "@weft_spawn(f(1));",
        "WEFT_GROUP(t);\n@weft_spawn(&t);",
        "await @weft_spawn_now(f(1));",
        "n = @weft_try_spawn(f(1));",
        "@weft_spawn_into(&n, f(1));",
        "await @weft_spawn_limited(&n, f(1));",
        "@weft_loop_spawn(f(1));",
        "await @weft_timeout(f(1));")),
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
    ("dies before its group",
     in_async("WEFT_NURSERY(t); int x; await weft_spawn_limited(&t, 2, use(@&x));")),
    ("dies before its group", in_async("WEFT_GROUP(t); int x; weft_spawn_into(&t, @&x, f(1));")),
    ("dies before its group", in_async("WEFT_GROUP(t); int x; weft_spawn(&t, use(n ? @&x : 0));")),
    ("dies before its group",
     in_async("WEFT_GROUP(t); WEFT_GROUP(u); int x;\n"
              "weft_spawn(&t, use(@&x)); await weft_join(&u);")),
    ("'weft_emit' is async", in_async("@weft_emit(&n);")),
    ("WEFT_NO_KEYWORDS", "struct s { int @async; };\nint g(struct s *s) { return s->@async; }"),
    ("WEFT_NO_KEYWORDS", "struct a { _Atomic(int) @async; };\nstruct b { __typeof__(1) @async; };\n"
     "struct c { int @async __attribute__((packed)); };\n"
     "struct d { int __attribute__((packed)) @async; };"),
    ("WEFT_NO_KEYWORDS", "void g(char *@async, int @await) { plain(@await + *@async); }"),
    ("WEFT_NO_KEYWORDS", "int @defer(void);\nvoid g(void) { int @defer = 0; @defer++; }"),
]

WARNINGS = [
    ("'errno'", in_async("if (plain(1) < 0) { await f(1);\nreturn @errno; }")),
    ("'errno'", in_async('if (await f(1) < 0) @perror("f");')),
    ("releases 'p'",
     in_async("WEFT_GROUP(t); void *p = malloc(1); @defer free(p); weft_spawn(&t, use(p));")),
    ("not declared async", in_async("await @plain(1);")),
    ("runs at once", each_in_async(
        "if (n) { @defer plain(1); }",
        "char *p = 0; if (n) { p = malloc(1); @defer free(p); } await use(p);",
        "while (n--) { plain(0); @defer plain(1);; }",
        "do { @defer plain(1); } while (0);",
        "if (n) {\n@WEFT_DEADLINE(limit, 1); } await f(1);")),
    ("spins", each_in_async(
        "@for (;;) { await weft_sleep(1); plain(1); }",
        "@while (1) (void)await f(1);",
        "@do { await f(1); if (n) continue; } while (true);",
        "@for (;; await f(1)) switch (n) { case 1: break; }",
        "@for (;;) { while (n) break; again: await f(1); if (n) goto again; }",
        "for (;;) @for (;;) await f(1);",
        before="async int main(void) { WEFT_DEADLINE(d, 1);\n@for (;;) await f(1); }\n")),
    ("which the loop overwrites", each_in_async(
        "while (await weft_read(s, b, 8) > 0) weft_spawn(&t, serve(@b, n++));",
        "while (await weft_read(s, p, 8) > 0) weft_spawn(&t, use(@p));",
        'while (n--) { sprintf(shared, "%d", n); weft_spawn(&t, use(@shared)); }',
        "for (; n > 0; n--) weft_spawn(&t, use((void *)&@n));",
        "while (n--) { j.id = n; weft_try_spawn(&t, use(&@j)); }",
        "while (n--) { j = (struct job){n}; await weft_spawn_now(&t, serve(@j.name, n)); }",
        "while (!await weft_chan_recv(chan, &j)) weft_spawn(&t, weft_timeout(1, use(&@j)));",
        "while (!await read_job(s, &j)) weft_spawn(&t, use(&@j));",
        "while (fgets(b, 8, stdin)) while (n--) { weft_spawn(&t, use(@b)); break; }",
        start="char b[8], *p = malloc(8); struct job j; WEFT_GROUP(t);\n", before=FOR_LOANS)),
    ("held across", each_in_async(
        "pthread_mutex_lock(&m); @await f(1); await f(2); pthread_mutex_unlock(&m);",
        "pthread_mutex_lock(&m); defer pthread_mutex_unlock(&m); if (n) @await f(1);",
        "pthread_rwlock_rdlock(&table->lock); while (@await f(1)) n++;",
        "if (pthread_spin_trylock(&spin) == 0) @await f(1);",
        "if (mtx_lock(&c11) != thrd_success) return await f(0); @await f(1);",
        "while (pthread_mutex_trylock(&m)) await f(0); @await f(1);",
        "pthread_mutex_lock(&m); if (n) { pthread_mutex_unlock(&m); return 0; } @await f(1);",
        "pthread_mutex_lock(&m); pthread_mutex_lock(&other); pthread_mutex_unlock(&other);\n"
        "while (n) pthread_cond_wait(&changed, &m); switch (n) { case 1: @await f(1); }",
        "pthread_mutex_lock(&m); defer pthread_mutex_unlock(&m); defer @await f(1);",
        before=FOR_LOCKS)),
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
    each_in_async(
        "struct { int alloca; } s = {.alloca = 1}; int vfork = s.alloca; await f(vfork);",
        "n = plain(*(char *)memset(alloca(n), 0, n));",
        "defer if (n) plain(1);\n{ defer await f(1); }\nif (n) { defer plain(1);\nplain(2); }",
        "for (;;) if (await f(1) < 0) break;",
        "for (;;) { n = await f(1); plain(n); }",
        "while (!weft_cancelled()) await f(1);",
        "for (;;) { await f(1); if (plain(1)) return 1; }",
        "for (;;) { await f(1); switch (n) { case 1: goto out; } } out:;",
        "for (;;) { await f(1); if (plain(1)) exit(1); }",
        "for (;;) { await f(1); if (plain(1)) die(); }",
        "for (;;) { defer await f(1); plain(1); }",
        before="#include <string.h>\n_Noreturn void die(void);\n"
        "int late(void) __attribute__((cold)) async;\n"
        "async int main(void) { for (;;) await f(1); }\n"),
    each_in_async(
        "while (n--) { await weft_read(s, b[n], 8); weft_spawn(&t, use(b[n])); }",
        "while (await weft_read(s, b, 8) > 0) { weft_spawn(&t, use(b)); await weft_join(&t); }",
        "while (await weft_read(s, b, 8) > 0) if (n) { weft_spawn(&t, use(b)); break; }",
        "while (n--) { j.id = n; weft_spawn(&t, use(&j)); await weft_event_wait(&done); }",
        "while (n--) { j.id = n; weft_spawn(&t, serve(&j, n)); }",
        "while (n--) { j.id = n; weft_spawn(&t, use(&j.total)); }",
        "while (n--) { j.total++; weft_spawn(&t, use(&j.total)); }",
        "while (n--) { strcpy(shared, j.name); weft_spawn(&t, use(j.name)); }",
        "for (j.id = 0; n; n--) weft_spawn(&t, use(&j));",
        "while (n--) { char *p = malloc(8); await weft_read(s, p, 8); weft_spawn(&t, use(p)); }",
        "for (char *p; (p = malloc(8));) { await weft_read(s, p, 8); weft_spawn(&t, use(p)); }",
        start="char b[8][8] = {0}; struct job j = {0}; plain(**b + j.id); WEFT_GROUP(t);\n",
        before=FOR_LOANS),
    each_in_async(
        "pthread_mutex_lock(&m); n++; pthread_mutex_unlock(&m); await f(1);",
        "{ pthread_mutex_lock(&m); defer pthread_mutex_unlock(&m); n++; } await f(1);",
        "for (;;) { pthread_mutex_lock(&m); defer pthread_mutex_unlock(&m); if (n++) break; }\n"
        "await f(1);",
        "while (pthread_mutex_trylock(&m) != 0) { await f(1); } pthread_mutex_unlock(&m);",
        "pthread_mutex_lock(&m);\n"
        "while (n--) { pthread_mutex_unlock(&m); await f(1); pthread_mutex_lock(&m); }",
        "if (n) { pthread_mutex_lock(&m); } plain(1); if (n) { unlock_all(); } await f(1);",
        "pthread_mutex_t *p = &m; pthread_mutex_lock(&m); pthread_mutex_unlock(p); await f(1);",
        "{ __attribute__((cleanup(drop))) pthread_mutex_t *p = &m; pthread_mutex_lock(p); }\n"
        "await f(1);",
        "defer await f(1);\npthread_mutex_lock(&m);\ndefer pthread_mutex_unlock(&m);",
        before=FOR_LOCKS),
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

    def test_a_missing_group_is_told_without_the_compilers_noise(self):
        result = self.compile("x", in_async("weft_spawn(f(1));"))
        self.assertEqual(result.stdout, (
            "x.c:12:1: error: 'weft_spawn' needs a group and a call [weftc]\n"
            "   12 | weft_spawn(f(1));\n"
            "      | ^\n"
            "      = write 'weft_spawn(&group, work(x))'\n"))

    def test_a_spawn_now_without_await_is_offered_weft_spawn_in_its_place(self):
        said = self.compile("x", in_async("WEFT_GROUP(t); weft_spawn_now(&t, f(1));") +
                            "\nvoid h(weft_group *t) { weft_spawn_now(t, f(1)); }").stdout
        self.assertEqual(re.findall("^ +=(.*)", said, re.MULTILINE), [
            " write 'await' before it, or use weft_spawn, which only queues the task",
            " plain code cannot wait for the task to start: use weft_spawn"])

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


class WithoutWeftc(Scratch):
    """`async` has no marker to turn into, so it must not swallow a name."""

    def verdicts(self, code, standard="-std=c11"):
        self.write("system/other.h", "struct other { int before; int async; int after; };\n")
        self.write("own.h", "typedef async int own(void);\n")
        self.write("first.h", "async int f(void);\nstruct s { async int (*run)(int); };\n")
        self.write("x.c", code + "\n")
        return [attempt(compiler, standard, "-pedantic", *STRICT, INCLUDE, "-isystem", "system",
                        "-fsyntax-only", "x.c", cwd=self.folder) for compiler in ("gcc", "clang")]

    def assert_compiles(self, code, standard="-std=c11"):
        for result in self.verdicts(code, standard):
            self.assertEqual((result.returncode, result.stdout), (0, ""))

    def assert_refused(self, code, words):
        for result in self.verdicts(code):
            self.assertRegex(result.stdout, f"error: .*{words}")

    def test_a_member_stays_beside_the_header_of_a_weft_library(self):
        self.assert_compiles("#include <weft/time.h>\n#include <other.h>\n"
                             "int get(struct other *o) { return o->async; }")

    def test_a_later_header_with_such_a_member_is_refused(self):
        self.assert_refused("#include <weft.h>\n#include <other.h>", "expected")

    def test_a_header_can_start_a_declaration_with_the_word(self):
        self.assert_compiles('#include <weft.h>\n#include "first.h"')

    def test_an_earlier_headers_variable_does_not_vanish_from_an_expression(self):
        self.assert_refused("extern int async;\n#include <weft.h>\n"
                            "int get(void) { return async - 1; }", "expected")

    def test_the_main_file_can_mark_every_kind_of_declaration(self):
        self.assert_compiles("#include <other.h>\n#include <weft.h>\n"
                             '_Static_assert(sizeof(struct other) == 3 * sizeof(int), "");\n'
                             "async int f(int);\nextern async int g(async int (*)(int));\n"
                             "typedef async int job(int);\nstruct s { async int (*run)(int); };\n"
                             "job *get(void) { return (async int (*)(int))f; }")

    def test_the_word_is_pedantic_c89(self):
        self.assert_compiles("#include <weft.h>\nasync int f(void);", "-std=c89")

    def test_a_program_can_give_its_own_headers_the_word(self):
        self.assert_compiles('#define async weft_async\n#include <weft.h>\n#include "own.h"')
