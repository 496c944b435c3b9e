"""The handler: its answers, its deadline, failing services, and clients that hang up."""

import os
import socket
import time
from unittest import mock

from gateway.fixture import SHUTTLE, GatewayTest
from servers.harness import reset


class Handler(GatewayTest):
    def test_answer_joins_the_row_and_the_quote_over_reused_connections(self):
        self.start_gateway()
        client = self.client().get("/products/1")
        call = self.next_call()
        self.assertEqual(call.path, "/quotes/120")
        call.answer()
        self.assertEqual(client.read(), (200, SHUTTLE))

        client.get("/products/3?colour=red")
        self.assertEqual(call.read_path(), "/quotes/250")
        call.answer(b"0")
        self.assertEqual(client.read(), (200, {"id": 3, "name": "Linen yarn", "shipping_cents": 0}))

    def test_any_name_stays_text(self):
        name = '"}, \\ %s\n\u00e9' + "x" * 100000
        self.database.ask(
            "INSERT INTO products VALUES "
            "(50, E'\"}, \\\\ %s\\n\\u00e9' || repeat('x', 100000), 1)")
        self.start_gateway()
        client = self.client().get("/products/50")
        self.next_call().answer()
        self.assertEqual(client.read(), (200, {"id": 50, "name": name, "shipping_cents": 511}))

    def test_unknown_products_and_pages_are_not_found(self):
        self.start_gateway()
        client = self.client()
        self.assertEqual(client.get("/products/999999999").read(),
                         (404, {"error": "no such product"}))
        for path in ["/", "/products/", "/products/01", "/products/-1", "/products/1/",
                     "/products/1'--", "/products/9999999999"]:
            self.assertEqual(client.get(path).read(), (404, {"error": "no such page"}), path)

    def test_proxy_in_the_environment_is_ignored(self):
        refusing = self.enterContext(socket.socket())
        refusing.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{refusing.getsockname()[1]}"
        with mock.patch.dict(os.environ, http_proxy=proxy, no_proxy="", NO_PROXY=""):
            self.start_gateway()
        self.assert_serves(self.client())

    def test_shipping_url_may_have_a_path_and_end_in_a_slash(self):
        for base, path in [("/", "/quotes/120"), ("/v1", "/v1/quotes/120"),
                           ("/v1//", "/v1/quotes/120")]:
            self.start_gateway(base=base)
            client = self.client().get("/products/1")
            call = self.next_call()
            call.answer()
            self.assertEqual((call.path, client.read()), (path, (200, SHUTTLE)))
            self.stop()

    def test_bad_quotes_give_502(self):
        self.start_gateway()
        client = self.client()
        for body, status in [(b"1", 500), (b"1", 302), (b"", 200), (b'1, "x": 2', 200),
                             (b"1\0", 200), (b"1" * 1000, 200)]:
            client.get("/products/1")
            call = self.next_call()
            call.answer(body, status)
            call.connection.close()
            code, answer = client.read()
            self.assertEqual(code, 502, body)
            self.assertRegex(answer["error"], "^the shipping service failed: (Bad m|Message too)")

    def test_absent_shipping_service_gives_502(self):
        self.start_gateway()
        self.shipping.shutdown(socket.SHUT_RDWR)
        self.assertEqual(self.client().get("/products/1").read(),
                         (502, {"error": "the shipping service failed: Connection refused"}))

    def test_stopped_database_gives_503_until_it_is_back(self):
        self.start_gateway()
        client = self.client()
        self.assertEqual(client.get("/products/99").read()[0], 404)
        self.database.control("stop")
        try:
            answers = [client.get("/products/1").read() for _ in range(2)]
        finally:
            self.database.control("start")
        for status, answer in answers:
            self.assertEqual(status, 503)
            self.assertRegex(answer["error"], "^the database failed: Connection")
        self.assert_serves(client)

    def test_deadline_cancels_the_query_on_the_server(self):
        self.start_gateway("--deadline=0.3")
        with self.database.locked():
            self.assertEqual(self.client().get("/products/1").read(),
                             (504, {"error": "the database did not answer in time"}))
            self.database.wait_for_blocked_queries(0)

    def call_gets_less_than(self, deadline):
        self.start_gateway(f"--deadline={deadline}")
        with self.database.locked():
            client = self.client().get("/products/1")
            time.sleep(deadline * 0.4)
            released = time.monotonic()
        answer = client.read()
        waited = time.monotonic() - released
        self.stop()
        self.assertEqual(answer[0], 504)
        return waited < deadline and answer[1]["error"].startswith("the shipping service did not")

    def test_query_and_call_share_one_deadline(self):
        # A call with a deadline of its own passes no attempt. A slow machine needs a later one.
        self.assertTrue(any(self.call_gets_less_than(deadline) for deadline in (1, 3, 9, 27)))

    def test_hang_up_cancels_the_query_on_the_server(self):
        self.start_gateway()
        with self.database.locked():
            client = self.client().get("/products/1")
            self.database.wait_for_blocked_queries(1)
            client.close()
            self.database.wait_for_blocked_queries(0)
        self.assert_serves(self.client())

    def test_hang_up_cancels_the_call(self):
        self.start_gateway()
        for hang_up in [socket.socket.close, reset]:
            client = self.client().get("/products/1").get("/products/2")
            call = self.next_call()
            client.stream.close()
            hang_up(client.connection)
            self.assertTrue(call.is_hung_up())
        self.assert_serves(self.client())
