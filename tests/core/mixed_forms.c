/* The keywords and the macros in one file, each awaiting the other. */
#include "support/test.h"

typedef struct tally {
    long keywords;
    long macros;
    int error;
} tally;

static async tally by_macros(int depth, int64_t duration);

static async tally by_keywords(int depth, int64_t duration) {
    defer note("defer");
    tally counts = {0};
    if (depth > 0)
        counts = await by_macros(depth - 1, duration);
    else if (duration > 0)
        counts.error = await weft_sleep(duration);
    counts.keywords++;
    return counts;
}

WEFT_FRAME(tally, by_macros) {
    int depth;
    int64_t duration;
    tally counts;
};

static async tally by_macros(int depth, int64_t duration) {
    return WEFT_START(by_macros, depth, duration);
}

WEFT_BEGIN(by_macros, f)
    WEFT_AWAIT_TO(f->counts, by_keywords(f->depth - 1, f->duration));
    f->counts.macros++;
    WEFT_RETURN(f->counts);
    WEFT_CLEANUP
    note("cleanup");
WEFT_END

static async int alternate(int64_t duration) {
    tally counts = await by_keywords(4, duration);
    assert_int_equal(counts.keywords, 3);
    assert_int_equal(counts.macros, 2);
    assert_trace("defer cleanup defer cleanup defer");
    return counts.error;
}

static async void forms_await_each_other_without_suspending(void) {
    assert_int_equal(await alternate(0), 0);
}

static async void forms_await_each_other_across_a_suspension(void) {
    assert_int_equal(await alternate(WEFT_SEC(1)), 0);
    assert_int_equal(elapsed(), WEFT_SEC(1));
}

static async void cancel_unwinds_through_both_forms(void) {
    assert_int_equal(await weft_timeout(WEFT_SEC(1), alternate(WEFT_SEC(2))), -ETIMEDOUT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(forms_await_each_other_without_suspending),
        ASYNC_TEST(forms_await_each_other_across_a_suspension),
        ASYNC_TEST(cancel_unwinds_through_both_forms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
