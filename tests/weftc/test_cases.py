"""Each program in cases/ checks one part of the language, with real suspensions."""

from toolchain import BUILDS, CASES, INCLUDE, LIBRARY, STRICT, Scratch, libclang_version


class Cases(Scratch):
    def test_every_case_passes_under_each_compiler(self):
        sources = sorted(CASES.glob("*.c"))
        self.assertGreater(len(sources), 5)
        sanitized = ["gcc", "-O0", "-fsanitize=address,undefined", "-fno-sanitize-recover=all",
                     "--param=asan-instrumentation-with-call-threshold=0"]
        for_debugging = ["gcc", "-g"]
        hardened = ["gcc", "-O1", "-D_FORTIFY_SOURCE=2", "-fstack-protector-strong",
                    "-ftrivial-auto-var-init=pattern"]
        for source in sources:
            with self.subTest(source.name):
                self.check_case(source, BUILDS + [sanitized, for_debugging, hardened])

    def test_async_functions_in_system_headers_are_translated(self):
        self.write("defers.c", (CASES / "defers.c").read_text())
        for compiler in ("gcc", "clang"):
            self.must(compiler, *STRICT, "-isystem", CASES, "-isystem", INCLUDE[2:],
                      "-include", "weft.h", "defers.c", LIBRARY)
            self.assertEqual(self.output_of("a.out"), "ok\n")

    def test_each_standard_is_read_as_the_compiler_reads_it(self):
        standards = ["c89", "gnu89", "c99", "c11", "gnu17", "c2x"]
        self.check_case(CASES / "portable.c", [
            [compiler, "-std=" + standard, "-pedantic", "-Wno-c99-extensions"]
            for compiler in ("gcc", "clang") for standard in standards])

    def test_c23_is_translated_or_refused_as_libclang_allows(self):
        source = CASES / "newer" / "c23.c"
        if libclang_version() >= 18:
            self.check_case(source, [["gcc", "-O0"], ["gcc", "-O2"]])
        else:
            self.assertIn("weftc cannot read this", self.weftc("gcc", "-std=gnu2x", source).stdout)


class Refusals(Scratch):
    """What would compile to wrong code. One compile tries many samples."""

    def test_an_async_function_cannot_promise_what_a_suspension_belies(self):
        samples = [
            ("'a' cannot be 'const'", "@async int a(void) __attribute__((__const));"),
            ("'b' cannot be 'const'", "@[[gnu::const]] async int b(void);"),
            ("'c' cannot be 'pure'", "@async int (c [[__gnu__::__pure__]])(void);"),
            ("'unsequenced'", "@async int d(void) [[unsequenced]];"),
            ("'reproducible'", "@async int (*e(void) [[__reproducible__]])[2];"),
            ("'noreturn'", "@[[noreturn]] async void f(void);"),
            ("'copy'", "int g(void);\n@async int h(void) __attribute__((copy(g)));"),
            ("'i' cannot be 'const'", "@async int (*i)(void) __attribute__((const));"),
            ("'j' cannot be 'const'",
             "struct s {\n@async int (*j)(void) __attribute__((const)); };"),
            ("'k' cannot be 'const'", "@void l(async int (*k)(void) __attribute__((const))) {}"),
            ("'n' cannot be 'unsequenced'", "@typedef int m(void) [[unsequenced]];\nasync m n;"),
            ("'p' cannot be 'const'", "@int o(void) __attribute__((const));\nasync typeof(o) p;"),
            ("'r' cannot be 'const'", "typedef int q(void);\n@async const q r;"),
            ("'t' cannot be 'pure'",
             "async int t(void);\nvoid u(void) {\n@int t(void) __attribute__((pure)); }"),
            ("", "int v(void) __attribute__((pure)), w(void);\nasync int w(void);"),
            ("", "async int x(int (*)(void) __attribute__((const)), const int);"),
            ("", "async int y(void) __attribute__((aligned(sizeof(const long))));"),
        ]
        self.check_refusals(["gcc", "-std=gnu2x", "-w"], samples)

    def test_no_pragma_or_attribute_that_matters_is_dropped(self):
        self.check_refusals(["gcc", "-std=gnu2x", "-w"], [
            ("scalar_storage_order", "async void a(void) {\n#pragma scalar_storage_order default\n"
                                     "@struct s { int i; } s; await weft_yield(); (void)&s; }"),
            ("scalar_storage_order", "#pragma scalar_storage_order big-endian\n"
                                     "@async void b(void) {}\n"
                                     "#pragma scalar_storage_order default\nasync void c(void) {}"),
            ("'musttail'", "int d(int n) { defer d(0);\n@[[gnu::musttail]] return d(n); }"),
            ("OpenMP", "async void e(void) {\n@[[omp::directive(parallel)]] d(1); }"),
            ("one cleanup function", "void f(int *), g(int *);\nasync void h(void) {\n"
                                     "@int i __attribute__((cleanup(f), cleanup(g))); }"),
        ])
        self.check_refusals(["clang", "-w"], [
            ("cannot be 'pure'",
             "#pragma clang attribute push (__attribute__((pure)), apply_to = function)\n"
             "@async int a(void);\n#pragma clang attribute pop\nasync int b(void);"),
            ("ms_struct",
             "async void c(void) {\n#pragma ms_struct on\n@struct s { int i : 1; }; }"),
        ])

    def test_directives_inside_a_function_reach_the_compiler(self):
        self.write("x.c", '#include <weft.h>\nasync void f(void) {\n#define INSIDE 1\n'
                          'await weft_yield();\n#ident "inside"\n}\n')
        assembly = self.must("gcc", "-g3", "-S", "x.c", "-o", "-")
        self.assertRegex(assembly, r'\.ident\s+"inside"')
        self.assertIn('"INSIDE 1"', assembly)
