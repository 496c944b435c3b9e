/* The tests of the simulator drive it from outside, one call on one host at a time. */
#ifndef WEFT_TESTS_SIM_FIXTURE_H
#define WEFT_TESTS_SIM_FIXTURE_H

#include "support/test.h"
#include <string.h>

/* A `void test(void)`. It runs once for each of a few seeds, with `sim` new each time. */
#define SIM_TEST(test)                                                                             \
    { #test, run_sim_test, NULL, NULL, (void *)(test) }

/* Runs CALL on `host`, and every other task that is no daemon. Gives 0 for any success. */
#define ON(host, call) (weft_sim_spawn(sim, host, call), weft_sim_run(sim))

#define assert_ok(result) assert_int_equal(result, 0)

/* The two ends of a connection from the host "client" to "server:80". */
typedef struct line {
    weft_listener *listener;
    weft_stream *client;
    weft_stream *server;
} line;

extern weft_sim *sim;

void run_sim_test(void **state);

/* Replaces `sim` by one with the same seed and these options. */
void start_over(weft_sim_options options);

/* What `sim` has printed. Each lasts until the next call. */
const char *events(void);
const char *report(void);

void pass_time(int64_t duration);
weft_address address_from(const char *text);
void assert_address(const weft_address *address, const char *expected);

line open_line(const weft_connect_options *options);
void close_line(const line *self);

async int put(weft_stream *stream, const char *text);

/* Reads `text`, which must come next. */
async int expect(weft_stream *stream, const char *text);

/* Reads once, and gives 0 only for the end. */
async int expect_end(weft_stream *stream);

/* Each runs the tests of one file, and gives how many failed. */
int test_datagrams(void);
int test_faults(void);
int test_hosts(void);
int test_isolation(void);
int test_like_linux(void);
int test_network(void);
int test_runs(void);

#endif
