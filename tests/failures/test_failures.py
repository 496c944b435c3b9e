"""Fails each system call and allocation of each example's main path in turn. The program rides it
out or reports an error, and leaves no memory and no descriptor behind."""

import collections
import contextlib
import itertools
import os
import re
import signal
import socket
import socketserver
import subprocess
import threading
import unittest
from pathlib import Path

from support.commands import run, temporary_folder

PATIENCE = 60

# What the library calls besides those of calls.def.
CANNOT_FAIL = re.compile(r"""
    _.* | abort | environ | stderr | stdout | in6addr_.* | weft_.*
  | mem.* | str.* | .*printf | inet_.* | if_.* | free | munmap | cfmakeraw | getenv | qsort
  | clock_gettime | get[ps]id | sysconf | isatty | dirfd | closedir | raise | sig.*
  | gete[ug]id | dl_iterate_phdr | getauxval | getrusage | getrlimit | sched_yield
  | pthread_detach
    # Both descriptors are open, so it has nothing to allocate.
  | dup2
  | pthread_(attr|cond|mutex).* | pthread_(getattr_np|join|once|self|sigmask) | io_uring_queue_exit
  | posix_spawn.*_(destroy|setflags|setsig.*)
    # Only dumps and traces call these. tests/inspect writes both to a full device.
  | fputc | fputs | fwrite | fflush | ferror | f(un)?lockfile
    # Only a lookup and the count of cores call these. See tests/net/names and tests/thread.
  | gethostname | fgets
  | ares_.* | (get|free)addrinfo | getnameinfo | fopen | feof | fclose""", re.VERBOSE)


class Cut(Exception):
    """The program dropped a connection, or never came to listen."""


class Trial:
    """One run of an example, in which at most one call fails."""

    def __init__(self, folder, example, fault):
        self.example = example
        self.log = folder / "log"
        self.log.write_text("")
        self.environment = {**os.environ, "LC_ALL": "C", "FAULT_LOG": str(self.log)}
        if fault:
            self.environment.update(FAULT_CALL=fault[0], FAULT_NUMBER=str(fault[1]))
        self.cleanup = contextlib.ExitStack()
        self.process = self.errors = self.output = self.port = None

    def start(self, *arguments):
        self.process = self.cleanup.enter_context(subprocess.Popen(
            [Path(os.environ["FAULTY"], f"{self.example}_faulty"), *arguments], text=True,
            env=self.environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        self.cleanup.callback(self.process.kill)

    def finish(self):
        self.output, self.errors = self.process.communicate(timeout=PATIENCE)

    @contextlib.contextmanager
    def serving(self, *arguments):
        self.start("127.0.0.1:0", *arguments)
        try:
            announcement = re.search(r"127\.0\.0\.1:(\d+)", self.process.stdout.readline())
            if not announcement:
                raise Cut
            self.port = int(announcement[1])
            yield
        except OSError as error:
            if isinstance(error, TimeoutError):
                raise
            raise Cut from error
        finally:
            if self.port:
                self.process.send_signal(signal.SIGINT)
            self.finish()

    def connect(self):
        return self.cleanup.enter_context(
            socket.create_connection(("127.0.0.1", self.port), PATIENCE))

    def notes(self, kind):
        lines = (line.split(" ", 1) for line in self.log.read_text().splitlines())
        return [detail for first, detail in lines if first == kind]


def expect(client, wanted, or_else=b""):
    """`or_else` is how the program tells that it has dropped another client."""
    received = b""
    while len(received) < len(wanted):
        chunk = client.recv(len(wanted) - len(received))
        received += chunk
        if not chunk or or_else.startswith(received):
            raise Cut
        assert wanted.startswith(received), f"wrong bytes: {received!r}"


def converse(trial, *arguments):
    """Has two clients echoed, and stops the server with one of them still connected."""
    with trial.serving(*arguments):
        first, second = trial.connect(), trial.connect()
        for client, message in (first, b"one"), (second, b"two"), (first, b"three" * 300):
            client.sendall(message)
            expect(client, message)
        first.shutdown(socket.SHUT_WR)
        assert first.recv(1) == b""


class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        with contextlib.suppress(OSError):
            while chunk := self.request.recv(4096):
                self.request.sendall(chunk)


class Failures(unittest.TestCase):
    def setUp(self):
        self.folder = temporary_folder(self.addCleanup)

    def attempt(self, example, scenario, fault=None):
        """Gives the trial, and whether the program did all of its work."""
        trial = Trial(self.folder, example, fault)
        with trial.cleanup:
            try:
                scenario(trial)
                was_cut = False
            except Cut:
                was_cut = True
        self.assertEqual(trial.notes("problem"), [], trial.errors)
        self.assertNotRegex(trial.errors, "Sanitizer|runtime error")
        self.assertEqual(trial.notes("ended"), ["normally"], trial.errors)
        self.assertIn(trial.process.returncode, (0, 1), trial.errors)
        if trial.process.returncode == 1:
            self.assertNotEqual(trial.errors, "", "it failed without a word")
        return trial, trial.process.returncode == 0 and not was_cut

    def fail_every_call(self, example, scenario):
        trial, is_whole = self.attempt(example, scenario)
        self.assertTrue(is_whole, trial.errors)
        outcomes = collections.Counter()
        for call in sorted(set(trial.notes("called"))):
            for number in itertools.count(1):
                with self.subTest(call=call, number=number):
                    trial, is_whole = self.attempt(example, scenario, (call, number))
                    if not trial.notes("failed") or trial.notes("called") == ["handler"]:
                        self.assertTrue(is_whole, trial.errors)
                    if not trial.notes("failed"):
                        break
                    outcomes["handler" if trial.notes("called")
                             else "ridden out" if is_whole else "error"] += 1
                self.assertLess(number, 1000, f"{call} is called without end")
        print(example, dict(outcomes))
        self.assertGreater(outcomes["handler"], 0)

    def fail_every_call_of_command(self, example, *arguments):
        """A run prints no line that the first did not, and all of them if it succeeds."""
        first = []

        def scenario(trial):
            trial.start(*arguments)
            trial.finish()
            lines = sorted(trial.output.splitlines())
            first.append(lines)
            if trial.process.returncode == 0:
                self.assertEqual(lines, first[0])
            self.assertLessEqual(set(lines), set(first[0]))
        self.fail_every_call(example, scenario)

    def start_echo(self):
        server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Echo)
        self.addCleanup(server.server_close)
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        return f"127.0.0.1:{server.server_address[1]}"

    def test_every_import_that_can_fail_is_listed(self):
        listed = re.findall(r"^[A-Z]+\((\w+),", Path("calls.def").read_text(), re.MULTILINE)
        imports = set(re.findall(r" U (\w+)", run("nm", os.environ["WEFT_LIBRARY"])))
        self.assertIn("socket", imports)
        self.assertEqual({name for name in imports.difference(listed)
                          if not CANNOT_FAIL.fullmatch(name)}, set())

    def test_chat(self):
        def scenario(trial):
            with trial.serving():
                first = trial.connect()
                expect(first, b"* 1 joined\n")
                second = trial.connect()
                expect(first, b"* 2 joined\n")
                expect(second, b"* 2 joined\n")
                first.sendall(b"hello\n")
                expect(second, b"1: hello\n", or_else=b"* 1 left\n")
        self.fail_every_call("chat", scenario)

    def test_checksum(self):
        tree = self.folder / "tree"
        (tree / "inner").mkdir(parents=True)
        (tree / "empty").write_bytes(b"")
        (tree / "inner" / "large").write_bytes(b"weft" * 20000)
        self.fail_every_call_of_command("checksum", tree)

    def test_cores(self):
        self.addCleanup(os.sched_setaffinity, 0, os.sched_getaffinity(0))
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
        self.fail_every_call("cores", converse)

    def test_echo(self):
        self.fail_every_call("echo", converse)

    def test_echo_load(self):
        address = self.start_echo()

        def scenario(trial):
            trial.start(address, "2", "2")
            trial.finish()
        self.fail_every_call("echo_load", scenario)

    def test_events(self):
        self.fail_every_call_of_command("events")
        self.fail_every_call_of_command("events_macros")

    def test_kv(self):
        def scenario(trial):
            with trial.serving(), trial.connect() as client:
                client.sendall(b"*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$1\r\nv\r\n")
                expect(client, b"+OK\r\n", or_else=b"-OOM no room")
                client.sendall(b"*2\r\n$3\r\nGET\r\n$1\r\nk\r\n")
                expect(client, b"$1\r\nv\r\n", or_else=b"-OOM no room")
        self.fail_every_call("kv", scenario)

    def test_order(self):
        self.fail_every_call_of_command("order")

    def test_proxy(self):
        address = self.start_echo()
        self.fail_every_call("proxy", lambda trial: converse(trial, address, "60", "0.01"))

    def test_tree(self):
        self.fail_every_call_of_command("tree", "b", "c", "a")

    def test_workers(self):
        self.fail_every_call_of_command("workers", "2")
