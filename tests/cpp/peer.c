#include "cpp/peer.h"

#include "support/test.h"

#define DEFINE_ECHO(type, name)                                                                    \
    async type name(bool suspends, type value) {                                                   \
        if (suspends)                                                                              \
            await weft_yield();                                                                    \
        return value;                                                                              \
    }

DEFINE_ECHO(char, echo_char)
DEFINE_ECHO(int, echo_int)
DEFINE_ECHO(long, echo_long)
DEFINE_ECHO(double, echo_double)
DEFINE_ECHO(long double, echo_long_double)
DEFINE_ECHO(const char *, echo_text)
DEFINE_ECHO(pair, echo_pair)

async wide echo_wide(bool suspends, const wide *value) {
    if (suspends)
        await weft_yield();
    return *value;
}

async void echo_to(bool suspends, int value, int *target) {
    *target = await echo_int(suspends, value);
}

async void await_each_type(bool suspends) {
    char letter = await cpp_char(suspends, 'w');
    assert_int_equal(letter, 'w');
    long number = await cpp_long(suspends, -(1L << 40));
    assert_int_equal(number, -(1L << 40));
    double fraction = await cpp_double(suspends, 2.5);
    assert_true(fraction == 2.5);
    pair both = await cpp_pair(suspends, (pair){3, 4});
    assert_int_equal(both.first * 10 + both.second, 34);
    wide sent = {.each = {[0] = 5, [39] = 6}};
    wide received = await cpp_wide(suspends, &sent);
    assert_memory_equal(&sent, &received, sizeof sent);
    int target = 0;
    await cpp_to(suspends, 7, &target);
    assert_int_equal(target, 7);
}

async int relay(step *next, int argument) {
    defer note("defer");
    return await next(argument);
}

async int relay_with_timeout(int64_t duration, step *next, int argument) {
    defer note("defer");
    return await weft_timeout(duration, next(argument));
}

async int sleep_with_defer(int64_t duration) {
    defer note("defer");
    return await weft_sleep(duration);
}

async void spawn_and_leave(int64_t duration, step *next) {
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, next(1));
    weft_spawn(&tasks, next(2));
    await weft_sleep(duration);
}

async int descend(step *next, int levels) {
    return await next(levels) + 1;
}
