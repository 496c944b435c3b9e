"""Frames hold only what lives across an await."""

import re

from toolchain import Scratch

HEADER = 16

FRAMES = """#include <weft.h>
async int use(void *);
void plain(void *);
async void empty(void) { await use(0); }
async void dead(void) { long a = 1, b[100]; b[a] = a; plain((void *)b[a]); await use(0); }
async void overwritten(void) { long a; while ((a = await use(0))) plain((void *)a); }
async void live(void) { long a = await use(0); await use(0); plain((void *)a); }
async void own_block(void) { { char b[4096]; plain(b); } await use(0); }
async void afterwards(void) { await use(0); char b[4096]; plain(b); }
async void escaped(void) { char b[4096]; plain(b); await use(0); }
async void disjoint(void) { { char a[4096]; await use(a); } { long b[512]; await use(b); } }
async void wrapper(void) { await escaped(); }
async void parameters(long a, long b) { await use((void *)a); plain((void *)b); }
"""

HOMES = """#include <string.h>
#include <weft.h>
async int use(void *);
static void borrow(long *p) { ++*p; }
static void borrow_through(long p[]) { borrow(&p[0]); }
void replaceable(long *p) { ++*p; }
static int deferrable(long *p) { return (int)*p; }
async long f(long n) {
    %s;
    await use(0);
    return %s;
}
"""


class Homes(Scratch):
    def pinned(self, statements, result="v[n]"):
        """The variables that the body reaches through the frame, other than to save them."""
        self.write("x.c", HOMES % (statements, result))
        code = self.must("--emit", "gcc", "-P", "x.c")
        reached = re.findall(r"(?<!&)weft__self->(v\d*)\b(?!\);)", code)
        return set(reached).difference(re.findall(r"weft__self->(v\d*) = \1;", code))

    def test_small_variables_that_nobody_points_to_stay_c_variables(self):
        for statements in ("long v[8] = {n}", "long v[8] = {n}; n += sizeof &v",
                           "long v[256]; for (int i = 0; i < 256; i++) v[i] = n",
                           "long v[32], i = 0; again: v[i] = n; if (++i < 32) goto again",
                           "const long v[100] = {1, 2}", "long v[2]; memset(v, 0, sizeof v)",
                           "long v[2] = {n}; borrow(v); borrow(&v[1]); borrow_through(v)"):
            with self.subTest(statements):
                self.assertEqual(self.pinned(statements), set())

    def test_the_others_live_in_the_frame(self):
        for statements in ("long v[9] = {n}", "long v[9]; do v[0] = n; while (0)",
                           "long v[257]; for (int i = 0; i < 257; i++) v[i] = n",
                           "long v[9]; for (int i = 0; i < 9; i++) v[i] = await use(0)",
                           "volatile long v[1] = {n}", "const long v[1] = {n}",
                           "long v[1] = {n}; replaceable(v)",
                           "long v[1] = {n}; borrow(&v[await use(0)])",
                           "long v[1] = {n}; await weft_timeout(1, deferrable(v))"):
            with self.subTest(statements):
                self.assertEqual(self.pinned(statements), {"v"})

    def test_the_variables_of_the_innermost_loop_are_the_last_to_go_to_the_frame(self):
        names = [f"v{i}" for i in range(66)]
        declared = "long " + ", ".join(f"{name} = n" for name in names)
        total = " + ".join(names)
        self.assertEqual(self.pinned(declared, total), set(names[16:]))
        loops = f"{declared}; while ({total}) while (v65) v65--"
        self.assertEqual(self.pinned(loops, total), {"v63", "v64"})


class Frames(Scratch):
    def sizes(self, *compiler):
        self.write("x.c", FRAMES)
        said = self.must("--frame-sizes", *compiler, "-c", "x.c")
        return {name: int(size) for name, size in re.findall(r"x\.c:\d+: (\w+): (\d+) bytes", said)}

    def test_only_what_lives_across_an_await_takes_room(self):
        # Even an empty frame has a word for a result.
        small, large = HEADER + 8, HEADER + 4096
        for compiler in (["gcc"], ["clang", "-O2", "-flto"], ["aarch64-linux-gnu-gcc"]):
            self.assertEqual(self.sizes(*compiler), {
                "empty": small, "dead": small, "overwritten": small, "live": small,
                "own_block": small, "afterwards": small, "escaped": large, "disjoint": large,
                "wrapper": small, "parameters": HEADER + 16})

    def test_a_frame_over_the_limit_is_an_error(self):
        self.write("x.c", FRAMES)
        self.assertEqual(self.must(f"--max-frame={HEADER + 4096}", "gcc", "-c", "x.c"), "")
        result = self.weftc(f"--max-frame={HEADER + 4095}", "gcc", "-c", "x.c")
        self.assertEqual(result.returncode, 1)
        self.assertEqual(re.findall(r"x.c:\d+:12: error: the frame of '(\w+)'", result.stdout),
                         ["escaped", "disjoint"])
        self.assertFalse((self.folder / "x.o").exists())

    def test_generated_code_grows_in_step_with_the_awaits(self):
        def lowered_size(count):
            lines = [f"int v{i} = await f({i}); defer f0(v{i}); if (v{i}) return 1;"
                     for i in range(count)]
            self.write("x.c", "#include <weft/keywords.h>\nasync int f(int); void f0(int);\n"
                       "async int g(void) {\n" + "\n".join(lines) + "\nreturn 0; }\n")
            return len(self.must("--emit", "gcc", "x.c"))
        self.assertLess(lowered_size(1000), 11 * lowered_size(100))
