#include "net.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

static struct rlimit usual_limit;

void run_ties(void **state) {
    typedef async void async_test(void);
    assert_int_equal(weft_run(((async_test *)*state)()), 0);
}

int tie_count(void) {
    const char *wanted = getenv("WEFT_TIES");
    return wanted ? (int)strtol(wanted, NULL, 10) : 400;
}

async void let_start(int step) {
    if (step / 4 % 2)
        await weft_yield();
    else
        await run_without_polling();
}

async void cancel_at_step(weft_group *victims, int step) {
    if (step % 4 > 0)
        await poll_once();
    if (step % 4 > 1)
        await run_without_polling();
    weft_group_cancel(victims);
    await weft_join(victims);
}

weft_address address_of(const char *text) {
    weft_address address;
    assert_int_equal(weft_address_parse(&address, text), 0);
    return address;
}

weft_address address_at(const char *host, int port) {
    char text[WEFT_ADDRESS_TEXT_SIZE];
    snprintf(text, sizeof text, "%s:%d", host, port);
    return address_of(text);
}

void expect_address(const weft_address *address, const char *host, int port) {
    char expected[WEFT_ADDRESS_TEXT_SIZE];
    char actual[WEFT_ADDRESS_TEXT_SIZE];
    snprintf(expected, sizeof expected, "%s:%d", host, port);
    assert_string_equal(weft_address_format(address, actual), expected);
}

int option_of(int fd, int level, int option) {
    int value = 0;
    socklen_t size = sizeof value;
    assert_int_equal(getsockopt(fd, level, option, &value, &size), 0);
    return value;
}

void limit_descriptors(int spare) {
    int lowest_free = open("/dev/null", O_RDONLY);
    close(lowest_free);
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual_limit), 0);
    struct rlimit low = {(rlim_t)lowest_free + (rlim_t)spare, usual_limit.rlim_max};
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &low), 0);
}

void lift_limit(void) {
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual_limit), 0);
}

weft_udp *open_udp(const char *address, const weft_udp_options *options) {
    weft_udp *udp;
    assert_int_equal(weft_udp_open(&udp, address, options), 0);
    return udp;
}

weft_address local_of(const weft_udp *udp) {
    weft_address address;
    assert_int_equal(weft_udp_local_address(udp, &address), 0);
    return address;
}

int port_of(const weft_udp *udp) {
    weft_address address = local_of(udp);
    return weft_address_port(&address);
}

async void send_text(weft_udp *udp, const char *text, const weft_address *to) {
    assert_int_equal(await weft_udp_send_to(udp, text, strlen(text), to), 0);
}

async void expect_text(weft_udp *udp, const char *text) {
    char bytes[64] = "";
    assert_in_range(await weft_udp_recv(udp, bytes, sizeof bytes - 1, NULL), 0, sizeof bytes);
    assert_string_equal(bytes, text);
}
