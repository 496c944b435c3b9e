"""The gdb commands, driven as a user drives them."""

import os
import shutil
import subprocess
from itertools import product
from pathlib import Path

from debugging import (COMPILERS, DEPENDENCIES, FOLDER, FORMS, INCLUDE, LIBRARY, LOAD, PROGRAMS,
                       SOURCE, Session, build, compile_program)
from support.commands import run

ALL_WAIT = """
    (gdb) break all_wait
    (gdb) run
"""

# With every worker waiting. It holds for a process and for its core, with or without optimisation.
LOOK_ROUND = """
    (gdb) weft tasks
        Task Parent Function State Where
        * 1 - ... running all_wait at ...
        2-21 1 worker waits for weft_event_wait fetch at FORM.c:@fetch_waits
    (gdb) weft backtrace
        Task 1, running
        #0 all_wait at ...
        #1 ... at FORM.c:@all_wait
        #2 weft_run in libweft
    (gdb) weft backtrace 9
        Task 9, waits for weft_event_wait
        #0 fetch at FORM.c:@fetch_waits
        #1 worker at FORM.c:@fetches
    (gdb) weft locals 9
        doubled = 14
    (gdb) weft locals 9 1
        id = 7
        x = {y = {7, 8, 9}}
        name = "worker 7...
        total = 101
    (gdb) weft task 5
        #0 fetch at FORM.c:@fetch_waits
    (gdb) weft print doubled
        $1 = 6
    (gdb) weft frame 1
        #1 worker at FORM.c:@fetches
    (gdb) weft print x.y[2] * 1000 + total + sizeof(box) - sizeof x
        $2 = 5101
    (gdb) weft print/x (char *)&x.y[id - 1] - (char *)&x + 8
        $3 = 0x10
    (gdb) weft print doubled
        No symbol "doubled"...
"""


def in_worker(mark, number):
    """Stops at a line in one of the workers."""
    return f"""
        (gdb) break FORM.c:@{mark}
        (gdb) ignore 1 {number}
        (gdb) run
        (gdb) delete
    """


class BothForms(Session):
    def check_each(self, script, level="-O0", **options):
        for form, compiler in product(FORMS, COMPILERS):
            with self.subTest(form=form, compiler=compiler):
                self.check(form, [build(form, compiler, level)], script.replace("FORM", form),
                           **options)

    def test_tasks_backtraces_and_locals_show_in_a_process_and_in_its_core(self):
        for form, compiler, level in product(FORMS, COMPILERS, ("-O0", "-O2")):
            with self.subTest(form=form, compiler=compiler, level=level):
                program, look = build(form, compiler, level), LOOK_ROUND.replace("FORM", form)
                self.check(form, [program], ALL_WAIT + look + "(gdb) gcore core\nSaved...")
                self.check(form, [program, "core"], look)

    def test_next_crosses_awaits_and_stays_in_its_task(self):
        self.check_each(in_worker("yields", 7) + """
            (gdb) weft next
                @calls_at_once ...
            (gdb) weft next
                @fetches ...
            (gdb) weft next
                @fetched ...
            (gdb) weft print total
                $1 = 115
            (gdb) weft next 2
                @fetches_in_time ...
                @prints ...
            (gdb) weft print name
                $2 = "worker 7...
            (gdb) weft print x.y[2]
                $3 = 9
            (gdb) weft next 5
                Task ... has returned from worker.
            (gdb) continue
                ...exited normally]
        """)

    def test_next_returns_to_the_async_caller(self):
        self.check_each(in_worker("yields", 4) + """
            (gdb) weft next
            (gdb) tbreak FORM.c:@at_once
            (gdb) continue
            (gdb) weft backtrace
                #0 at_once at FORM.c:@at_once
                #1 worker at FORM.c:@calls_at_once
            (gdb) backtrace 2
                #0 at_once (...) at FORM.c:@at_once
                #... worker (...) at FORM.c:@calls_at_once
            (gdb) weft next 2
                @fetches ...
            (gdb) break FORM.c:@fetch_waits
            (gdb) continue
            (gdb) weft next
                [Breakpoint hits ignored in other tasks: 19]
                @fetch_goes_on ...
            (gdb) weft backtrace
                #0 fetch at FORM.c:@fetch_goes_on
                #1 worker at FORM.c:@fetches
            (gdb) weft next 3
                @fetched ...
            (gdb) weft print id
                $1 = 4
            (gdb) weft next 2
                Breakpoint 3
                #0 ...fetch ...
            (gdb) weft backtrace
                #0 fetch at FORM.c:@fetch_waits
                #1 weft_timeout ...
                #2 worker at FORM.c:@fetches_in_time
            (gdb) delete
            (gdb) weft next 4
                @prints ...
            (gdb) weft print id
                $2 = 4
        """)

    def test_next_runs_a_suspended_task_to_its_next_line(self):
        self.check_each(ALL_WAIT + """
            (gdb) weft task 12
            (gdb) weft print doubled = 5000
            (gdb) weft frame 1
            (gdb) weft next
                #0 ...worker ...
                @fetched ...
            (gdb) weft backtrace
                Task 12, running
            (gdb) continue
                worker 10: 7101 11
        """)

    def test_next_stays_in_its_task_in_optimised_code(self):
        self.check_each(ALL_WAIT + """
            (gdb) weft task 12
            (gdb) weft next
            (gdb) weft backtrace
                Task 12, running
            (gdb) weft next 30
                Task 12 has returned from worker.
        """, level="-O2")

    def test_plain_next_works_between_awaits(self):
        self.check_each(in_worker("fetched", 2) + """
            (gdb) next
                @fetches_in_time ...
            (gdb) weft print id
                $1 = 2
        """)

    def test_a_breakpoint_on_a_name_stops_once_a_call_without_the_commands(self):
        self.check_each("""
            (gdb) break worker if id == 3
            (gdb) break fetch
            (gdb) ignore 2 1000
            (gdb) run
                Breakpoint 1, worker (id=3) ...
            (gdb) continue
                ...exited normally]
            (gdb) info breakpoints 2
                breakpoint already hit 40 times
        """, setup=())

    def test_a_task_that_has_not_started_shows_its_arguments(self):
        self.check_each("""
            (gdb) break FORM.c:@spawned
            (gdb) run
            (gdb) weft tasks
                2-21 1 worker ready worker at FORM.c:..., not started
            (gdb) weft locals 4
                id = 2
            (gdb) weft task 4
            (gdb) weft next
            (gdb) weft print id
                $1 = 2
        """)


class Corners(Session):
    def check_scene(self, scene, script, compilers=COMPILERS):
        for compiler in compilers:
            with self.subTest(compiler):
                self.check("corners", ["--args", build("corners", compiler), scene], script)

    def test_hidden_names_are_told_apart_in_and_out_of_the_frame(self):
        shown = """
            (gdb) weft locals
                depth#3 = 3
                borrowed = 0x...
                calls = 1
                limit = 5
                kept#2 = 13
                address = 0x0
                kept = "in...
                depth#2 = 30
                depth = 300
            (gdb) weft print depth + depth#2 + depth#3 + *borrowed + kept[0] - 'i'
                ... = 343
            (gdb) weft print level + ANSWER
                ... = 49
            (gdb) weft print first
                No symbol "first"...
            (gdb) weft print depth#4
                No symbol "depth#4"...
        """
        self.check_scene("hide", """
            (gdb) break look
            (gdb) run
            (gdb) delete
            (gdb) weft task 2
                #0 hide at corners.c:@hidden
        """ + shown + """
            (gdb) weft next
                @hidden_goes_on ...
        """ + shown + """
            (gdb) advance @unhidden
            (gdb) weft print depth * 100 + kept
                ... = 313
        """)

    def test_a_breakpoint_on_a_name_shows_the_arguments(self):
        self.check_scene("hide", """
            (gdb) break hide
            (gdb) run
            (gdb) weft locals
                depth = 3
                borrowed = 0x...
            (gdb) weft next
            (gdb) weft print &depth
                $1 = (int *) 0x...
        """)

    def test_plain_next_goes_from_a_breakpoint_on_a_name_through_the_functions_lines(self):
        self.check_scene("work", """
            (gdb) break work
            (gdb) run
                Breakpoint 1, work (n=2) ...
            (gdb) next
                @works ...
            (gdb) next
                @doubles ...
            (gdb) next
                @work_yields ...
            (gdb) print first
                $1 = 3
            (gdb) tbreak corners.c:@adds
            (gdb) continue
            (gdb) next
                @worked ...
            (gdb) print second
                $2 = 9
            (gdb) backtrace 1
                #0 work (n=2) at corners.c:@worked
            (gdb) continue
                Breakpoint 1, work (n=3) ...
            (gdb) next
                [Breakpoint hits ignored in other tasks: 1]
                @works ...
            (gdb) print n
                $3 = 3
        """)

    def test_a_hook_of_the_users_own_stays(self):
        (FOLDER / "hook").write_text("define hook-next\necho mine\\n\nend\n")
        self.check("corners", ["--args", build("corners"), "work"], """
            (gdb) break work
            (gdb) run
            (gdb) next
                mine
        """, setup=("source hook", LOAD))

    def test_nested_tasks_each_show_their_own_part_of_the_stack(self):
        self.check_scene("nest", """
            (gdb) break look if level == 77
            (gdb) run
            (gdb) weft tasks
                1 - play runs task 2 play at corners.c:@nests
                2 1 branch runs task 3 branch at corners.c:@branches
                3 2 branch runs task 4 consume at corners.c:@consumes
                * 4 - count_up running look at ...
            (gdb) weft backtrace all
                Task 1, runs task 2
                #0 play at corners.c:@nests
                Task 2, runs task 3
                #0 branch at corners.c:@branches
                Task 3, runs task 4
                #0 consume at corners.c:@consumes
                #1 branch at corners.c:@leaf
                Task 4, running
                #0 look at ...
                #1 count_up at corners.c:@counts
                #2 weft_generator in libweft
            (gdb) weft locals 2
                depth = 1
            (gdb) delete
            (gdb) up
            (gdb) weft next 3
                @emits ...
                ... for (...
                @counts ...
            (gdb) weft print i
                $1 = 78
            (gdb) frame function weft__body_consume
            (gdb) weft backtrace
                Task 3, runs task 4
            (gdb) weft task
                #0 consume at corners.c:@consumes
            (gdb) weft next
                @consumed ...
            (gdb) weft print item
                $2 = 78
        """)

    def test_a_watchpoint_or_a_signal_stops_next(self):
        self.check_scene("defer", """
            (gdb) tbreak corners.c:@defers
            (gdb) run
            (gdb) handle SIGURG stop
            (gdb) weft tasks
            (gdb) watch level
            (gdb) weft next
                Watchpoint 2: level
                #0 play ...
            (gdb) weft task 2
            (gdb) weft next
                Program received signal SIGURG...
            (gdb) weft task 2
            (gdb) weft next
                @deferred ...
        """, compilers=["gcc"])

    def test_the_frame_that_gdb_selects_counts(self):
        self.check_scene("hide", """
            (gdb) break look
            (gdb) run
            (gdb) weft task 2
            (gdb) up
            (gdb) weft print borrowed
                $1 = 10
            (gdb) down
            (gdb) weft locals
                level = 49
        """, compilers=["gcc"])

    def test_next_keeps_to_one_level_of_a_recursion(self):
        self.check_scene("descend", """
            (gdb) tbreak corners.c:@descends if depth == 2
            (gdb) run
            (gdb) weft next
                @ascends ...
            (gdb) weft locals
                depth = 2
                result = 1
            (gdb) weft next 2
                @ascends ...
            (gdb) weft locals
                depth = 3
                result = 3
        """)

    def test_next_crosses_an_await_in_a_defer(self):
        self.check_scene("defer", """
            (gdb) tbreak corners.c:@defers
            (gdb) run
            (gdb) weft next
                @deferred ...
            (gdb) weft locals
                step = 1
        """)

    def test_tasks_show_their_parents_and_cancels(self):
        self.check_scene("tree", """
            (gdb) break corners.c:@runs
            (gdb) break corners.c:@played
            (gdb) break corners.c:@joins
            (gdb) run
            (gdb) weft tasks
                No thread is in a loop now. Name one: 'weft tasks LOOP'.
            (gdb) weft tasks count
                'count' does not point to a weft_loop or a weft_coroutine.
            (gdb) weft tasks loop
                1 - play ready play at corners.c:..., not started
            (gdb) weft locals 1
                scene = 0x... "tree"
            (gdb) continue
            (gdb) weft tasks
                * 1 - play running play at corners.c:@played
                2 1 supervise waits for weft_join supervise at ...
                3 2 idle waits for weft_event_wait idle at corners.c:@idles
                4 - idle waits for weft_event_wait idle at corners.c:@idles
            (gdb) continue
            (gdb) weft backtrace all
                Task 3, ready, cancelled
                #0 idle at corners.c:@idles
                Task 4, waits for weft_event_wait
        """, compilers=["gcc"])

    def test_tasks_that_look_alike_share_a_line_wherever_they_stand(self):
        self.check_scene("crowd", """
            (gdb) break corners.c:@played
            (gdb) run
            (gdb) weft tasks
                * 1 - play running play at corners.c:@played
                2-6 1 attend waits for weft_race attend at ...
                7,9,11,... (5) 2-6 idle waits for weft_event_wait idle at corners.c:@idles
                8,10,12,... (5) 2-6 weft_sleep waits for weft_sleep weft_sleep in libweft
            (gdb) weft tasks -all
                15 6 idle waits for weft_event_wait idle at corners.c:@idles
                16 6 weft_sleep waits for weft_sleep weft_sleep in libweft
        """, compilers=["gcc"])

    def test_each_thread_shows_its_loop_and_next_stays_on_it(self):
        self.check_scene("threads", """
            (gdb) tbreak corners.c:@thread_yields if index == 1
            (gdb) run
            (gdb) weft tasks
                Loop 0x... on thread 1
                Task Parent Function State Where
                ...1 - play ... play at ...
            (gdb) weft tasks
                * ... on_thread running on_thread at corners.c:@thread_yields
            (gdb) weft next
                @thread_goes_on ...
            (gdb) weft print index
                $1 = 1
        """, compilers=["gcc"])

    def test_a_deadlock_leaves_its_tasks_in_the_process_and_in_its_core(self):
        look = """
            (gdb) weft tasks
                1 - main waits for weft_event_wait main at deadlock.c:@waits
            (gdb) weft locals 1
                answer = 42
        """
        program = build("deadlock")
        self.check("deadlock", [program], """
            (gdb) break main
            (gdb) run
            (gdb) next
                ... weft_event never = {0};
            (gdb) continue
                ...SIGABRT...
        """ + look + "(gdb) gcore core")
        self.check("deadlock", [program, "core"], look)

    def test_mistakes_get_a_plain_answer(self):
        self.check_scene("hide", """
            (gdb) weft tasks
                There is no process or core file to find tasks in.
            (gdb) weft
                List of weft subcommands:
            (gdb) weft threads
                There is no command 'weft threads'. 'help weft' lists them.
            (gdb) break main
            (gdb) run
            (gdb) weft backtrace
                This thread runs no task now. Choose one with 'weft task NUMBER'.
            (gdb) weft next
                ... if (count != 2 || !loop)
            (gdb) break look
            (gdb) continue
            (gdb) weft task 99
                There is no task 99. 'weft tasks' lists them.
            (gdb) weft task -1
                '-1' is not the number of a task.
            (gdb) weft locals 2 5
                The task has no frame 5. 'weft backtrace' lists them.
            (gdb) weft print
                Usage: weft print [/FORMAT] EXPRESSION
            (gdb) weft print 1 +
                A syntax error in expression...
        """, compilers=["gcc"])


class Addons(Session):
    def test_the_users_line_comes_first_and_the_addon_is_folded(self):
        program = FOLDER / "addon_user"
        run("gcc", *(compile_program(name, "gcc", "-O0", "-g") for name in ("addon_user", "addon")),
            LIBRARY, *DEPENDENCIES, "-o", program)
        self.check("addon_user", [program], """
            (gdb) break addon_user.c:@dumps
            (gdb) run
            (gdb) weft tasks
                * 1 - main running dump at addon_user.c:@dumps
                2 1 wait_for_reply waits for libweft-sample wait_for_reply in libweft-sample
                3 1 serve waits for weft_sample_query query at addon_user.c:@queries
            (gdb) weft backtrace
                #0 dump at addon_user.c:@dumps
                #3 main at addon_user.c:@calls
            (gdb) weft backtrace 3
                Task 3, waits for weft_sample_query
                #3 query at addon_user.c:@queries
                #6 serve at addon_user.c:@serves
                (5 more inside libweft-sample: use -full)
            (gdb) weft backtrace -full 3
                #0 wait_for_reply in libweft-sample
                #1 weft_timeout in libweft
                #2 weft_sample_query in libweft-sample
                #3 query at addon_user.c:@queries
            (gdb) weft backtrace 2
                #0 wait_for_reply in libweft-sample
            (gdb) weft locals 3
                key = 7
            (gdb) continue
                task wait_for_reply: waiting for libweft-sample
                task serve: waiting for weft_sample_query, deadline in ...
                at query (addon_user.c:@queries)
                at serve (addon_user.c:@serves)
        """)


class Attached(Session):
    def test_a_loop_is_on_its_own_thread_and_not_on_a_kernel_worker(self):
        program = FOLDER / "kernel_worker"
        run("gcc", compile_program("kernel_worker", "gcc", "-O0", "-g"), LIBRARY, *DEPENDENCIES,
            "-luring", "-o", program)
        with subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            self.assertEqual(process.stdout.readline(), b"ready\n")
            self.check("kernel_worker", ["-p", str(process.pid)], """
                (gdb) info threads
                    2 ...iou-wrk...
                (gdb) weft tasks
                    Loop ... on thread 1
                    Task Parent Function State Where
                    * 1 - main running ...
            """)


class Builds(Session):
    def test_optimised_code_says_what_it_has_not_saved(self):
        self.check("keyword_form", [build("keyword_form", level="-O2")], ALL_WAIT + """
            (gdb) weft locals 9
                key = <not saved>
                doubled = 14
            (gdb) weft task 9
            (gdb) weft print key
                'key' is not saved at this point of fetch.
            (gdb) weft next
            (gdb) weft locals
                key = ... <may be stale: not saved across line ...>
        """)

    def test_debug_information_changes_no_optimised_code(self):
        def code(compiled):
            # That section holds indexes of symbols, which stripping makes stale.
            run("objcopy", "--strip-debug", "--remove-section=.llvm_addrsig", compiled,
                FOLDER / "bare.o")
            return run("objdump", "--full-contents", "bare.o", cwd=FOLDER)

        for compiler in COMPILERS:
            # With -P, weftc leaves out all that it writes for the debugger.
            (FOLDER / "plain").mkdir(exist_ok=True)
            plain = FOLDER / "plain" / "keyword_form.i"
            run(os.environ["WEFTC"], compiler, "-O2", "-E", "-P", INCLUDE, "keyword_form.c",
                "-o", plain, cwd=PROGRAMS)
            self.assertNotIn("weft__debug", plain.read_text())
            run(compiler, "-O2", "-w", "-c", plain, "-o", plain.with_suffix(".o"))
            self.assertEqual(code(compile_program("keyword_form", compiler, "-O2", "-g")),
                             code(plain.with_suffix(".o")))

    def test_a_program_without_debug_information_still_shows_its_tasks(self):
        program = FOLDER / "bare"
        run("gcc", compile_program("macro_form", "gcc", "-O0", "-g"), LIBRARY, *DEPENDENCIES,
            "-Wl,--gc-sections,--strip-debug", "-o", program)
        self.check("macro_form", [program], ALL_WAIT + """
            (gdb) weft backtrace 9
                #0 fetch at macro_form.c:@fetch_waits
                #1 worker at macro_form.c:@fetches
            (gdb) weft locals 9
                There is no debug information for fetch: compile with -g.
        """)

    def test_a_program_without_weft_is_told_so(self):
        self.check("macro_form", [shutil.which("true")], """
            (gdb) starti
            (gdb) weft tasks
                There is no symbol weft__layout_v3: the program has not loaded libweft...
        """)

    def test_installed_commands_load_by_themselves_and_read_a_stripped_library(self):
        prefix, built = FOLDER / "a prefix", Path(os.environ["WEFT_BUILD_DIR"])
        run("cmake", f"-DCMAKE_INSTALL_PREFIX={prefix}", "-P", built / "gdb/cmake_install.cmake")
        scripts = prefix / "share/gdb/auto-load"
        [script] = scripts.rglob("*-gdb.py")
        library = Path("/", str(script.relative_to(scripts)).removesuffix("-gdb.py"))
        library.parent.mkdir(parents=True)
        for each in Path(LIBRARY).parent.glob("libweft.so*"):
            shutil.copy(each, library.parent, follow_symlinks=False)
        run("strip", library)

        compiled = compile_program("keyword_form", "gcc", "-O0", "-g")
        run("gcc", compiled, library, f"-Wl,-rpath,{library.parent}", "-o", FOLDER / "shared")
        # gdb has these two settings from the start for the prefix /usr.
        trust = [f"add-auto-load-scripts-directory {scripts}", f"add-auto-load-safe-path {scripts}"]
        look = LOOK_ROUND.replace("FORM", "keyword_form")
        self.check("keyword_form", ["shared"], ALL_WAIT + look + """
            (gdb) gcore core
            (gdb) weft frame 0
            (gdb) weft next 4
                @fetched ...
            (gdb) weft print id
                ... = 3
        """, setup=trust)
        self.check("keyword_form", ["shared", "core"], look, setup=trust)

        run("gcc", compile_program("corners", "gcc", "-O0", "-g"), library, "-Wl,--strip-debug",
            f"-Wl,-rpath,{library.parent}", "-o", FOLDER / "nested")
        self.check("corners", ["--args", "nested", "nest"], """
            (gdb) break look
            (gdb) ignore 1 1
            (gdb) run
            (gdb) weft tasks
                1 - play runs task 2 play
                2 1 branch runs task 3 branch
                3 2 branch runs task 4 consume
                * 4 - ... running look
        """, setup=trust)

        run("gcc", compiled, INCLUDE, f"-I{SOURCE}/src", f'-DWEFT_GDB_SCRIPT="{script}"',
            SOURCE / "src/core/layout.c", LIBRARY, *DEPENDENCIES, "-o", FOLDER / "static")
        self.check("keyword_form", ["static"], ALL_WAIT + look, setup=trust)
