"""A command makes the same files and prints the same messages with weftc as without."""

import json
import os
import re
import shlex
import subprocess
import unittest

from support.commands import run, temporary_folder
from support.compilers import structured_messages
from toolchain import DEPENDENCIES, INCLUDE, LIBRARY, WEFTC, in_parallel

FILES = {
    "src/main.c": '#include "util.h"\n#warning from the preprocessor\n'
                  "#define SAME(a, b) ((a) == (b))\n"
                  "async int main(void) {\n    int unused, n = helper();\n    defer helper();\n"
                  "    return SAME(n, n) + await twice(n);\n}\n",
    "src/util.h": "#ifndef UTIL_H\n#define UTIL_H\n#include <weft.h>\nint helper(void);\n"
                  "static inline async int twice(int n) { await weft_yield(); return 2 * n; }\n"
                  "#endif\n",
    "src/plain.c": "int helper(void) { int idle; return 0; }\n"
                   "void weft__compile_this_file_with_weftc(void) {}\n",
    "src/broken.c": '#include "util.h"\nasync int f(void) { return await twice(missing); }\n',
    "src/lost.c": '#warning first\n#include "absent.h"\n',
    "src/types.h": "struct once { int n; };\n",
    "src/empty.c": "",
    "src/start.S": '#define NOTHING\n#warning in assembly\n.section .note.GNU-stack,""\n',
    "main.txt": "#include <weft.h>\nasync int main(void) { int idle; return await weft_yield(); }",
    "obj/.keep": "",
    # More than the 2 MiB that Linux allows a command by default.
    "long.rsp": f"-L{'./' * 1500}\n" * 30 + f"{'./' * 1500}src/empty.a\n" * 800,
    "src/empty.a": "!<arch>\n",
    "quoted.rsp": "-DUNUSED=\"'a b\\\\\\\"'\" " * 3000,
}
LINK = shlex.join([LIBRARY, *DEPENDENCIES])
DEBIAN = ("-g -O2 -ffile-prefix-map=$PWD=. -fstack-protector-strong -fstack-clash-protection "
          "-Wformat -Werror=format-security -Wdate-time -D_FORTIFY_SOURCE=2")
FEDORA = ("-O2 -flto -fexceptions -g -grecord-gcc-switches -pipe -Wall -Werror=format-security "
          "-Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=2 -Wp,-D_GLIBCXX_ASSERTIONS "
          "-fstack-protector-strong -fasynchronous-unwind-tables -fno-omit-frame-pointer")

# A row is one command, or several with `&&` between them.
BOTH = [
    f"{DEBIAN} -c $PWD/src/main.c",
    f"{FEDORA} -c src/main.c",
    f"{DEBIAN} -Wall src/main.c src/plain.c -Wl,-z,relro -Wl,-z,now -o obj/program {LINK}",
    # CMake, Meson, automake with libtool, autoconf's test of the preprocessor, and kbuild.
    "-O3 -DNDEBUG -std=gnu11 -fPIE -MD -MT obj/main.c.o -MF obj/main.c.o.d -o obj/main.c.o "
    "-c $PWD/src/main.c",
    "-Iobj -fdiagnostics-color=always -D_FILE_OFFSET_BITS=64 -Wall -Winvalid-pch -Wextra -O0 -g "
    "-MD -MQ obj/m.o -MF obj/m.o.d -o obj/m.o -c src/main.c",
    "-DHAVE_CONFIG_H -I. -g -O2 -MT m.lo -MD -MP -MF obj/m.Tpo -c src/main.c -fPIC -DPIC -o m.o",
    "-E -Wall -MMD src/main.c -o obj/main.i",
    "-Wp,-MMD,obj/.m.o.d -Wall -c -o obj/m.o src/main.c",

    "-MMD -MF - -c src/main.c src/plain.c",
    "-MM -MG src/main.c src/lost.c",
    f"-MMD src/main.c src/plain.c src/start.S {LINK}",
    "-H -fsyntax-only -Wall src/main.c",
    "-Wall -x c -c main.txt",
    "-Wall -xc -S - -o obj/input.s",
    f"-Wall -x c main.txt -x none src/plain.c {LINK}",
    "-Wall -c src/main.c -lm -Wl,--as-needed -L.",
    "-Wall -c src/plain.c src/broken.c src/main.c src/lost.c src/start.S",
    "-Wall -Werror -MD -c src/main.c",
    "-Wa,--noexecstack -ffunction-sections -c src/main.c -o /dev/null",
    "-g -gsplit-dwarf --coverage -fstack-usage -c src/main.c -o obj/other.o",
    "-g --coverage src/main.c src/plain.c -r -o obj/both.o",
    "-g3 -fsanitize=address,undefined -frecord-gcc-switches -c src/main.c",
    "@quoted.rsp -c src/main.c",
    "-x c-header src/util.h -o src/util.h.gch && -Winvalid-pch -include src/util.h -c src/main.c",
]
ROWS = [["gcc", row] for row in BOTH + [
    f"src/main.c src/plain.c @long.rsp {LINK}",
    "-Wp,-MD,obj/m.d,-DUNUSED,-MT,target -Xpreprocessor -MP -c src/main.c",
    f"-Wall {structured_messages()} -c src/main.c src/plain.c src/lost.c",
    "-O2 -Wa,--noexecstack,-adhln=obj/m.lst -c src/main.c",
    "-O2 -fdump-tree-optimized -fcallgraph-info -aux-info obj/m.aux -c src/main.c -o obj/m.o",
    "-save-temps -c src/main.c -o obj/other.o",
    "-fstack-usage -dumpdir obj/ -dumpbase side -c src/main.c",
    f"-save-temps -fstack-usage -g -gsplit-dwarf src/main.c src/plain.c -o obj/program {LINK}",
]] + [["clang", row] for row in BOTH + [
    f"src/main.c src/plain.c @long.rsp {LINK}",
    "-Wall --serialize-diagnostics obj/m.dia -MJ obj/m.json -c src/main.c -o obj/m.o",
    "-O1 -ftime-trace -fsave-optimization-record -c src/main.c -o obj/timed.o",
    "-emit-llvm -fprofile-instr-generate -fcoverage-mapping -c src/main.c",
    "-w -save-temps=obj -c src/main.c -o obj/other.o",
    "--analyze -MD src/main.c",
    # CMake's precompiled headers.
    "-Xclang -emit-pch -Xclang -include -Xclang src/types.h -x c-header -o t.pch -c src/empty.c "
    "&& -Xclang -include-pch -Xclang t.pch -Xclang -include -Xclang src/types.h -c src/main.c "
    "&& -Xclang -include -Xclang src/types.h src/main.c src/plain.c " + LINK,
]]


class Differential(unittest.TestCase):
    def populate(self):
        folder = temporary_folder(self.addCleanup)
        for name, content in FILES.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(content)
        return folder

    def outcome(self, compiler, row):
        """What each command of the row printed, and the files that they made."""
        folder = self.populate()
        printed = []
        for command in row.replace("$PWD", str(folder)).split("&&"):
            process = subprocess.run(
                [*compiler, "-DWEFT_EDITOR", INCLUDE, *shlex.split(command)], cwd=folder,
                input=FILES["main.txt"], capture_output=True, text=True, check=False,
                env={**os.environ, "LC_ALL": "C"})
            printed += [str(process.returncode), process.stdout, process.stderr]
        made = {str(path.relative_to(folder)): path.read_bytes().replace(bytes(folder), b"$PWD")
                for path in folder.rglob("*") if path.is_file()}
        # SARIF has the command's words and times.
        said = re.sub(r'"invocations": .*?"artifacts"', "", "\n".join(printed), flags=re.S)
        # clang 14 keeps no bitcode from any input that is expanded already.
        if "-save-temps" in row:
            made.pop("obj/main.bc", None)
        return (said.replace(str(folder), "$PWD"),
                {name: content for name, content in made.items() if name not in FILES})

    def test_files_and_messages_are_those_of_the_plain_compiler(self):
        def both(row):
            return self.outcome(row[:1], row[1]), self.outcome([WEFTC, row[0]], row[1])

        self.maxDiff = None
        for row, ((expected, wanted), (printed, made)) in zip(ROWS, in_parallel(both, ROWS)):
            with self.subTest(" ".join(row)):
                self.assertEqual(printed, expected)
                self.assertEqual(sorted(made), sorted(wanted))
                for name, content in made.items():
                    self.assertFalse(re.search(rb"/weftc-\w{6}/", content), name)
                    if name.endswith((".d", ".Tpo")):
                        self.assertEqual(content.split(), wanted[name].split(), name)
                    if name == "obj/m.json":
                        entry = json.loads(content.rstrip(b",\n"))
                        self.assertEqual((entry["file"], entry["output"]),
                                         ("src/main.c", "obj/m.o"))
                    if name.endswith(".lst"):
                        self.assertIn(b"weft__sites_main", content)

    def test_prefix_maps_make_an_object_the_same_in_any_folder(self):
        def build(compiler, maps):
            folder = self.populate()
            run(WEFTC, compiler, INCLUDE, "-w", "-g", *maps.replace("$PWD", str(folder)).split(),
                "-c", folder / "src/main.c", cwd=folder)
            return (folder / "main.o").read_bytes()

        for compiler in ("gcc", "clang"):
            for maps, name in [
                    ("-ffile-prefix-map=$PWD=/mapped", b"/mapped/src/util.h\0"),
                    ("-fdebug-prefix-map=$PWD=/debug -fmacro-prefix-map=$PWD=/wide "
                     "-fmacro-prefix-map=$PWD/src=/macro", b"/macro/util.h\0")]:
                with self.subTest(maps, compiler=compiler):
                    first, second = in_parallel(lambda _: build(compiler, maps), range(2))
                    self.assertTrue(first == second)
                    self.assertTrue(name in first)
