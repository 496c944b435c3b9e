"""The echo example against clients that are not Weft's, and the demo around it."""

import concurrent.futures
import os
import random
import resource
import select
import signal
import socket
import struct
import subprocess
import tempfile
import unittest

ECHO = os.environ["ECHO"]
ECHO_LOAD = os.environ["ECHO_LOAD"]
PATIENCE = 30


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def read_to_end(client):
    with client.makefile("rb") as stream:
        return stream.read()


def run(*command, **options):
    return subprocess.run(command, capture_output=True, timeout=PATIENCE, check=False, **options)


def limit_descriptors(soft, hard):
    return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


class EchoTest(unittest.TestCase):
    def start(self, address="127.0.0.1:0", **options):
        """Starts a server. Every test ends by stopping it, which shows leaks and faults."""
        self.server = subprocess.Popen(
            [ECHO, address], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
        )
        self.addCleanup(self.server.kill)
        self.addCleanup(self.stop)
        self.address = self.server.stdout.readline().removeprefix("listening on ").strip()
        host, _, self.port = self.address.rpartition(":")
        self.host = host.strip("[]")

    def stop(self, number=signal.SIGTERM):
        if self.server.returncode is None:
            self.server.send_signal(number)
            _, errors = self.server.communicate(timeout=PATIENCE)
            self.assertEqual((self.server.returncode, errors), (0, ""))

    def connect(self):
        client = socket.create_connection((self.host, self.port), PATIENCE)
        self.addCleanup(client.close)
        return client

    def assert_served(self, client):
        client.sendall(b"?")
        self.assertEqual(client.recv(8), b"?")

    def flood(self, client):
        """Sends without reading until the server stops taking bytes, and returns what it sent."""
        client.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 65536)
        sent = bytearray()
        while select.select([], [client], [], 0.1)[1]:
            self.assertLess(len(sent), 256 << 20, "the server buffers without limit")
            chunk = noise(16384, seed=len(sent))
            sent += chunk[: client.send(chunk)]
        return bytes(sent)

    def assert_nc_is_echoed(self, *target):
        data = noise(1 << 20)
        result = run("nc", "-N", *target, input=data)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertTrue(result.stdout == data)

    def test_nc_is_echoed_over_ipv4(self):
        self.start()
        self.assert_nc_is_echoed("-n", self.host, self.port)

    def test_nc_is_echoed_over_ipv6(self):
        self.start("[::1]:0")
        self.assert_nc_is_echoed("-n", self.host, self.port)

    def test_nc_is_echoed_over_a_unix_socket_that_the_stop_removes(self):
        with tempfile.TemporaryDirectory() as folder:
            self.start(f"unix:{folder}/echo")
            self.assert_nc_is_echoed("-U", f"{folder}/echo")
            self.stop()
            self.assertEqual(os.listdir(folder), [])

    def test_half_closed_client_gets_everything_and_then_the_end(self):
        self.start()
        for size in (0, 1, 512, 513, 20000):
            client = self.connect()
            client.sendall(noise(size))
            client.shutdown(socket.SHUT_WR)
            self.assertEqual(read_to_end(client), noise(size))

    def test_resets_harm_no_other_client(self):
        self.start()
        healthy = self.connect()
        for prepare in [lambda client: None, self.assert_served] * 50 + [self.flood]:
            client = self.connect()
            prepare(client)
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            client.close()
            self.assert_served(healthy)

    def test_slow_reader_stalls_nobody_and_loses_nothing(self):
        self.start()
        slow = self.connect()
        sent = self.flood(slow)
        self.assert_served(self.connect())
        slow.shutdown(socket.SHUT_WR)
        self.assertTrue(read_to_end(slow) == sent)

    def test_more_clients_than_descriptors_are_served_in_turn(self):
        self.start(preexec_fn=limit_descriptors(32, 32))
        clients = [self.connect() for _ in range(100)]
        for number, client in enumerate(clients):
            client.sendall(bytes([number]))
        self.assertEqual(clients[0].recv(8), bytes([0]))
        self.assert_served(clients[0])
        self.assertEqual(select.select([clients[-1]], [], [], 0.05)[0], [])
        clients[0].close()
        for number, client in list(enumerate(clients))[1:]:
            self.assertEqual(client.recv(8), bytes([number]))
            client.close()

    def assert_stops_with_clients(self, number):
        self.start()
        idle = self.connect()
        self.assert_served(idle)
        self.flood(self.connect())
        self.stop(number)
        self.assertEqual(read_to_end(idle), b"")

    def test_sigint_stops_it_with_clients_connected(self):
        self.assert_stops_with_clients(signal.SIGINT)

    def test_sigterm_stops_it_with_clients_connected(self):
        self.assert_stops_with_clients(signal.SIGTERM)

    def test_failure_to_listen_is_explained(self):
        self.start()
        for address, reason in ((self.address, "already in use"), ("7000", ":PORT, HOST:PORT")):
            result = run(ECHO, address, text=True)
            self.assertEqual(result.returncode, 1)
            self.assertIn(reason, result.stderr)

    def test_load_client_passes_a_true_echo(self):
        self.start()
        result = run(ECHO_LOAD, self.address, "20", "10", text=True)
        self.assertEqual((result.returncode, result.stderr), (0, ""))


class DemoTest(unittest.TestCase):
    def assert_load_client_catches(self, distort):
        def serve(listener):
            with listener.accept()[0] as peer:
                peer.sendall(peer.recv(64, socket.MSG_WAITALL))
                peer.sendall(distort(peer.recv(64, socket.MSG_WAITALL)))

        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.settimeout(PATIENCE)
            with concurrent.futures.ThreadPoolExecutor() as pool:
                served = pool.submit(serve, listener)
                address = f"127.0.0.1:{listener.getsockname()[1]}"
                result = run(ECHO_LOAD, address, "1", "1", text=True)
                served.result()
        self.assertEqual(result.returncode, 1)
        self.assertIn("differs", result.stderr)

    def test_load_client_catches_a_changed_byte(self):
        self.assert_load_client_catches(lambda data: data[:-1] + bytes([data[-1] ^ 1]))

    def test_load_client_catches_a_missing_byte(self):
        self.assert_load_client_catches(lambda data: data[:-1])

    def test_load_client_catches_an_extra_byte(self):
        self.assert_load_client_catches(lambda data: data + b"!")

    def test_demo_raises_a_low_descriptor_limit_and_reports(self):
        demo = os.path.join(os.environ["WEFT_SOURCE_DIR"], "scripts", "demo")
        low = limit_descriptors(256, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
        result = run(demo, os.environ["WEFT_BUILD_DIR"], "1000", "3", text=True, preexec_fn=low)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertRegex(result.stdout, r"connections: +1000\n")
        self.assertRegex(result.stdout, r"round trips a second: +[1-9]")
        self.assertRegex(result.stdout, r"memory a connection: +[1-9]")
