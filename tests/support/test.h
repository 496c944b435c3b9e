/* What every core test includes: cmocka, Weft, and the two ways to list a test. */
#ifndef WEFT_TESTS_TEST_H
#define WEFT_TESTS_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <weft.h>

#include "support/clock.h"
#include "support/trace.h"

/* A `void test(void)`. Each test starts with an empty trace, on the virtual clock. */
#define PLAIN_TEST(test)                                                                           \
    { #test, run_plain_test, NULL, NULL, (void *)(test) }

/* An `async void test(void)`, which runs on a loop of its own and fails if it deadlocks. */
#define ASYNC_TEST(test)                                                                           \
    { #test, run_async_test, NULL, NULL, (void *)(test) }

void run_plain_test(void **state);
void run_async_test(void **state);

/* A number below `limit`. The same `*seed` gives the same sequence everywhere. */
uint64_t random_below(uint64_t *seed, uint64_t limit);

#endif
