/* The C side of the tests, written with the keywords. */
#ifndef WEFT_TESTS_CPP_PEER_H
#define WEFT_TESTS_CPP_PEER_H

#include <weft.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pair {
    int first, second;
} pair;

typedef struct wide {
    long each[40];
} wide;

/* Each gives its argument, after a yield if `suspends`. */
weft_async char echo_char(bool suspends, char value);
weft_async int echo_int(bool suspends, int value);
weft_async long echo_long(bool suspends, long value);
weft_async double echo_double(bool suspends, double value);
weft_async long double echo_long_double(bool suspends, long double value);
weft_async const char *echo_text(bool suspends, const char *value);
weft_async pair echo_pair(bool suspends, pair value);
weft_async wide echo_wide(bool suspends, const wide *value);
weft_async void echo_to(bool suspends, int value, int *target);

/* Awaits each of the functions below, and checks its result. */
weft_async void await_each_type(bool suspends);
weft_async char cpp_char(bool suspends, char value);
weft_async long cpp_long(bool suspends, long value);
weft_async double cpp_double(bool suspends, double value);
weft_async pair cpp_pair(bool suspends, pair value);
weft_async wide cpp_wide(bool suspends, const wide *value);
weft_async void cpp_to(bool suspends, int value, int *target);

typedef weft_async int step(int argument);

/* These three note `defer` as they leave. */
weft_async int relay(step *next, int argument);
weft_async int relay_with_timeout(int64_t duration, step *next, int argument);
weft_async int sleep_with_defer(int64_t duration);

/* Spawns `next(1)` and `next(2)`, and leaves the group after `duration`. */
weft_async void spawn_and_leave(int64_t duration, step *next);

/* Gives `next(levels) + 1`. */
weft_async int descend(step *next, int levels);

#ifdef __cplusplus
}
#endif

#endif
