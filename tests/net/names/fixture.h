/* What the tests of names share. Each runs in the sandbox, with `dns` as the system's name server,
 * and fails if it leaves a descriptor behind. */
#ifndef WEFT_TESTS_NAMES_FIXTURE_H
#define WEFT_TESTS_NAMES_FIXTURE_H

#include "mock.h"
#include "sandbox.h"

#define DNS "127.0.0.53:53"
#define NAME_TEST(function)                                                                        \
    { #function, run_name_test, enter_test, leave_test, (void *)(function) }

/* For a test that needs c-ares to time out, or a thread to be left waiting. */
#define REAL_TIME_TEST(function)                                                                   \
    { #function, run_in_real_time, enter_test, leave_test, (void *)(function) }

enum {
    LOOKUP_THREADS = 2
};

extern mock dns;

/* The `seed` of the loops that run the tests. */
extern uint64_t loop_seed;

/* Each test gets a fresh copy of `usual_resolver` in `resolver`, which the helpers below use. */
extern weft_resolve_options usual_resolver;
extern weft_resolve_options resolver;

/* Runs a test on a virtual clock. */
void run_name_test(void **state);
void run_in_real_time(void **state);

/* Writes resolv.conf, with a patience that no loaded machine exhausts. */
void configure(const char *name_server, const char *more_lines);

/* `expected` has the addresses in order, with spaces between them. */
async void expect_addresses(const char *text, const char *expected);
async int resolve(const char *text);

async void expect_name(const char *address, const char *expected);
async int reverse(const char *address);

/* Blocks until the threads that outlived their loops have ended. */
void wait_for_abandoned_lookups(void);

int open_descriptors(void);

#endif
