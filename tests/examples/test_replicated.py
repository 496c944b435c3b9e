"""The replicated store: in the simulator, with faults planted in it, and on real sockets."""

import os
import re
import shutil
import signal
import socket
import subprocess
import unittest
from pathlib import Path

from support.commands import attempt, run, temporary_folder

SOURCE = Path(os.environ["WEFT_SOURCE_DIR"])
SERVER = os.environ["REPLICATED"]
PATIENCE = 60
RECORD_SIZE = 176


def weftc(*arguments, folder):
    run(os.environ["WEFTC"], "cc", "-I", os.environ["WEFT_INCLUDE"], *arguments, cwd=folder)


def link(*inputs, folder):
    weftc(*inputs, os.environ["WEFT_LIBRARY"], *os.environ["WEFT_DEPENDENCIES"].split(),
          "-o", "program", folder=folder)
    return folder / "program"


def replay(program, seed):
    return attempt(program, env={"WEFT_SIM_SEED": seed, "WEFT_SIM_EVENTS": "1"}).stdout


def replaced(text, old, new):
    if text.count(old) != 1:
        raise AssertionError(f"expected once: {old}")
    return text.replace(old, new)


class Simulated(unittest.TestCase):
    def test_acknowledged_writes_are_kept(self):
        self.assertEqual(run(os.environ["SIMULATE"], "10000"),
                         "all 100000 acknowledged writes were kept\n")

    def test_sanitizers_find_nothing(self):
        self.assertEqual(run(os.environ["SIMULATE_ASAN"], "200"),
                         "all 2000 acknowledged writes were kept\n")

    def test_every_build_gives_the_same_events(self):
        events = replay(os.environ["SIMULATE"], "7")
        self.assertIn(" crashes\n", events)
        self.assertEqual(replay(os.environ["SIMULATE_ASAN"], "7"), events)


class Planted(unittest.TestCase):
    FILES = ["log.c", "simulate.c", "store.c"]

    @classmethod
    def setUpClass(cls):
        cls.folder = temporary_folder(cls.addClassCleanup)
        shutil.copytree(SOURCE / "examples/replicated", cls.folder, dirs_exist_ok=True)
        for name in cls.FILES:
            weftc("-c", name, folder=cls.folder)

    def assert_found(self, name, old, new, symptom):
        (self.folder / "faulty.c").write_text(replaced((self.folder / name).read_text(), old, new))
        others = [other.replace(".c", ".o") for other in self.FILES if other != name]
        program = link("faulty.c", *others, folder=self.folder)
        search = attempt(program, "1000")
        self.assertEqual(search.returncode, 1, search.stdout)
        self.assertRegex(search.stdout, symptom)
        seed = re.search(r"WEFT_SIM_SEED=(\d+)", search.stdout)[1]
        events = replay(program, seed)
        for line in search.stdout.splitlines():
            self.assertIn(line, events)
        self.assertIn(" writes ", events)
        self.assertEqual(replay(program, seed), events)

    def test_missing_sync(self):
        self.assert_found("log.c", "await weft_file_sync_data(log->file)", "0",
                          "was acknowledged|run_server on .* gave -74")

    def test_missing_sync_of_the_folder(self):
        self.assert_found("log.c", "await weft_file_sync(folder)", "0", "was acknowledged")

    def test_early_acknowledgement(self):
        call = "await put(store, ++store->last_version, words[1], words[2])"
        self.assert_found("store.c", f"error = {call};",
                          f'{{ await weft_write(client, "OK\\n", 3); return {call}; }}',
                          "was acknowledged")

    def test_short_read_taken_for_whole(self):
        self.assert_found("log.c", "(error = await weft_read_exact(log->file, &record, sizeof "
                          "record)) < 0)\n            return error;",
                          "await weft_read(log->file, &record, sizeof record) < 0) return -EIO;",
                          "was acknowledged|run_server on .* gave -74")


class Guide(unittest.TestCase):
    """tests/docs runs the guide's program as it stands."""

    def setUp(self):
        guide = (SOURCE / "docs/simulation.md").read_text()
        self.code, self.session, self.patch = (
            re.search(rf"^```{kind}\n(.*?)^```", guide, re.DOTALL | re.MULTILINE)[1]
            for kind in ("c", "console", "diff"))

    def build(self, code):
        folder = temporary_folder(self.addCleanup)
        (folder / "note.c").write_text(code)
        return link("note.c", folder=folder)

    def test_events_are_those_shown(self):
        command, _, shown = self.session.partition("\n")
        seed = re.search(r"WEFT_SIM_SEED=(\d+)", command)[1]
        self.assertEqual(replay(self.build(self.code), seed), shown)

    def test_fix_mends_it(self):
        lines = self.patch.splitlines(keepends=True)
        before = "".join(line[1:] for line in lines if line[0] != "+")
        after = "".join(line[1:] for line in lines)
        self.assertEqual(run(self.build(replaced(self.code, before, after))),
                         "every seed keeps the note\n")


class Server:
    def __init__(self, test, *replica):
        self.test, self.replica, self.port = test, replica, 0
        self.folder = temporary_folder(test.addCleanup)
        self.start()
        test.addCleanup(lambda: test.assertEqual(self.end(signal.SIGTERM), 0))

    def start(self):
        self.process = subprocess.Popen(
            [SERVER, f"127.0.0.1:{self.port}", self.folder, *self.replica],
            stdout=subprocess.PIPE, text=True)
        self.port = int(self.process.stdout.readline().removeprefix("listening on port "))

    def end(self, number=signal.SIGKILL):
        self.process.send_signal(number)
        self.process.communicate(timeout=PATIENCE)
        return self.process.returncode

    def ask(self, *requests):
        with socket.create_connection(("127.0.0.1", self.port), PATIENCE) as client:
            client.sendall("".join(f"{request}\n" for request in requests).encode())
            with client.makefile() as replies:
                return [replies.readline().rstrip("\n") for _ in requests]


class Real(unittest.TestCase):
    def setUp(self):
        self.replica = Server(self)
        self.primary = Server(self, f"127.0.0.1:{self.replica.port}")

    def test_writes_outlast_kills_and_torn_tails(self):
        self.assertEqual(self.primary.ask("SET a 1", "SET b 2", "SET a 3"), ["OK"] * 3)
        for server, tail in (self.primary, 50), (self.replica, RECORD_SIZE):
            self.assertEqual(server.end(), -signal.SIGKILL)
            with open(server.folder / "log", "ab") as log:
                log.write(b"x" * tail)
            server.start()
        self.assertEqual(self.primary.ask("SET b 4"), ["OK"])
        for server in self.primary, self.replica:
            server.end()
            server.start()
            self.assertEqual(server.ask("GET a", "GET b", "GET c"), ["VALUE 3", "VALUE 4", "NONE"])

    def test_nothing_is_acknowledged_without_the_replica(self):
        self.assertEqual(self.replica.end(signal.SIGINT), 0)
        self.assertRegex(self.primary.ask("SET a 1")[0], "^ERROR ")

    def test_late_copy_is_ignored(self):
        self.assertEqual(self.replica.ask("COPY 2 a new", "COPY 1 a old", "GET a"),
                         ["OK", "OK", "VALUE new"])

    def test_bad_requests_are_refused(self):
        requests = ["", "SET a", "SET a b c d e", "SET a b\0c", "COPY 1 a b", f"SET {'k' * 32} b",
                    f"SET a {'v' * 128}"]
        for reply in self.primary.ask(*requests) + self.replica.ask("SET a b"):
            self.assertRegex(reply, "^ERROR ")
        self.assertEqual(self.primary.ask(f"SET {'k' * 31} {'v' * 127}", "GET a"), ["OK", "NONE"])

    def test_damage_before_the_tail_is_reported(self):
        self.assertEqual(self.primary.ask("SET a 1", "SET b 2"), ["OK"] * 2)
        folder = temporary_folder(self.addCleanup)
        (folder / "log").write_bytes(b"x" + (self.primary.folder / "log").read_bytes()[1:])
        result = attempt(SERVER, "127.0.0.1:0", folder, timeout=PATIENCE)
        self.assertEqual(result.returncode, 1)
        self.assertIn(f"cannot serve {folder}", result.stdout)
