/* The macros that make durations. durations.h has the cases, which C++ shares. */
#include "support/test.h"

#include "core/durations.h"

#define AS_CONSTANT(unit, type, count, expected) {unit((type)(count)), expected},

static void constants_saturate(void) {
    static const int64_t pairs[][2] = {WHOLE_DURATIONS(AS_CONSTANT) REAL_DURATIONS(AS_CONSTANT)};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        assert_int_equal(pairs[i][0], pairs[i][1]);
}

#define AS_ASSERTION(unit, type, count, expected)                                                  \
    _Static_assert(unit((type)(count)) == (expected), #unit " of " #count);
WHOLE_DURATIONS(AS_ASSERTION)

static void variables_saturate(void) {
    WHOLE_DURATIONS(CHECK_VARIABLE)
    REAL_DURATIONS(CHECK_VARIABLE)
}

static void count_is_evaluated_once(void) {
    struct {
        unsigned whole : 4;
        double real;
    } counts = {1, 1};
    assert_int_equal(WEFT_MS(counts.whole++), 1000000);
    assert_int_equal(WEFT_MS(counts.real++), 1000000);
    assert_int_equal(WEFT_US((counts.whole++, 5)), 5000);
    assert_int_equal(WEFT_US(counts.whole), 3000);
    assert_int_equal(WEFT_US(counts.real), 2000);
}

static async int next_count(int *count) {
    await weft_yield();
    return ++*count;
}

static async void count_may_be_awaited(void) {
    int count = 0;
    int64_t duration = WEFT_MS(await next_count(&count));
    assert_int_equal(duration, 1000000);
    await weft_sleep(WEFT_SEC(await next_count(&count)));
    assert_int_equal(elapsed(), WEFT_SEC(2));
    assert_int_equal(count, 2);
}

static async void huge_timeout_never_fires(void) {
    volatile double seconds = INFINITY;
    assert_int_equal(await weft_timeout(WEFT_SEC(seconds), weft_sleep(WEFT_SEC(1000000))), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PLAIN_TEST(constants_saturate),       PLAIN_TEST(variables_saturate),
        PLAIN_TEST(count_is_evaluated_once),  ASYNC_TEST(count_may_be_awaited),
        ASYNC_TEST(huge_timeout_never_fires),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
