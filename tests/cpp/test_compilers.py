"""The C++ headers under both compilers: what runs, and what is refused."""

import os
import re
import shlex
import signal
import unittest
from pathlib import Path

from support.commands import attempt, run, temporary_folder

INCLUDE = Path(os.environ["WEFT_INCLUDE"])
CHECKOUT = Path(os.environ["WEFT_SOURCE_DIR"])
TESTS = CHECKOUT / "tests"
LIBRARIES = (os.environ["WEFT_LIBRARY"], *shlex.split(os.environ["WEFT_DEPENDENCIES"]), "-pthread")
COMPILERS = ("g++", "clang++")
STRICT = ("-Wall", "-Wextra", "-Wshadow", "-Werror", "-pedantic")


class CompilerTest(unittest.TestCase):
    def setUp(self):
        self.folder = temporary_folder(self.addCleanup)
        self.program = self.folder / "program"

    def command(self, compiler, code, *flags):
        source = self.folder / "subject.cpp"
        source.write_text(code)
        return compiler, "-std=c++20", "-I", INCLUDE, source, *flags, "-o", self.program


class Programs(CompilerTest):
    def test_suite_passes_with_each_compiler_and_the_frame_pool(self):
        includes = "-I", INCLUDE, "-I", TESTS, "-I", CHECKOUT / "src", "-D_GNU_SOURCE"
        support = [TESTS / f"support/{name}.c" for name in ("child", "clock", "test", "trace")]
        run("gcc", "-c", *includes, *support, cwd=self.folder)
        run(os.environ["WEFTC"], "gcc", "-c", *includes, TESTS / "cpp/peer.c", cwd=self.folder)
        objects = sorted(self.folder.glob("*.o"))
        # As one file, the suite compiles the standard headers only once.
        code = "".join(source.read_text() for source in sorted(TESTS.glob("cpp/*.cpp")))
        link = *objects, *LIBRARIES, "-lcmocka", (
            "-Wl,--wrap=weft__os_now,--wrap=weft__os_rough_now,--wrap=weft__os_idle")
        for compiler, level in ("g++", "-O2"), ("clang++", "-O0"), ("clang++", "-O2"):
            with self.subTest(compiler=compiler, level=level):
                run(*self.command(compiler, code, level, *STRICT, *includes, *link))
                run(self.program)

    def test_programs_in_the_guide_run(self):
        guide = (CHECKOUT / "docs/cpp.md").read_text()
        programs = re.findall(r"```cpp\n(#include.*?)```", guide, re.DOTALL)
        self.assertTrue(programs)
        for program in programs:
            for compiler in COMPILERS:
                with self.subTest(compiler=compiler):
                    run(*self.command(compiler, program, *STRICT, *LIBRARIES))
                    run(self.program)

    def test_without_exceptions_a_deadlock_stops_the_program(self):
        code = """
            #include <weft.hpp>
            weft::task<int> wait_for_nothing(weft::group &) {
                weft_event never{};
                co_return co_await weft_event_wait(&never);
            }
            int main() { return weft::run(weft::with_group(wait_for_nothing)); }
        """
        for compiler in COMPILERS:
            with self.subTest(compiler=compiler):
                run(*self.command(compiler, code, "-fno-exceptions", "-fno-rtti", *STRICT,
                                  *LIBRARIES))
                process = attempt(self.program, cwd=self.folder)
                self.assertEqual(process.returncode, -signal.SIGABRT)
                self.assertIn("weft::run: deadlock", process.stdout)


class Headers(CompilerTest):
    def test_each_cpp_header_stands_alone(self):
        for header in sorted(INCLUDE.glob("weft/*.hpp")):
            run(*self.command("clang++", f'#include "{header}"\n', "-fsyntax-only", *STRICT))

    def test_c_headers_and_their_macros_compile_and_leave_the_short_words_free(self):
        includes = "".join(f'#include "{header}"\n' for header in sorted(INCLUDE.rglob("*.h")))
        code = includes + """
            int async, await, defer;
            void use(weft_chan *chan, weft_shared_chan *shared, weft_token *token,
                     weft_signals **signals, const int *item, int (*items)[2]) {
                weft_chan_try_send(chan, item);
                weft_shared_chan_blocking_recv(shared, items);
                weft_on_recv(chan, items);
                weft_with_token(token, weft_race(nullptr, weft_yield(), weft_sleep(1)));
                weft_coroutine_next(weft_coroutine_new(sizeof *items, weft_yield()), items);
                weft_signals_open(signals, 1, 2);
            }
        """
        for compiler in COMPILERS:
            for standard in "-std=c++11", "-std=c++20":
                with self.subTest(compiler=compiler, standard=standard):
                    run(*self.command(compiler, code, standard, "-O2", "-c", *STRICT))


class Refusals(CompilerTest):
    CASES = {
        "int result = weft_yield(); co_await result;": "a variable cannot be awaited",
        "auto work = other(); co_await work;": r"std::move\(task\)",
        "co_await std::suspend_always();": "only another weft::task",
        "co_await weft::call(other);": "takes only a Weft function",
        "weft::start(text()); co_return;": "must be trivially copyable",
        "std::string item; co_await weft_emit(&item);": "copies items as bytes",
        "WEFT_SCOPE(scope); co_return;": "'defer' is for C",
        "weft_await weft_yield(); co_return;": "'await' is for C",
    }

    def test_mistakes_are_errors_that_name_the_cause(self):
        code = """
            #include <string>
            #include <weft.hpp>
            weft::task<> other();
            weft::task<std::string> text();
        """
        for number, body in enumerate(self.CASES):
            code += f"weft::task<> case_{number}() {{ {body} }}\n"
        for compiler in COMPILERS:
            process = attempt(*self.command(compiler, code, "-fsyntax-only"))
            for body, message in self.CASES.items():
                with self.subTest(compiler=compiler, body=body):
                    self.assertRegex(process.stdout, f"error: .*{message}")

    def test_capture_by_value_is_refused_or_else_destroyed_once(self):
        code = """
            #include <memory>
            #include <weft.hpp>
            weft::task<long> owners() {
                const auto shared = std::make_shared<int>(), kept = shared;
                co_await weft::with_group([shared](weft::group &) -> weft::task<> { co_return; });
                co_return kept.use_count();
            }
            int main() { return weft::run(owners()) == 2 ? 0 : 1; }
        """
        for compiler in COMPILERS:
            with self.subTest(compiler=compiler):
                process = attempt(*self.command(compiler, code, *LIBRARIES))
                if process.returncode == 0:
                    run(self.program)
                else:
                    self.assertRegex(process.stdout, "error: .*captures by value twice")

    def test_older_standard_is_named(self):
        for compiler in COMPILERS:
            process = attempt(*self.command(compiler, "#include <weft.hpp>\n", "-std=c++17", "-E"))
            self.assertRegex(process.stdout, r"error: .*-std=c\+\+20")
