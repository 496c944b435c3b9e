"""A long transfer through the proxy and back, with slow and resetting clients beside it."""

import concurrent.futures
import contextlib
import hashlib
import os
import random
import socket
import socketserver
import sys
import threading
import time
from pathlib import Path

from servers.harness import PATIENCE, ServerTest, reset

PROXY = os.environ["PROXY"]
MEBIBYTES = int(os.environ["WEFT_MEBIBYTES"])
MEBIBYTE = 1 << 20
SLOW_CLIENTS = 8
RESETS_A_MEBIBYTE = 3
MOST_GROWTH_KIB = 1024


class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        with contextlib.suppress(ConnectionError):
            while data := self.request.recv(MEBIBYTE):
                self.request.sendall(data)


class EchoServer(socketserver.ThreadingTCPServer):
    request_queue_size = 128
    daemon_threads = True


def push(client, data):
    """Sends what fits without waiting, and returns that."""
    client.setblocking(False)
    try:
        return data[: client.send(data)]
    except BlockingIOError:
        return b""
    finally:
        client.settimeout(PATIENCE)


class Transfer:
    """A connection whose echo must have the checksum of what was sent."""

    def __init__(self, client):
        self.client = client
        self.sent = hashlib.sha256()
        self.received = hashlib.sha256()

    def receive(self, size):
        data = self.client.recv(size)
        self.received.update(data)
        return len(data)

    def receive_rest(self):
        return sum(iter(lambda: self.receive(MEBIBYTE), 0))


class ProxyLoadTest(ServerTest):
    def memory(self, label):
        status = Path(f"/proc/{self.server.pid}/status").read_text(encoding="ascii")
        return int(status.partition(f"{label}:")[2].split()[0])

    def reset_clients(self, block):
        """One before any byte, one with its echo under way, and one in the middle of a burst."""
        for size in (0, 1, MEBIBYTE):
            client = self.dial()
            if push(client, block[:size]):
                self.assertEqual(client.recv(1), block[:1])
            reset(client)

    def test_transfer_arrives_whole_in_flat_memory(self):
        target = self.enterContext(EchoServer(("127.0.0.1", 0), Echo))
        threading.Thread(target=target.serve_forever, args=(0.05,)).start()
        self.addCleanup(target.shutdown)
        self.start(PROXY, f"127.0.0.1:{target.server_address[1]}", "100000")
        noise = memoryview(random.Random(0).randbytes(2 * MEBIBYTE))
        main = Transfer(self.connect())
        slow = [Transfer(self.connect(receive_buffer=4096)) for _ in range(SLOW_CLIENTS)]

        began = time.monotonic()
        with concurrent.futures.ThreadPoolExecutor() as pool:
            receiving = pool.submit(main.receive_rest)
            for step in range(MEBIBYTES):
                # Each block differs, so a lost, repeated or swapped one shows.
                block = noise[step * 251 % MEBIBYTE:][:MEBIBYTE]
                main.client.sendall(block)
                main.sent.update(block)
                for each in slow:
                    each.sent.update(push(each.client, block))
                    each.receive(512)
                self.reset_clients(block)
                if step == MEBIBYTES // 8:
                    early = self.memory("VmRSS")
            main.client.shutdown(socket.SHUT_WR)
            self.assertEqual(receiving.result(), MEBIBYTES * MEBIBYTE)
        seconds = time.monotonic() - began

        for each in slow:
            each.client.shutdown(socket.SHUT_WR)
            each.receive_rest()
        for each in (main, *slow):
            self.assertEqual(each.received.hexdigest(), each.sent.hexdigest())
        peak = self.memory("VmHWM")
        print(f"\n{MEBIBYTES} MiB each way in {seconds:.1f} s, beside {SLOW_CLIENTS} slow clients"
              f" and {MEBIBYTES * RESETS_A_MEBIBYTE} resets; resident: {early} KiB after an eighth,"
              f" {peak} KiB at most", file=sys.stderr)
        self.assertLess(peak - early, MOST_GROWTH_KIB)
