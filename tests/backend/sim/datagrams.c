/* UDP between hosts. */
#include "fixture.h"

/* The receiver is on "server", which is 10.0.0.1, and the sender is connected to it. */
typedef struct couple {
    weft_udp *sender;
    weft_udp *receiver;
    int count;
    int late;
} couple;

static async int open_at(weft_udp **out, const char *at, const char *peer) {
    int error = weft_udp_open(out, at, NULL);
    weft_address address = address_from(peer ? peer : at);
    return error == 0 && peer ? weft_udp_connect(*out, &address) : error;
}

static couple open_couple(void) {
    couple self = {0};
    assert_ok(ON("server", open_at(&self.receiver, "[::]:53", NULL)));
    assert_ok(ON("client", open_at(&self.sender, "0.0.0.0:7", "10.0.0.1:53")));
    return self;
}

static void close_couple(const couple *self) {
    weft_udp_close(self->sender);
    weft_udp_close(self->receiver);
}

static async void send_numbers(weft_udp *udp, int count) {
    for (int i = 0; i < count; i++)
        assert_ok(await weft_udp_send(udp, &i, sizeof i));
}

static async void receive_numbers(couple *self) {
    self->count = self->late = 0;
    int number;
    weft_datagram got;
    for (int highest = 0;
         await weft_timeout(WEFT_SEC(1),
                            weft_udp_recv(self->receiver, &number, sizeof number, &got)) > 0;) {
        assert_address(&got.from, "10.0.0.2:7");
        self->count++;
        self->late += number < highest;
        highest = number > highest ? number : highest;
    }
}

static couple send_over(weft_sim_link link, int count) {
    start_over((weft_sim_options){.link = link});
    couple self = open_couple();
    weft_sim_spawn(sim, "client", send_numbers(self.sender, count));
    assert_ok(ON("server", receive_numbers(&self)));
    close_couple(&self);
    return self;
}

static void default_link_delivers_a_burst_in_order(void) {
    couple self = send_over((weft_sim_link){0}, 1000);
    assert_int_equal(self.count, 1000);
    assert_int_equal(self.late, 0);
}

static void rates_lose_repeat_and_reorder(void) {
    couple self = send_over((weft_sim_link){.loss = 0.25}, 100);
    assert_in_range(self.count, 55, 92);
    assert_int_equal(self.late, 0);
    self = send_over((weft_sim_link){.repeat = 0.25}, 100);
    assert_in_range(self.count, 108, 145);
    assert_int_equal(self.late, 0);
    self = send_over((weft_sim_link){.reorder = 0.25, .most_latency = -1}, 100);
    assert_int_equal(self.count, 100);
    assert_in_range(self.late, 8, 45);
}

static void partition_loses_what_is_sent_or_under_way(void) {
    couple self = open_couple();
    assert_ok(ON("client", send_numbers(self.sender, 1)));
    weft_sim_partition(sim, "client", "server");
    pass_time(WEFT_SEC(1));
    assert_ok(ON("client", send_numbers(self.sender, 2)));
    weft_sim_heal(sim, "client", "server");
    assert_ok(ON("client", send_numbers(self.sender, 4)));
    assert_ok(ON("server", receive_numbers(&self)));
    assert_int_equal(self.count, 4);
    close_couple(&self);
}

static void full_queue_drops_the_newest(void) {
    start_over((weft_sim_options){.socket_buffer = 1024});
    couple self = open_couple();
    for (int round = 0; round < 2; round++) {
        assert_ok(ON("client", send_numbers(self.sender, 50)));
        pass_time(WEFT_SEC(1));
        assert_ok(ON("server", receive_numbers(&self)));
        assert_int_equal(self.count, 8);
    }
    close_couple(&self);
}

static async int flood(weft_udp *udp, int *count) {
    static const char bytes[60000];
    int error;
    for (*count = 0; (error = await weft_udp_send(udp, bytes, sizeof bytes)) == 0; ++*count)
        assert_true(*count < 100);
    return error;
}

static void sender_that_never_waits_is_held_to_a_rate(void) {
    couple self = open_couple();
    int count;
    assert_int_equal(ON("client", weft_timeout(WEFT_MS(15), flood(self.sender, &count))),
                     -ETIMEDOUT);
    assert_int_equal(count, 2 * 18);
    close_couple(&self);
}

static async int receive_briefly(weft_udp *udp) {
    char byte;
    return (int)await weft_timeout(WEFT_SEC(1), weft_udp_recv(udp, &byte, 1, NULL));
}

static void only_a_connected_sender_hears_of_a_refusal(void) {
    couple self = open_couple();
    weft_udp *loose;
    weft_address to = address_from("10.0.0.1:53");
    weft_sim_crash(sim, "server");
    assert_ok(ON("client", open_at(&loose, "0.0.0.0:0", NULL)));
    assert_ok(ON("client", weft_udp_send_to(loose, "x", 1, &to)));
    assert_ok(ON("client", weft_udp_send(self.sender, "x", 1)));
    assert_int_equal(ON("client", receive_briefly(loose)), -ETIMEDOUT);
    assert_int_equal(ON("client", weft_udp_send(self.sender, "x", 1)), -ECONNREFUSED);
    assert_ok(ON("client", weft_udp_send(self.sender, "x", 1)));
    assert_int_equal(ON("client", receive_briefly(self.sender)), -ECONNREFUSED);
    weft_udp_close(loose);
    close_couple(&self);
}

static void connected_socket_hears_only_its_peer(void) {
    couple self = open_couple();
    weft_udp *stranger;
    weft_address to = address_from("10.0.0.2:7");
    assert_int_equal(ON("server", open_at(&stranger, "0.0.0.0:53", NULL)), -EADDRINUSE);
    assert_ok(ON("server", open_at(&stranger, "0.0.0.0:54", NULL)));
    assert_ok(ON("server", weft_udp_send_to(stranger, "x", 1, &to)));
    assert_int_equal(ON("client", receive_briefly(self.sender)), -ETIMEDOUT);
    assert_ok(ON("server", weft_udp_send_to(self.receiver, "x", 1, &to)));
    assert_ok(ON("client", receive_briefly(self.sender)));
    weft_udp_close(stranger);
    close_couple(&self);
}

static async int send_at(weft_udp *udp, const char *text) {
    weft_address to = address_from(text);
    return await weft_udp_send_to(udp, "x", 1, &to);
}

static async void try_groups(void) {
    weft_udp *udp;
    assert_ok(weft_udp_open(&udp, "[::]:0", NULL));
    assert_int_equal(weft_udp_set_broadcast(udp, true), -ENOTSUP);
    assert_int_equal(weft_udp_join(udp, "239.1.2.3", NULL, NULL), -ENOTSUP);
    assert_int_equal(await send_at(udp, "255.255.255.255:1"), -EACCES);
    assert_int_equal(await send_at(udp, "239.1.2.3:1"), -ENOTSUP);
    assert_int_equal(await send_at(udp, "[ff02::1]:1"), -ENOTSUP);
    assert_int_equal(await send_at(udp, "10.0.0.9:1"), -EHOSTUNREACH);
    assert_int_equal(await send_at(udp, "127.0.0.1:0"), -EINVAL);
    assert_ok(weft_udp_set_ttl(udp, 5));
    weft_udp_close(udp);
}

static void broadcast_and_multicast_are_refused(void) {
    assert_ok(ON("host", try_groups()));
}

static void traffic_within_a_host_meets_no_fault(void) {
    start_over((weft_sim_options){.link = {.loss = 1, .partition = 1}});
    weft_udp *udp;
    assert_ok(ON("host", open_at(&udp, "0.0.0.0:7", "10.0.0.1:7")));
    assert_ok(ON("host", send_numbers(udp, 1)));
    assert_ok(ON("host", receive_briefly(udp)));
    assert_int_equal(weft_sim_now(sim), 0);
    weft_udp_close(udp);
}

int test_datagrams(void) {
    const struct CMUnitTest tests[] = {
        SIM_TEST(default_link_delivers_a_burst_in_order),
        SIM_TEST(rates_lose_repeat_and_reorder),
        SIM_TEST(partition_loses_what_is_sent_or_under_way),
        SIM_TEST(full_queue_drops_the_newest),
        SIM_TEST(only_a_connected_sender_hears_of_a_refusal),
        SIM_TEST(connected_socket_hears_only_its_peer),
        SIM_TEST(broadcast_and_multicast_are_refused),
        SIM_TEST(traffic_within_a_host_meets_no_fault),
        SIM_TEST(sender_that_never_waits_is_held_to_a_rate),
    };
    return cmocka_run_group_tests_name("datagrams", tests, NULL, NULL);
}
