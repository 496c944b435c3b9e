"""Each protection gives the same verdict on an async function as on a plain one."""

import re

from support.commands import attempt
from toolchain import LIBRARY, Scratch, in_parallel

# Each body becomes two functions. The plain one has nothing in place of PAUSE.
FRAMEWORK = """#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft.h>
static void *volatile seen;
static volatile size_t one = 1;
static __attribute__((noinline)) void scribble(void *to, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((volatile char *)to)[i] = 'x';
}
static async void dirty(void) {
    char litter[64];
    scribble(seen = litter, sizeof litter);
    await weft_yield();
}
%s
async int main(int count, char **words) {
    (void)count;
    await dirty();
%s
    return 99;
}
"""

SOUND = {
    "fills_its_buffers": """char a[13], b[3]; long n;
        memset(seen = a, 1, 13 * one); scribble(b, 3); scribble(&n, sizeof n); PAUSE;
        printf("%d %c", a[12], b[2]);""",
    "jumps_into_scopes": """int rounds = 0;
        switch (one) { char a[9]; case 1: scribble(a, 9); PAUSE; seen = a; }
        goto inside;
        while (rounds++ < 2) { char b[5]; inside: scribble(b, 5); PAUSE; if (rounds) continue; }
        { char c[7]; again: scribble(c, 7); PAUSE; if (rounds++ < 5) goto again; }
        printf("%d", rounds);""",
    "renews_a_literal": """int *p = 0, rounds = 3;
        again: p = &(int){p ? *p + 1 : 1}; PAUSE;
        if (--rounds) goto again;
        printf("%d", *p);""",
    "keeps_its_alignment": """_Alignas(64) char a[8]; seen = a; PAUSE;
        printf("%zu", __alignof__(__extension__ a));""",
    "defers_in_scope": """for (;;) {
            char a[4] = "abc"; char *p = a; defer printf("%s", p);
            { char b[4]; scribble(b, 4); PAUSE; if (one) break; }
        }""",
}

SIZES = {
    "has_sizes": """char a[16]; struct { char head[4]; int tail; } s; long n;
        size_t k = one; seen = a, seen = &s, seen = &n; PAUSE;
        printf("%zu %zu %zu %zu %zu %zu",
               __builtin_object_size(a, 0), __builtin_object_size(&a[2], 0),
               __builtin_object_size(s.head, 1), __builtin_object_size(&s, 0),
               __builtin_object_size(&n, 0), __builtin_dynamic_object_size(a + k, 0));""",
}

LIBRARY_OVERFLOWS = {
    "copies_too_much": """char a[16], b[16]; seen = b;
        memcpy(a, "more than sixteen bytes", 22 * one); PAUSE; puts(a);""",
    "clears_through_a_pointer": "char a[16], *p = a; PAUSE; memset(p, 0, 17 * one); puts(p);",
    "clears_a_literal_later": "char *p = (char[8]){0}; PAUSE; memset(p, 0, 9 * one); puts(p);",
    "prints_too_much": 'char a[200]; PAUSE; snprintf(a, 201 * one, "%d", 1); PAUSE; puts(a);',
    "prints_past_a_scalar": 'char c; seen = &c; PAUSE; snprintf(&c, 2 * one, "%s", "x"); PAUSE;',
    "clears_past_a_literal": "char *p = memset((char[8]){0}, 0, 9 * one); PAUSE; puts(p);",
}

SMALL_OVERFLOWS = {
    "writes_one_past": "char a[13], b[16]; seen = b; PAUSE; scribble(a, 14);",
    "writes_one_before": "char a[16], b[16]; seen = a; PAUSE; scribble(b - one, 1);",
    "uses_after_its_block": "{ char a[8]; seen = a; PAUSE; } scribble(seen, 1);",
    "uses_after_a_break": """for (;;) { long n; seen = &n; PAUSE; if (one) break; }
        PAUSE; scribble(seen, 1);""",
    "uses_after_a_goto": """{ char a[8]; seen = a; PAUSE; if (one) goto out; }
        out: scribble(seen, 1);""",
}

SMASHES = {
    "smashes_before_a_wait": "char a[32]; scribble(a, 48); PAUSE;",
    "smashes_after_a_wait": """char a[32]; long n = (long)one; seen = a; PAUSE;
        scribble(a, 48); seen = (void *)n;""",
}

UNSET = {
    "reads_an_unset_buffer": """unsigned char a[64]; seen = a; PAUSE;
        printf("%x %x", ((unsigned char *)seen)[8], ((unsigned char *)seen)[63]);""",
    "reads_an_unset_number": 'unsigned n; PAUSE; printf("%x", n);',
    "reads_a_reused_buffer": """for (int i = 0; i < 2; i++) {
        unsigned char a[9]; seen = a; PAUSE; printf("%x ", *(unsigned char *)seen);
        scribble(a, 9); }""",
}

STOPS = r"buffer overflow detected|stack smashing detected|AddressSanitizer"
OLD_CLANG = "-enable-trivial-auto-var-init-zero-knowing-it-will-be-removed-from-clang"


class Matrix(Scratch):
    def verdicts(self, command, bodies):
        """For each body, what the plain and the async function print, or why they are stopped."""
        functions, calls = [], []
        for name, body in bodies.items():
            for form, keyword, pause in ("plain", "", ""), ("async", "async", "await"):
                code = body.replace("PAUSE", pause and "await weft_yield()")
                function = f"{form}_{name}"
                functions.append(f"__attribute__((noinline)) {keyword} void {function}(void) "
                                 f"{{ {code} }}")
                calls.append(f'if (!strcmp(words[1], "{function}")) '
                             f"{{ {pause} {function}(); return 0; }}")
        source = self.write(f"{command[0]}.c", FRAMEWORK % ("\n".join(functions), "\n".join(calls)))
        self.must(*command, "-w", source, LIBRARY, "-o", command[0])

        def verdict(function):
            process = attempt(self.folder / command[0], function)
            stop = re.search(STOPS, process.stdout)
            return stop[0] if stop else f"{process.returncode}: {process.stdout}"
        return {name: (verdict(f"plain_{name}"), verdict(f"async_{name}")) for name in bodies}

    def check(self, flags, bodies, expected, for_clang=()):
        commands = [["gcc", *flags], ["clang", *flags, *for_clang]]
        results = in_parallel(lambda command: self.verdicts(command, {**SOUND, **bodies}), commands)
        for command, verdicts in zip(commands, results):
            for name, (plain, translated) in verdicts.items():
                with self.subTest(name, command=command):
                    self.assertEqual(translated, plain)
                    self.assertRegex(translated, expected if name in bodies else "^0: .")

    def test_a_variable_in_the_frame_has_its_own_size(self):
        self.check(["-O2"], SIZES, "^0: 16 14 4 8 8 15$")

    def test_fortified_calls_stop_at_the_end_of_a_variable(self):
        self.check(["-O2", "-D_FORTIFY_SOURCE=3"], LIBRARY_OVERFLOWS, "buffer overflow")

    def test_address_sanitizer_sees_overflows_and_ended_scopes(self):
        self.check(["-fsanitize=address"], SMALL_OVERFLOWS, "AddressSanitizer")

    def test_address_sanitizer_works_with_the_other_protections(self):
        flags = ["-O2", "-fsanitize=address,undefined", "-fno-sanitize=object-size",
                 "-fstack-protector-all", "-ftrivial-auto-var-init=pattern"]
        self.check(flags, SMALL_OVERFLOWS, "AddressSanitizer")

    def test_the_canary_catches_a_smashed_frame(self):
        self.check(["-O2", "-fstack-protector-strong"], SMASHES, "stack smashing")
        self.check(["-fstack-protector"], SMASHES, "stack smashing")

    def test_unset_variables_are_filled(self):
        self.check(["-O2", "-ftrivial-auto-var-init=zero"], UNSET, "^0: [0 ]+$", [OLD_CLANG])
        self.check(["-ftrivial-auto-var-init=pattern"], UNSET, "^0: (fe|aa| )+$")

    def test_no_protection_leaves_a_trace_unless_it_is_asked_for(self):
        body = SOUND["fills_its_buffers"].replace("PAUSE", "await weft_yield()")
        self.write("x.c", FRAMEWORK % (f"async void f(void) {{ {body} }}", ""))
        code = self.must("--emit", "gcc", "-O2", "-fno-stack-protector", "-U_FORTIFY_SOURCE", "x.c")
        own = code[code.index("weft__frame_dirty"):]
        self.assertNotRegex(own, "weft__(sized|canary|gap|arrive|uncounted)|__builtin_memset")
