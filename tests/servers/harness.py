"""Running an example server, and being its client."""

import signal
import socket
import struct
import subprocess
import unittest

PATIENCE = 60


def read_to_end(connection):
    with connection.makefile("rb") as stream:
        return stream.read()


def reset(connection):
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    connection.close()


class ServerTest(unittest.TestCase):
    def start(self, program, *arguments):
        """Starts a server. Every test ends by stopping it, which shows leaks and faults."""
        self.server = subprocess.Popen(
            [program, "127.0.0.1:0", *arguments],
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.addCleanup(self.server.kill)
        self.addCleanup(self.stop)
        line = self.server.stdout.readline()
        self.assertRegex(line, r"^listening on 127\.0\.0\.1:\d+\n$")
        self.address = ("127.0.0.1", int(line.rpartition(":")[2]))

    def stop(self, number=signal.SIGTERM, errors=""):
        if not self.server.stderr.closed:
            self.server.send_signal(number)
            self.assert_exits(errors)

    def assert_exits(self, errors=""):
        _, printed = self.server.communicate(timeout=PATIENCE)
        self.assertEqual((self.server.returncode, printed), (0, errors))

    def dial(self, receive_buffer=None):
        client = socket.socket()
        client.settimeout(PATIENCE)
        if receive_buffer:
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
        try:
            client.connect(self.address)
        except OSError:
            client.close()
            raise
        return client

    def connect(self, **options):
        client = self.dial(**options)
        self.addCleanup(client.close)
        return client

    def assert_reset(self, connection):
        with self.assertRaises(ConnectionResetError):
            read_to_end(connection)

    def assert_refuses(self, command, status, reason):
        result = subprocess.run(
            command, capture_output=True, text=True, timeout=PATIENCE, check=False)
        self.assertEqual((result.returncode, result.stdout), (status, ""))
        self.assertIn(reason, result.stderr)
