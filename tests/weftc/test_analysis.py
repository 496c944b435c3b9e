"""Warnings and analysers see what a defer does, and `--check` gives only weftc's own messages."""

import json
import os
import plistlib
import re

from support.commands import attempt
from support.compilers import structured_messages
from toolchain import INCLUDE, WEFTC, Scratch, in_parallel

HEAD = "#include <stdlib.h>\n#include <weft.h>\nint use(const char *);\n"

# A comment names what must be reported on its line. Nothing else may be.
FUNCTIONS = """
ASYNC int sound_NAME(int n) {
    char *p = calloc(1, 8);
    if (!p)
        return -1;
    defer free(p);
    for (int i = 0; i < n; i++) {
        char *q = calloc(1, 8);
        defer free(q);
        if (use(p) == 1)
            continue;
        if (use(p) == 2)
            break;
        if (WAIT < 0)
            return 1;
    }
    return 0;
}
ASYNC int set_NAME(void) {
    int n;
    {
        defer n = 1;
        WAIT;
    }
    return n;
}
ASYNC int left_NAME(int n) {
    int set;
    {
        defer for (int i = 0; i < n; i++) use("");
        defer WAIT;
        if (use(""))
            return -1;
        set = use("");
    }
    return set;
}
ASYNC char *returned_NAME(void) {
    char *p = calloc(1, 8);
    defer free(p); /* stale */
    WAIT;
    return p;
}
ASYNC void twice_NAME(void) {
    char *p = calloc(1, 8);
    defer free(p); /* twice */
    use(p);
    WAIT;
    free(p);
}
"""
SOURCE = HEAD + "".join(
    FUNCTIONS.replace("ASYNC ", word).replace("NAME", name).replace("WAIT", wait)
    for word, name, wait in [("", "plain", 'use("")'), ("async ", "async", "await weft_yield()")])


def marked(*marks):
    return [number for number, line in enumerate(SOURCE.splitlines(), 1)
            if any(f"/* {mark} */" in line for mark in marks)]


def reported(said):
    return sorted(int(n) for n in re.findall(r"(?m)^\S*x\.c:(\d+):\d+: (?:warning|error)", said))


class Defers(Scratch):
    def setUp(self):
        super().setUp()
        self.write("x.c", SOURCE)

    def test_each_tool_reports_the_faults_and_nothing_else(self):
        tools = [
            (["gcc", "-Wall", "-O2", "-c", "x.c", "-o", "1.o"], ["stale", "twice"]),
            (["gcc", "-fanalyzer", "-c", "x.c", "-o", "2.o"], ["twice"]),
            (["clang", "-Wall", "-Wunreachable-code", "-Werror", "-c", "x.c"], []),
            (["clang", "--analyze", "x.c"], ["stale", "twice"]),
            (["clang-tidy", "--quiet", "x.c", "--"], ["stale", "twice"]),
        ]
        for (words, marks), said in zip(tools, in_parallel(lambda t: self.must(*t[0]), tools)):
            with self.subTest(words):
                # gcc 12 gives all the returns of a function the line of its closing brace.
                braces = {line + 3: line for line in marked("stale")}
                self.assertEqual([braces.get(n, n) for n in reported(said)], marked(*marks), said)
                self.assertNotIn("weftc-", said)
                if marks:
                    self.assertRegex(said, r"x\.c:\d+:11: warning.*\n.*    defer free\(p\); /\* tw")
        report = plistlib.loads((self.folder / "x.plist").read_bytes())
        places = [each["location"] for each in report["diagnostics"]]
        self.assertEqual(sorted((report["files"][at["file"]], at["line"]) for at in places),
                         [("x.c", line) for line in marked("stale", "twice")])

    def test_a_defer_that_may_read_an_unset_variable_is_reported(self):
        self.write("x.c", HEAD + "void f(void) { char *p; defer free(p); if (use(0)) return; "
                   "use(p = calloc(1, 1)); }")
        for compiler in ("gcc", "clang"):
            said = self.must(compiler, "-Wall", "-O1", "-c", "x.c")
            self.assertEqual((reported(said), said.count("uninitialized]")), ([4], 1), said)

    def test_a_fault_in_a_defer_fails_the_build_under_werror(self):
        result = self.weftc("gcc", "-Wall", "-Werror", "-c", "x.c")
        self.assertEqual(result.returncode, 1)
        self.assertIn("[-Werror=use-after-free", result.stdout)
        self.assertFalse((self.folder / "x.o").exists())

    def test_the_analyzer_gives_one_document_in_json_or_sarif(self):
        said = json.loads(self.must("gcc", "-fanalyzer", structured_messages(), "-c", "x.c"))
        if isinstance(said, list):
            lines = [each["locations"][0]["caret"]["line"] for each in said]
        else:
            lines = [each["locations"][0]["physicalLocation"]["region"]["startLine"]
                     for each in said["runs"][0]["results"]]
        self.assertEqual(sorted(lines), marked("twice"))

    def test_other_warnings_stay_as_they_are_and_come_once(self):
        self.write("x.c", HEAD + "#define SAME(a, b) ((a) == (b))\n#define READ(n) use(0) + n\n"
                   "int f(int a) {\n    int idle, unset;\n    defer use(0);\n"
                   "    return SAME(a, a) + READ(unset);\n}\n"
                   "int g(void) {\n    int unset;\n    return   READ(unset);\n}\n")
        for compiler in ("gcc", "clang"):
            flags = [compiler, "-Wall", "-Wextra", "-O2", "-c", "x.c"]
            plain = attempt(*flags, "-DWEFT_EDITOR", INCLUDE, cwd=self.folder).stdout
            self.assertEqual(plain.count("uninitialized]"), 2, plain)
            self.assertEqual(self.must(*flags), plain)

    def test_clang_tidy_keeps_its_database_its_settings_and_its_comments(self):
        self.write("src/x.c", SOURCE.replace("/* stale */", "// NOLINT(*.Malloc)"))
        self.write("src/.clang-tidy", "Checks: '-*,clang-analyzer-unix.*'\nWarningsAsErrors: '*'\n")
        self.write("build/compile_commands.json", json.dumps([{
            "directory": str(self.folder / "build"), "file": "../src/x.c",
            "command": f"cc {INCLUDE} -c ../src/x.c"}]))
        result = attempt(WEFTC, "clang-tidy", "-p", "build", "src/x.c", cwd=self.folder)
        self.assertEqual((result.returncode, reported(result.stdout)), (1, marked("twice")),
                         result.stdout)


class Check(Scratch):
    def setUp(self):
        super().setUp()
        self.write("good.c", HEAD + "async int f(void) { int idle; return await weft_yield(); }\n"
                   "int g(void) { return undeclared; }\n")
        self.write("bad.c", HEAD +
                   "#ifdef FAULT\nasync int f(void) { return weft_yield(); }\n#endif")

    def test_only_weftcs_messages_are_given_and_no_file_is_touched(self):
        self.write("bad.o", "from an earlier build")
        self.assertEqual(self.must("--check", "gcc", "-Wall", "-MD", "-c", "good.c"), "")
        result = self.weftc("--check", "gcc", "-DFAULT", "-c", "bad.c")
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stdout, r"^bad\.c:5:28: error: .*\[weftc\]\n( .*\n){3}$")
        self.assertEqual(sorted(os.listdir(self.folder)), ["bad.c", "bad.o", "good.c"])

    def test_a_function_that_cannot_be_read_gets_the_compilers_error(self):
        self.write("x.c", HEAD + "async int f(void) { int idle; return await weft_sleep(lost); }")
        result = self.weftc("--check", "gcc", "-Wall", "x.c")
        self.assertEqual((result.returncode, reported(result.stdout)), (1, [4]))
        self.assertIn("'lost' undeclared", result.stdout)

    def test_messages_are_json_when_gccs_are(self):
        result = self.weftc("--check", "gcc", "-fdiagnostics-format=json", "-DFAULT", "bad.c")
        [said] = json.loads(result.stdout)
        self.assertEqual((said["kind"], said["locations"]),
                         ("error", [{"caret": {"file": "bad.c", "line": 5, "column": 28}}]))

    def test_a_database_gives_the_commands(self):
        self.write("new.c", (self.folder / "bad.c").read_text())
        self.write("build/compile_commands.json", json.dumps([
            {"directory": str(self.folder / "build"), "file": f"../{name}",
             "command": f"{compiler} {INCLUDE} -DFAULT -o x.o -c ../{name}"}
            for compiler, name in [("clang", "good.c"), ("weftc --max-frame=9 gcc", "bad.c"),
                                   ("g++", "absent.cpp")]]))
        for files, faulty in [([], ["bad.c"]), (["good.c"], []),
                              (["new.c", "good.c", "./bad.c"], ["new.c", "bad.c"])]:
            with self.subTest(files):
                result = attempt(WEFTC, "--check", "-p", "build", *files, cwd=self.folder)
                self.assertEqual(re.findall(r"(\w+\.c):5:28: error", result.stdout), faulty,
                                 result.stdout)
                self.assertEqual(result.returncode, int(bool(faulty)), result.stdout)
