"""The SQLite example, against a server that reverses each line."""

import os
import socketserver
import threading
import unittest

from support.commands import attempt

AMPLE = "600000"
NUMBERS = "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers) "
TIMED_OUT = (1, "stopped: Connection timed out\n")


class Reverser(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        for line in self.rfile:
            if line == b"hang up\n":
                return
            if line != b"say nothing\n":
                self.wfile.write(line[-2::-1] + b"\n")


class Sql(unittest.TestCase):
    def setUp(self) -> None:
        server = self.enterContext(socketserver.TCPServer(("127.0.0.1", 0), Reverser))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(server.shutdown)
        self.address = f"127.0.0.1:{server.server_address[1]}"

    def query(self, statements: str, limit: str = AMPLE) -> tuple[int, str]:
        process = attempt(os.environ["SQL"], self.address, limit, statements)
        return process.returncode, process.stdout

    def test_function_gives_the_answers_of_the_server(self) -> None:
        self.assertEqual(self.query("SELECT ask('weft'), ask(ask('warp')), ask(NULL)"),
                         (0, "tfew|warp|NULL\n"))
        self.assertEqual(self.query(NUMBERS + "SELECT ask(n + 10) FROM numbers LIMIT 3"),
                         (0, "11\n21\n31\n"))

    def test_timeout_ends_a_function_that_waits(self) -> None:
        self.assertEqual(self.query("SELECT ask('say nothing')", "300"), TIMED_OUT)

    def test_timeout_ends_a_statement_that_computes(self) -> None:
        self.assertEqual(self.query(NUMBERS + "SELECT count(*) FROM numbers", "300"), TIMED_OUT)

    def test_failure_of_the_function_comes_out_through_sqlite(self) -> None:
        self.assertEqual(self.query("SELECT ask('hang up')"), (1, "stopped: Broken pipe\n"))
        self.assertEqual(self.query("SELECT ask('a\nb')"), (1, "stopped: Invalid argument\n"))

    def test_bad_statements_and_arguments_are_refused(self) -> None:
        status, printed = self.query("SELEKT 1")
        self.assertEqual(status, 1)
        self.assertIn("syntax error", printed)
        for limit in ("", "0", "soon"):
            self.assertEqual(self.query("SELECT 1", limit)[0], 2)
