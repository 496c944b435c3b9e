"""The dump of a stuck program, and the JSON of a trace."""

import json
import os
import re
import signal
import subprocess
import time
import unittest
from decimal import Decimal

from support.commands import attempt, run


def without_folders(text):
    return re.sub(r"\(.*/", "(", text)


class Stuck(unittest.TestCase):
    def test_deadlock_in_main_prints_the_dump(self):
        process = attempt(os.environ["STUCK"])
        self.assertEqual(process.returncode, -signal.SIGABRT)
        self.assertEqual(without_folders(process.stdout).splitlines(), [
            "loop with 2 tasks",
            "task main: waiting for weft_join",
            "  at main (stuck.c:43)",
            "  group in main",
            "    task lock: waiting for weft_mutex_lock",
            "      at lock (stuck.c:5)",
            "weft: main: deadlock: every task waited, and nothing could wake one"])

    def test_each_signal_prints_a_dump(self):
        with subprocess.Popen([os.environ["STUCK"], "x"], stdout=subprocess.PIPE, text=True) as it:
            try:
                self.assertEqual(it.stdout.readline(), "listening\n")
                for _ in range(2):
                    it.send_signal(signal.SIGUSR1)
                    lines = [it.stdout.readline() for _ in range(9)]
                    self.assertEqual(lines[0], "loop with 4 tasks\n")
                    self.assertIn("    task listen_for_ever: waiting for weft_accept\n", lines)
            finally:
                it.kill()

    def test_signal_before_the_first_run_is_caught(self):
        with subprocess.Popen([os.environ["STUCK"], "x", "x"], stdout=subprocess.PIPE) as it:
            try:
                self.assertIn(b"loop with 4 tasks\n", [it.stdout.readline() for _ in range(2)])
            finally:
                it.kill()


class Trace:
    def __init__(self, items, memory=0, seed=0):
        text = run(os.environ["TRACED"], str(items), str(memory), str(seed))
        document = json.loads(text, parse_float=Decimal)
        self.dropped = document["otherData"]["dropped_events"]
        self.events = document["traceEvents"]
        self.names = {e["tid"]: e["args"]["name"] for e in self.having(name="thread_name")}

    def having(self, **members):
        return [event for event in self.events if members.items() <= event.items()]

    def waits(self, task):
        return [e for e in self.having(cat="wait") if self.names[e["tid"]] == task]

    def flows(self, name):
        starts = {event["id"]: event for event in self.having(ph="s", name=name)}
        return [(self.names[starts[end["id"]]["tid"]], self.names[end["tid"]])
                for end in self.having(ph="f", name=name)]


class Traces(unittest.TestCase):
    def test_shows_who_spawned_and_woke_whom(self):
        trace = Trace(1)
        self.assertEqual(list(trace.names.values()), ["start", "stand", "consume", "produce"])
        self.assertEqual(trace.flows("spawn"),
                         [("start", "stand"), ("start", "consume"), ("start", "produce")])
        self.assertEqual(trace.flows("wake"),
                         [("produce", "consume"), ("produce", "consume"), ("consume", "start")])

    def test_waits_say_how_they_ended(self):
        trace = Trace(1)

        def ends(task):
            return [(e["name"], e["args"].get("woken_by"), e["args"].get("cancelled", False))
                    for e in trace.waits(task)]
        self.assertEqual(ends("produce"), [("weft_sleep", "the loop", False)])
        self.assertEqual(ends("start"),
                         [("weft_join", "task 3", False), ("weft_event_wait", "the loop", True)])
        self.assertEqual(ends("stand"), [("weft_event_wait", None, False)])

    def test_times_count_from_the_start(self):
        before = time.monotonic()
        trace = Trace(1, memory=1 << 20)
        lifetime = (time.monotonic() - before) * 1e6
        for event in trace.having(ph="X") + trace.having(cat="flow"):
            self.assertTrue(0 <= event["ts"] <= lifetime, event)

    def test_file_names_stay_text(self):
        self.assertEqual(Trace(1).waits("consume")[0]["args"]["at"],
                         'consume (a "b"\\c\té€🧵 \xe9 \xc0\x80 \xed\xa0\x80.c:2)')

    def test_full_trace_keeps_the_latest_events(self):
        trace = Trace(100000, memory=4096)
        self.assertGreater(trace.dropped, 100000)
        self.assertLess(len(trace.events), 4096 // 16)
        self.assertEqual(trace.waits("start")[-1]["name"], "weft_event_wait")

    def test_slices_never_overlap_and_flows_lie_in_runs(self):
        for seed in range(8):
            trace = Trace(50, memory=1024 + 997 * seed * seed, seed=seed)
            for track in trace.names:
                slices = sorted((e["ts"], e["dur"]) for e in trace.having(ph="X", tid=track))
                for (start, duration), (following, _) in zip(slices, slices[1:]):
                    self.assertTrue(start <= start + duration <= following, seed)
            self.assertTrue(trace.flows("wake"), seed)
            for end in trace.having(cat="flow"):
                runs = trace.having(cat="run", tid=end["tid"])
                self.assertTrue(any(0 <= end["ts"] - e["ts"] <= e["dur"] for e in runs), seed)
