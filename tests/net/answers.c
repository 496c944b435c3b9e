/* Where the answers of a UDP socket on every interface come from, in a network of its own. */
#include "net.h"

#include <netinet/in.h>

enum {
    PORT = 7000
};

static const char *const servers[] = {"0.0.0.0:7000", "[::]:7000"};

/* Has `client` write to `host`, and returns the sender as `server` sees it. */
static async weft_address ask(weft_udp *client, const char *host, weft_udp *server) {
    weft_address to = address_at(host, PORT);
    await send_text(client, "", &to);
    weft_datagram request;
    assert_int_equal(await weft_udp_recv(server, NULL, 0, &request), 0);
    return request.from;
}

static async void expect_answer(weft_udp *server, const weft_address *to, weft_udp *client,
                                const char *source) {
    await send_text(server, "", to);
    weft_datagram answer;
    assert_int_equal(await weft_udp_recv(client, NULL, 0, &answer), 0);
    expect_address(&answer.from, source, port_of(server));
}

static async void late_answers_each_come_from_the_host_that_was_asked(void) {
    const char *hosts[] = {"127.0.0.2", "127.0.0.1", simulator ? SIMULATED_HOST : "10.9.0.1"};
    for (size_t i = 0; i < COUNT(servers); i++) {
        weft_udp *server = open_udp(servers[i], NULL);
        defer weft_udp_close(server);
        weft_udp *client = open_udp(IPV4, NULL);
        defer weft_udp_close(client);
        weft_address senders[COUNT(hosts)];
        for (size_t j = 0; j < COUNT(hosts); j++)
            senders[j] = await ask(client, hosts[j], server);
        weft_address plain = local_of(client);
        for (size_t j = 0; j < COUNT(hosts); j++) {
            assert_true(weft_address_equal(&senders[j], &plain));
            await expect_answer(server, &senders[j], client, hosts[j]);
        }
        await expect_answer(server, &plain, client, "127.0.0.1");
    }
}

static async void arm_and_racer_remember_the_host_too(void) {
    weft_udp *server = open_udp(servers[0], NULL);
    defer weft_udp_close(server);
    weft_udp *client = open_udp(IPV4, NULL);
    defer weft_udp_close(client);
    weft_address to = address_at("127.0.0.2", PORT);
    assert_int_equal(weft_udp_connect(client, &to), 0);
    for (int races = 0; races < 2; races++) {
        await send_text(client, "", NULL);
        weft_datagram request;
        weft_arm arm = weft_on_udp_recv(server, NULL, 0, &request);
        if (races)
            await weft_race(NULL, weft_udp_recv(server, NULL, 0, &request),
                            weft_sleep(WEFT_SEC(60)));
        else
            await weft_select(NULL, &arm, 1);
        await expect_answer(server, &request.from, client, "127.0.0.2");
    }
}

static async void socket_on_one_host_keeps_to_it(void) {
    weft_udp *server = open_udp(servers[0], NULL);
    defer weft_udp_close(server);
    weft_udp *other = open_udp("127.0.0.3:0", NULL);
    defer weft_udp_close(other);
    weft_udp *client = open_udp(IPV4, NULL);
    defer weft_udp_close(client);
    weft_address sender = await ask(client, "127.0.0.2", server);
    await expect_answer(other, &sender, client, "127.0.0.3");
}

static async void routing_chooses_once_the_host_is_gone(void) {
    static const struct {
        const char *client;
        const char *routed;
        /* Bare, and as in an address. */
        const char *host[2];
    } cases[] = {{"10.9.0.1:0", "10.9.0.1", {"10.9.0.5", "10.9.0.5"}},
                 {"[fd09::1]:0", "[fd09::1]", {"fd09::5", "[fd09::5]"}},
                 {"[fd09::1]:0", "[fd09::1]", {"fe80::5", "[fe80::5%veth0]"}}};
    weft_udp *server = open_udp(servers[1], NULL);
    defer weft_udp_close(server);
    for (size_t i = 0; i < COUNT(cases); i++) {
        weft_udp *client = open_udp(cases[i].client, NULL);
        defer weft_udp_close(client);
        add_host(cases[i].host[0]);
        weft_address sender = await ask(client, cases[i].host[1], server);
        await expect_answer(server, &sender, client, cases[i].host[1]);
        remove_host(cases[i].host[0]);
        await expect_answer(server, &sender, client, cases[i].routed);
    }
}

static async void broadcast_and_multicast_are_answered_from_a_host(void) {
    for (size_t i = 0; i < COUNT(servers); i++) {
        weft_udp *server = open_udp(servers[i], NULL);
        defer weft_udp_close(server);
        weft_udp *client = open_udp("10.9.0.1:0", NULL);
        defer weft_udp_close(client);
        assert_int_equal(weft_udp_set_broadcast(client, true), 0);
        assert_int_equal(weft_udp_join(server, "239.1.2.3", NULL, "veth0"), 0);
        static const char *const crowds[] = {"10.9.0.255", "255.255.255.255", "239.1.2.3"};
        for (size_t j = 0; j < COUNT(crowds); j++) {
            weft_address sender = await ask(client, crowds[j], server);
            await expect_answer(server, &sender, client, "10.9.0.1");
        }
    }
}

/* As when a service manager starts a server for its first datagram. */
static async void adopted_socket_answers_what_was_queued_before(void) {
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    weft_address address = address_of(servers[0]);
    size_t size;
    const struct sockaddr *any = weft_address_sockaddr(&address, &size);
    assert_int_equal(bind(fd, any, size), 0);
    assert_int_equal(setsockopt(fd, SOL_SOCKET, SO_TIMESTAMP, &(int){1}, sizeof(int)), 0);
    weft_udp *client = open_udp(IPV4, NULL);
    defer weft_udp_close(client);
    address = address_at("127.0.0.2", PORT);
    await send_text(client, "", &address);

    weft_udp *server;
    assert_int_equal(weft_udp_from_fd(&server, fd), 0);
    defer weft_udp_close(server);
    weft_datagram request;
    assert_int_equal(await weft_udp_recv(server, NULL, 0, &request), 0);
    await expect_answer(server, &request.from, client, "127.0.0.2");
}

int main(void) {
    enter_namespace();
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(late_answers_each_come_from_the_host_that_was_asked),
        ASYNC_TEST(arm_and_racer_remember_the_host_too),
        ASYNC_TEST(socket_on_one_host_keeps_to_it),
        REAL_ONLY(INTERFACES, ASYNC_TEST(routing_chooses_once_the_host_is_gone)),
        REAL_ONLY(INTERFACES, ASYNC_TEST(broadcast_and_multicast_are_answered_from_a_host)),
        REAL_ONLY(DESCRIPTORS, ASYNC_TEST(adopted_socket_answers_what_was_queued_before)),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
