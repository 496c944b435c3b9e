/* For tests that run on any system: they are in the macro form, and use only POSIX and the public
 * API. */
#ifndef WEFT_TESTS_PORTABLE_FIXTURE_H
#define WEFT_TESTS_PORTABLE_FIXTURE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <weft.h>

/* Lists an `async void test(void)`. It runs in an empty folder, and must leave that empty and no
 * descriptor open. */
#define PORTABLE_TEST(test)                                                                        \
    { #test, run_portable_test, NULL, NULL, (void *)(test) }

/* Gives `test` its function. Its frame must be declared already, and its body follows. */
#define WITHOUT_PARAMETERS(test)                                                                   \
    static async void test(void) {                                                                 \
        WEFT_START(test);                                                                          \
    }

/* Awaits `call`, which must give `expected`. */
#define EXPECT(expected, call)                                                                     \
    do {                                                                                           \
        ssize_t given;                                                                             \
        WEFT_AWAIT_TO(given, call);                                                                \
        assert_int_equal(given, expected);                                                         \
    } while (0)

enum {
    /* Marks the result of a spawned call that has not returned. */
    PENDING = -9999
};

void run_portable_test(void **state);

/* Lets the other tasks get to their waits, and the loop look for I/O. */
weft_async int settle(void);

#endif
