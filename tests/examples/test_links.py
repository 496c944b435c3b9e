"""The link checker, against sites on loopback."""

import os
import signal
import subprocess
import threading
import time
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from support.commands import attempt

PATIENCE = 60
NO_PROXY = {"no_proxy": "*"}


def answer(body=b"", status=200, **headers):
    def send(request):
        request.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            request.send_header(name.replace("_", "-"), value)
        request.end_headers()
        request.wfile.write(body)
    return send


def html(text, encoding="utf-8"):
    return answer(text.encode(encoding), Content_Type="text/html")


def page(*links):
    return html("".join(f'<p><a href="{link}">link</a>' for link in links))


def moved(location):
    return answer(status=302, Location=location)


def stall(request):
    request.server.stalled.release()
    request.rfile.read()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = unquote(self.path)
        self.server.requests.append(path)
        try:
            self.server.routes.get(path, answer(status=404))(self)
        except ConnectionError:
            pass  # The checker hangs up on a body that is too large.

    def log_message(self, *arguments):
        pass


class Site(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, routes):
        super().__init__(("127.0.0.1", 0), Handler)
        self.routes = routes
        self.requests = []
        self.stalled = threading.Semaphore(0)
        self.url = f"http://127.0.0.1:{self.server_port}"


class Links(unittest.TestCase):
    def serve(self, routes):
        site = Site(routes)
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(site.server_close)
        self.addCleanup(site.shutdown)
        return site

    def check(self, site, status, lines, *options):
        """Compares the report, in any order and with the site's own URLs cut to their paths."""
        process = attempt(os.environ["LINKS"], *options, site.url, env=NO_PROXY, timeout=PATIENCE)
        self.assertCountEqual(process.stdout.replace(site.url + "/", "/").splitlines(), lines)
        self.assertEqual(process.returncode, status)

    def test_each_page_of_a_cycle_is_fetched_once(self):
        site = self.serve({"/": page("a", "b", "/"), "/a": page("b#part", "/"), "/b": page("a")})
        self.check(site, 0, ["3 good, 0 broken, 0 skipped, 0 unchecked"])
        self.assertCountEqual(site.requests, site.routes)

    def test_broken_links_are_named_with_their_source(self):
        site = self.serve({
            "/": page("a", "fails", "drops", "http://[oops/\u009b2J"),
            "/a": html('<img src="gone.png">'),
            "/fails": answer(b'<a href="unread">', 500, Content_Type="text/html"),
            "/drops": answer(b"short", Content_Length=100)})
        self.check(site, 1, [
            "broken /gone.png (status 404) from /a",
            "broken /fails (status 500) from /",
            "broken /drops (Connection reset by peer) from /",
            "broken http://[oops/%C2%9B2J (Bad IPv6 address) from /",
            "2 good, 4 broken, 0 skipped, 0 unchecked"])

    def test_relative_links_follow_the_page_and_its_base(self):
        site = self.serve({
            "/": page("one/two/page"),
            "/one/two/page": page("../up", " ./beside\n", "?a=1&amp;b=2", "#top", "", "/based"),
            "/one/up": html('<!-- <a href="no"> --><script>"<a href=no>"</script><a href>'),
            "/one/two/beside": html("<div>" * 5000 + "<A HREF=deep>"),
            "/one/two/deep": page(),
            "/one/two/page?a=1&b=2": page(),
            "/based": html('<base href=" /other/#x"><a href="leaf">'),
            "/other/leaf": answer(b'<a href="no">', Content_Type="text/plain")})
        self.check(site, 0, ["8 good, 0 broken, 0 skipped, 0 unchecked"])
        self.assertCountEqual(site.requests, site.routes)

    def test_links_that_are_not_ascii_are_sent_as_utf8(self):
        site = self.serve({
            "/café": page("caf&eacute;"),
            "/a b": page("a%20b"),
            "/日本?q=語": page(),
            "/latin": html('<meta charset="iso-8859-1"><a href="größe">', "latin-1"),
            "/größe": page()})
        site.routes["/"] = page("café", "caf%C3%A9", "a b", site.url + "/日本?q=語", "latin")
        self.check(site, 0, ["6 good, 0 broken, 0 skipped, 0 unchecked"])
        self.assertCountEqual(site.requests, site.routes)

    def test_redirects_are_followed_and_their_loops_are_broken(self):
        site = self.serve({
            "/": page("old", "lost", "ping", "self"),
            "/old": moved("new/"),
            "/new/": page("leaf", "/old"),
            "/new/leaf": page(),
            "/lost": moved("/gone"),
            "/ping": moved("/pong"),
            "/pong": moved("/ping"),
            "/self": moved("/self")})
        self.check(site, 1, [
            "broken /gone (status 404) from /lost",
            "broken /pong (a loop of redirects) from /ping",
            "broken /self (a loop of redirects) from /",
            "6 good, 3 broken, 0 skipped, 0 unchecked"])

    def test_other_origins_are_listed_and_never_fetched(self):
        other = self.serve({})
        site = self.serve({"/away": moved(other.url + "/moved"),
                           "/based": html(f'<base href="{other.url}/"><a href="leaf">')})
        port = site.server_port
        elsewhere = [f"{other.url}/", f"https://127.0.0.1:{port}/", f"http://localhost:{port}/",
                     "mailto:ann@localhost", "javascript:void(0)", "file:///nowhere",
                     f"http://127.0.0.1:{port}@127.0.0.1:{other.server_port}/user"]
        site.routes["/"] = page(*elsewhere, f"//127.0.0.1:{other.server_port}/", "away", "based")
        self.check(site, 0, [
            *(f"skipped {url} (another origin) from /" for url in elsewhere),
            f"skipped {other.url}/moved (another origin) from /away",
            f"skipped {other.url}/leaf (another origin) from /based",
            "3 good, 0 broken, 9 skipped, 0 unchecked"])
        self.assertEqual(other.requests, [])
        self.assertCountEqual(site.requests, site.routes)

    def test_requests_reach_their_bound_and_never_pass_it(self):
        together = threading.Barrier(3, timeout=PATIENCE)
        under_way, counts = set(), []

        def held(request):
            under_way.add(request.path)
            counts.append(len(under_way))
            together.wait()
            time.sleep(0.05)  # Gives a request too many the time to show.
            under_way.remove(request.path)
            page()(request)

        paths = [f"/{n}" for n in range(12)]
        site = self.serve({"/": page(*paths), **dict.fromkeys(paths, held)})
        self.check(site, 0, ["13 good, 0 broken, 0 skipped, 0 unchecked"], "-j3")
        self.assertEqual(max(counts), 3)

    def test_a_stalled_page_times_out_and_the_link_behind_it_does_not(self):
        site = self.serve({"/": page("stalls", "waits"), "/stalls": stall, "/waits": page()})
        self.check(site, 1, ["broken /stalls (Connection timed out) from /",
                             "2 good, 1 broken, 0 skipped, 0 unchecked"], "-j1", "-t3000")

    def test_a_large_page_is_unchecked_and_a_large_file_is_good(self):
        site = self.serve({
            "/": page("fits", "large", "file"),
            "/fits": html(" " * 1000),
            "/large": html('<a href="unread">'.ljust(1001)),
            "/file": answer(bytes(100000), Content_Type="image/png")})
        self.check(site, 2, ["unchecked /large (too large to read) from /",
                             "3 good, 0 broken, 0 skipped, 1 unchecked"], "-s1000")

    def test_the_crawl_stops_at_the_limit_on_links(self):
        site = self.serve({"/": page("1"), **{f"/{n}": moved(f"/{n + 1}") for n in range(50)}})
        self.check(site, 2, ["cut short: too many links",
                             "5 good, 0 broken, 0 skipped, 0 unchecked"], "-n5")
        self.assertEqual(len(site.requests), 5)

    def test_an_interrupt_stops_the_requests_and_prints_the_summary(self):
        site = self.serve({"/": page("a", "b", "c", "d"), "/a": stall, "/b": stall})
        with subprocess.Popen([os.environ["LINKS"], "-j2", "-t3600000", site.url], text=True,
                              stdout=subprocess.PIPE, env={**os.environ, **NO_PROXY}) as process:
            try:
                for _ in range(2):
                    self.assertTrue(site.stalled.acquire(timeout=PATIENCE))
                process.send_signal(signal.SIGINT)
                output, _ = process.communicate(timeout=PATIENCE)
            finally:
                process.kill()
        self.assertEqual(output.splitlines(), [
            "cut short: interrupted", "1 good, 0 broken, 0 skipped, 4 unchecked"])
        self.assertEqual(process.returncode, 2)
        self.assertCountEqual(site.requests, site.routes)

    def test_bad_arguments_are_refused(self):
        site = self.serve({})
        for words, message in [([], "usage"), (["-x", site.url], "usage"),
                               (["-j0", site.url], "-j takes a number"),
                               (["-t1s", site.url], "-t takes a number"),
                               (["file:///nowhere"], "not an http or https URL"),
                               (["http://[oops/"], "not an http or https URL")]:
            process = attempt(os.environ["LINKS"], *words, env=NO_PROXY)
            self.assertIn(message, process.stdout)
            self.assertEqual(process.returncode, 2)
        self.assertEqual(site.requests, [])
