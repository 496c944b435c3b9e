"""What only another process, or the linker, can show of the simulator."""
import os
import re
import shlex
import signal
import unittest

from support.commands import attempt, run, temporary_folder

PROGRAM = os.environ["PROGRAM"]
CANNOT_CONFINE = 77


class Simulator(unittest.TestCase):
    def test_seed_replays_in_another_process(self):
        events = run(PROGRAM, "1")
        for word in ["fetched all", "datagram", "crashes", "saved: 0"]:
            self.assertIn(word, events)
        # Memory is then reused in another order.
        reusing = {"ASAN_OPTIONS": "quarantine_size_mb=0:thread_local_quarantine_size_kb=0"}
        self.assertTrue(events == run(PROGRAM, "1", env=reusing))
        self.assertNotEqual(events.splitlines()[1:50], run(PROGRAM, "2").splitlines()[1:50])

    def test_run_makes_no_system_call_but_for_memory(self):
        breached = attempt(PROGRAM, "1", "breached")
        if breached.returncode == CANNOT_CONFINE:
            self.skipTest("this system has no seccomp")
        self.assertEqual(-signal.SIGSYS, breached.returncode)
        self.assertIn("saved: 0", run(PROGRAM, "1", "confined"))

    def simulator_symbols(self, wanted):
        folder = temporary_folder(self.addCleanup)
        (folder / "main.c").write_text("int main(void) { return 0; }\n")
        run(os.environ["CC"], folder / "main.c", *(f"-Wl,-u,{symbol}" for symbol in wanted),
            os.environ["WEFT_LIBRARY"], *shlex.split(os.environ["WEFT_DEPENDENCIES"]), "-pthread",
            "-o", folder / "main")
        return set(re.findall(r"weft__?sim_\w+", run("nm", folder / "main")))

    def test_static_program_links_the_simulator_only_if_it_simulates(self):
        listing = run("nm", "-g", "--defined-only", os.environ["WEFT_LIBRARY"])
        others = re.findall(r" T (weft_(?!_|sim_)\w+)", listing)
        self.assertIn("weft_connect", others)
        self.assertEqual({"weft_sim_current"},
                         self.simulator_symbols([*others, "weft_sim_current"]))
        self.assertIn("weft__sim_system", self.simulator_symbols(["weft_sim_new"]))
