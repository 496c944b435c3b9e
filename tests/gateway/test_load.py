"""wrk at 1,000 connections, through a restart of the database and a stall of the second service."""

import collections
import concurrent.futures
import json
import os
import re
import resource
import signal
import subprocess
import time
from pathlib import Path
from unittest import mock

from gateway.fixture import GatewayTest, wait_until
from support.commands import temporary_folder

CONNECTIONS = 1000
PRODUCTS = 100000
# Seconds after a fault until every answer must be right.
RECOVERY = 5
# The gateway's limits, from its main.c.
DATABASE_CONNECTIONS = 16
SHIPPING_CONNECTIONS = 64

Answer = collections.namedtuple("Answer", "time status body")
Holdings = collections.namedtuple("Holdings", "resident_kib heap_kib shipping_fds other_fds")
Fault = collections.namedtuple("Fault", "name begin end")


def product(number):
    return {"id": number, "name": f"Product {number}", "shipping_cents": 499 + number * 7 // 10}


def sleep_until(moment):
    time.sleep(max(0, moment - time.monotonic()))


class Load(GatewayTest):
    def setUp(self):
        hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard_limit, hard_limit))
        self.log = temporary_folder(self.addCleanup) / "log"
        self.database.ask(
            "TRUNCATE products; INSERT INTO products "
            f"SELECT n, 'Product ' || n, n * 7 FROM generate_series(1, {PRODUCTS}) n")
        self.shipping = self.enterContext(subprocess.Popen(
            [os.environ["SHIPPING"], "127.0.0.1:0"], stdout=subprocess.PIPE, text=True))
        self.addCleanup(self.shipping.kill)
        address = self.shipping.stdout.readline().split()[-1]
        self.shipping_port = int(address.rpartition(":")[2])
        with mock.patch.dict(os.environ, LD_PRELOAD=os.environ["HEAP_REPORT"]):
            self.start(os.environ["GATEWAY"], self.database.conninfo, f"http://{address}")
        self.process = Path(f"/proc/{self.server.pid}")

    def kibibytes(self, field):
        return int(re.search(rf"{field}:\s+(\d+)", (self.process / "status").read_text())[1])

    def processor_seconds(self):
        user, system = (self.process / "stat").read_text().split()[13:15]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def descriptors(self):
        """Returns how many are connections to the shipping service, and how many are not."""
        rows = [line.split() for line in (self.process / "net/tcp").read_text().splitlines()[1:]]
        port = f":{self.shipping_port:04X}"
        cached = {f"socket:[{row[9]}]" for row in rows if row[2].endswith(port)}
        targets = [os.path.basename(os.path.realpath(fd)) for fd in (self.process / "fd").iterdir()]
        count = sum(target in cached for target in targets)
        return count, len(targets) - count

    def sockets_on(self, port):
        """Counts the established connections that were accepted on `port`."""
        rows = [line.split() for line in (self.process / "net/tcp").read_text().splitlines()[1:]]
        return sum(row[1].endswith(f":{port:04X}") and row[3] == "01" and row[9] != "0"
                   for row in rows)

    def at_rest(self):
        wait_until(lambda: self.descriptors()[1] < DATABASE_CONNECTIONS + 16)
        time.sleep(1)
        self.server.send_signal(signal.SIGUSR1)
        heap = int(self.server.stdout.readline())
        return Holdings(self.kibibytes("VmRSS"), heap // 1024, *self.descriptors())

    def start_wrk(self, seconds):
        """It asks for that long, and then waits 3 s for the last answers."""
        wrk = self.enterContext(subprocess.Popen(
            ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds + 3}s", "--timeout=10s",
             "-s", Path(__file__).with_name("load.lua"), "http://%s:%d" % self.address,
             "--", self.log, str(PRODUCTS), str(time.monotonic() + seconds)],
            stdout=subprocess.PIPE, text=True))
        self.addCleanup(wrk.kill)
        return wrk

    def finish_wrk(self, wrk):
        summary, _ = wrk.communicate()
        self.assertEqual(wrk.returncode, 0)
        self.assertNotIn("Socket errors", summary)

    def read_log(self):
        """Checks that each 200 is right and was asked for. Returns the answers, and when each 200
        came with how long it took."""
        asked, answers, latencies, requests = {}, [], [], 0
        for line in self.log.read_text().splitlines():
            moment, kind, rest = line.split(" ", 2)
            if kind == "ask":
                asked[int(rest)] = float(moment)
                requests += 1
                continue
            answer = Answer(float(moment), int(kind), json.loads(rest))
            answers.append(answer)
            if answer.status == 200:
                number = answer.body["id"]
                self.assertEqual(answer.body, product(number))
                latencies.append((answer.time, answer.time - asked.pop(number)))
        self.assertEqual(len(answers), requests)
        return answers, latencies

    def probe(self, end):
        """wrk's script cannot tell which connection an answer came on. This client can."""
        client, answers = self.client(), []
        while time.monotonic() < end:
            number = len(answers) + 1
            status, body = client.get(f"/products/{number}").read()
            answers.append(Answer(time.monotonic(), status, body))
            if status == 200:
                self.assertEqual(body, product(number))
        client.close()
        return answers

    def restart_database(self):
        begin = time.monotonic()
        self.database.control("stop")
        time.sleep(3)
        self.database.control("start")
        return Fault("the database", begin, time.monotonic())

    def stall_shipping(self, seconds):
        begin = time.monotonic()
        self.shipping.send_signal(signal.SIGSTOP)
        time.sleep(seconds)
        self.shipping.send_signal(signal.SIGCONT)
        return Fault("the shipping service", begin, time.monotonic())

    def judge_failures(self, answers, faults):
        failures = [answer for answer in answers if answer.status != 200]
        for fault in faults:
            recovered = fault.end + RECOVERY
            excused = [one for one in failures if fault.begin <= one.time < recovered]
            failures = [one for one in failures if not fault.begin <= one.time < recovered]
            reasons = collections.Counter((one.status, one.body["error"]) for one in excused)
            self.assertTrue(any(reason.startswith(fault.name) for _, reason in reasons))
            for status, reason in reasons:
                self.assertIn(status, (502, 503, 504))
                self.assertRegex(reason, "^the (database|shipping service) (failed: |did not)")
            print(f"{fault.name} was out for {fault.end - fault.begin:.1f} s; its last 5xx came "
                  f"{max(one.time for one in excused) - fault.end:+.2f} s from the end")
            for (status, reason), count in reasons.most_common():
                print(f"  {count} x {status} {reason}")
        self.assertEqual(failures[:5], [])

    def judge_calm(self, latencies, begin, end):
        times = sorted(latency for moment, latency in latencies if begin <= moment < end)
        self.assertGreater(len(times), CONNECTIONS)
        print(f"calm for {end - begin:.1f} s: {len(times) / (end - begin):.0f} answers/s, "
              f"median {times[len(times) // 2] * 1000:.0f} ms, "
              f"99% {times[len(times) * 99 // 100] * 1000:.0f} ms")

    def test_every_answer_is_right_or_a_clear_failure_and_nothing_is_left(self):
        print(f"\nat the start: {self.at_rest()}")
        # A short stall fills what the gateway keeps on purpose: connections and spare frames.
        wrk = self.start_wrk(4)
        time.sleep(1)
        self.stall_shipping(2.5)
        self.finish_wrk(wrk)
        before = self.at_rest()

        begin = time.monotonic()
        end = begin + 45
        spent = self.processor_seconds()
        wrk = self.start_wrk(45)
        with concurrent.futures.ThreadPoolExecutor() as threads:
            probes = [threads.submit(self.probe, end) for _ in range(4)]
            sleep_until(begin + 8)
            self.assertGreater(self.sockets_on(self.address[1]), CONNECTIONS)
            restart = self.restart_database()
            sleep_until(begin + 25)
            stall = self.stall_shipping(7)
        self.finish_wrk(wrk)
        after = self.at_rest()

        answers, latencies = self.read_log()
        probed = [answer for probe in probes for answer in probe.result()]
        print(f"{len(answers)} answers to wrk, {len(latencies)} with 200; {len(probed)} to probes")
        spent = self.processor_seconds() - spent
        print(f"the gateway took {spent / len(answers) * 1e6:.0f} us of CPU an answer")
        print(f"before: {before}\nafter: {after}\npeak: {self.kibibytes('VmHWM')} KiB resident")
        self.judge_failures(answers + probed, [restart, stall])
        self.judge_calm(latencies, begin, restart.begin)
        self.judge_calm(latencies, restart.end + RECOVERY, stall.begin)
        self.judge_calm(latencies, stall.end + RECOVERY, end)
        self.assertLessEqual(after.shipping_fds, SHIPPING_CONNECTIONS)
        self.assertEqual(after.other_fds, before.other_fds)
        # libcurl keeps any number of connections up to its limit, and each has its buffers.
        cached = max(0, after.shipping_fds - before.shipping_fds)
        self.assertLess(after.heap_kib, before.heap_kib + 4 * cached + 128)
        self.assertLess(after.resident_kib, before.resident_kib + 4096)
