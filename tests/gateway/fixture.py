"""A real database, a shipping service that the test plays, and clients of the gateway."""

import contextlib
import http.client
import json
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

from servers.harness import PATIENCE, ServerTest
from support.commands import run, temporary_folder

SOURCE = Path(os.environ["WEFT_SOURCE_DIR"])
SHUTTLE = {"id": 1, "name": "Shuttle", "shipping_cents": 511}


def wait_until(condition):
    """For states that give no event."""
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError("the awaited state never came")
        time.sleep(0.02)


class Database:
    def __init__(self, add_cleanup):
        self.folder = temporary_folder(add_cleanup)
        add_cleanup(self.control, "stop")
        self.conninfo = self.control("start").strip()
        programs = Path(run("pg_config", "--bindir").strip())
        self.psql = [programs / "psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-d", self.conninfo]
        self.ask((SOURCE / "examples/gateway/schema.sql").read_text())

    def control(self, action):
        return run(SOURCE / "scripts/postgres", action, self.folder)

    def ask(self, sql):
        return run(*self.psql, "-c", sql, env={"PGCLIENTENCODING": "UTF8"}).strip()

    @contextlib.contextmanager
    def locked(self):
        """Makes every query of the gateway wait."""
        with subprocess.Popen(
                self.psql, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as session:
            print("BEGIN; LOCK products; SELECT 'locked';", file=session.stdin, flush=True)
            assert session.stdout.readline() == "locked\n"
            yield

    def wait_for_blocked_queries(self, count):
        sql = "SELECT count(*) FROM pg_locks WHERE NOT granted"
        wait_until(lambda: self.ask(sql) == str(count))


class Call:
    """A connection from the gateway to the shipping service."""

    def __init__(self, connection):
        self.connection = connection
        connection.settimeout(PATIENCE)

    def read_path(self):
        head = b""
        while not head.endswith(b"\r\n\r\n"):
            more = self.connection.recv(4096)
            assert more, "the gateway hung up"
            head += more
        return head.split()[1].decode()

    def answer(self, body=b"511", status=200):
        self.connection.sendall(
            b"HTTP/1.1 %d X\r\nContent-Length: %d\r\n\r\n%s" % (status, len(body), body))

    def is_hung_up(self):
        return self.connection.recv(1) == b""


class Client:
    def __init__(self, connection):
        self.connection = connection
        self.stream = connection.makefile("rb")
        self.headers = None

    def close(self):
        self.stream.close()
        self.connection.close()

    def send(self, data):
        self.connection.sendall(data)
        return self

    def get(self, path):
        return self.send(f"GET {path} HTTP/1.1\r\nHost: test\r\n\r\n".encode())

    def read_head(self):
        status = int(self.stream.readline().split()[1])
        self.headers = http.client.parse_headers(self.stream)
        return status

    def read(self):
        """Returns the status and the parsed body."""
        status = self.read_head()
        return status, json.loads(self.stream.read(int(self.headers["Content-Length"])))

    def is_closed(self):
        return self.stream.read() == b""


class GatewayTest(ServerTest):
    @classmethod
    def setUpClass(cls):
        cls.database = Database(cls.addClassCleanup)

    def start_gateway(self, *options, base=""):
        """Unless the options say otherwise, no time limit comes into play."""
        self.shipping = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        self.shipping.settimeout(PATIENCE)
        self.start(os.environ["GATEWAY"], self.database.conninfo,
                   f"http://127.0.0.1:{self.shipping.getsockname()[1]}{base}",
                   "--deadline=600", "--idle=600", "--grace=600", *options)

    def client(self, **options):
        client = Client(self.connect(**options))
        self.addCleanup(client.close)
        return client

    def prompt_client(self, data, **options):
        """The gateway finds `data` there as it accepts, so a short idle time cannot come first."""
        self.server.send_signal(signal.SIGSTOP)
        try:
            os.waitpid(self.server.pid, os.WUNTRACED)
            return self.client(**options).send(data)
        finally:
            self.server.send_signal(signal.SIGCONT)

    def next_call(self):
        """Accepts a new connection from the gateway, and reads its request."""
        call = Call(self.enterContext(self.shipping.accept()[0]))
        call.path = call.read_path()
        return call

    def assert_serves(self, client):
        client.get("/products/1")
        self.next_call().answer()
        self.assertEqual(client.read(), (200, SHUTTLE))
