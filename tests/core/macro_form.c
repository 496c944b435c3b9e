/* The macro form, compiled without weftc. */
#include "support/test.h"

#include <stdlib.h>
#include <string.h>

WEFT_FRAME(int, twice) {
    int value;
    bool suspends;
};

static async int twice(int value, bool suspends) {
    return WEFT_START(twice, value, suspends);
}

WEFT_BEGIN(twice, f)
    if (f->suspends)
        WEFT_AWAIT(weft_yield());
    WEFT_RETURN(2 * f->value);
WEFT_END

WEFT_FRAME(int, sum_of_doubles) {
    int count;
    int i;
    int doubled;
    int sum;
};

static async int sum_of_doubles(int count) {
    return WEFT_START(sum_of_doubles, count);
}

WEFT_BEGIN(sum_of_doubles, f)
    for (f->i = 0; f->i < f->count; f->i++) {
        WEFT_AWAIT_TO(f->doubled, twice(f->i, f->i % 2));
        f->sum += f->doubled;
    }
    WEFT_RETURN(f->sum);
WEFT_END

static void sub_functions_give_results_whether_or_not_they_suspend(void) {
    assert_int_equal(weft_run(sum_of_doubles(10)), 90);
}

WEFT_FRAME(int, sum_then_dirty) {
    unsigned char bytes[100];
};

static async int sum_then_dirty(void) {
    return WEFT_START(sum_then_dirty);
}

WEFT_BEGIN(sum_then_dirty, f)
    int sum = 0;
    for (size_t i = 0; i < sizeof f->bytes; i++)
        sum += f->bytes[i];
    memset(f->bytes, 0xff, sizeof f->bytes);
    WEFT_RETURN(sum);
WEFT_END

WEFT_FRAME(void, reused_frame_starts_zeroed) {
    int sum;
};

static async void reused_frame_starts_zeroed(void) {
    WEFT_START(reused_frame_starts_zeroed);
}

WEFT_BEGIN(reused_frame_starts_zeroed, f)
    WEFT_AWAIT(sum_then_dirty());
    WEFT_AWAIT_TO(f->sum, sum_then_dirty());
    assert_int_equal(f->sum, 0);
WEFT_END

WEFT_FRAME(int, one_line) {
    int first;
    int second;
};

static async int one_line(void) {
    return WEFT_START(one_line);
}

#define AWAIT_BOTH(f)                                                                              \
    WEFT_AWAIT_TO((f)->first, twice(1, true));                                                     \
    WEFT_AWAIT_TO((f)->second, twice(20, true))

WEFT_BEGIN(one_line, f)
    AWAIT_BOTH(f);
    WEFT_RETURN(f->first + f->second);
WEFT_END

static void two_awaits_may_share_a_line(void) {
    assert_int_equal(weft_run(one_line()), 42);
}

WEFT_FRAME(void, target_is_evaluated_once_after_the_call) {
    int results[2];
    int count;
};

static async void target_is_evaluated_once_after_the_call(void) {
    WEFT_START(target_is_evaluated_once_after_the_call);
}

WEFT_BEGIN(target_is_evaluated_once_after_the_call, f)
    WEFT_AWAIT_TO(f->results[f->count++], twice(f->count + 1, true));
    WEFT_AWAIT_TO(f->results[f->count++], twice(f->count + 1, false));
    assert_int_equal(f->count, 2);
    assert_int_equal(f->results[0], 2);
    assert_int_equal(f->results[1], 4);
WEFT_END

typedef enum way_out {
    AT_ONCE,
    FROM_A_LOOP,
    FROM_A_SWITCH,
    OFF_THE_END,
} way_out;

WEFT_FRAME(int, leave) {
    way_out way;
    char *buffer;
};

static async int leave(way_out way) {
    return WEFT_START(leave, way);
}

WEFT_BEGIN(leave, f)
    f->buffer = malloc(16);
    if (f->way == AT_ONCE)
        WEFT_RETURN(1);
    WEFT_AWAIT(weft_yield());
    while (f->way == FROM_A_LOOP)
        WEFT_RETURN(2);
    switch (f->way) {
    case FROM_A_SWITCH:
        WEFT_RETURN(3);
    default:
        note("end");
    }
    WEFT_CLEANUP
    free(f->buffer);
    note("cleanup");
WEFT_END

static void cleanup_runs_once_on_every_exit(void) {
    note_result("at-once", weft_run(leave(AT_ONCE)));
    note_result("loop", weft_run(leave(FROM_A_LOOP)));
    note_result("switch", weft_run(leave(FROM_A_SWITCH)));
    note_result("off", weft_run(leave(OFF_THE_END)));
    assert_trace("cleanup at-once:1 cleanup loop:2 cleanup switch:3 end cleanup off:ok");
}

WEFT_FRAME(int, roll_back) {
    int64_t work;
    int error;
};

static async int roll_back(int64_t work) {
    return WEFT_START(roll_back, work);
}

WEFT_BEGIN(roll_back, f)
    WEFT_AWAIT_TO(f->error, weft_sleep(f->work));
    WEFT_RETURN(f->error < 0 ? f->error : 7);
    WEFT_CLEANUP
    WEFT_AWAIT_TO(f->error, weft_sleep(WEFT_SEC(3)));
    note_result("first", f->error);
    WEFT_AWAIT_TO(f->error, weft_sleep(WEFT_SEC(3)));
    note_result("second", f->error);
WEFT_END

static void result_survives_awaits_in_cleanup(void) {
    assert_int_equal(weft_run(roll_back(WEFT_SEC(1))), 7);
    assert_trace("first:ok second:ok");
}

static void cleanup_of_a_cancelled_call_is_shielded_for_the_grace(void) {
    assert_int_equal(weft_run(weft_timeout(WEFT_SEC(1), roll_back(WEFT_FOREVER))), -ETIMEDOUT);
    assert_trace("first:ok second:cancelled");
    assert_int_equal(elapsed(), WEFT_SEC(1 + 5));
}

WEFT_FRAME(int, overrule) {
    char unused;
};

static async int overrule(void) {
    return WEFT_START(overrule);
}

WEFT_BEGIN(overrule, f)
    WEFT_RETURN(1);
    WEFT_CLEANUP
    note("cleanup");
    WEFT_RETURN(2);
WEFT_END

static void return_in_cleanup_replaces_the_result(void) {
    assert_int_equal(weft_run(overrule()), 2);
    assert_trace("cleanup");
}

WEFT_FRAME(void, nap) {
    const char *name;
    int error;
};

static async void nap(const char *name) {
    WEFT_START(nap, name);
}

WEFT_BEGIN(nap, f)
    WEFT_AWAIT_TO(f->error, weft_sleep(WEFT_SEC(1)));
    note_result(f->name, f->error);
WEFT_END

WEFT_FRAME(void, supervise) {
    bool starts;
    weft_group outer;
    weft_group inner;
};

static async void supervise(bool starts) {
    WEFT_START(supervise, starts);
}

WEFT_BEGIN(supervise, f)
    if (!f->starts)
        WEFT_RETURN();
    weft_group_begin(&f->outer);
    weft_group_begin(&f->inner);
    weft_spawn(&f->inner, nap("joined"));
    WEFT_AWAIT(weft_join(&f->inner));
    weft_spawn(&f->outer, nap("outer"));
    weft_spawn(&f->inner, nap("inner"));
    WEFT_CLEANUP
    WEFT_AWAIT(weft_group_end(&f->inner));
    WEFT_AWAIT(weft_group_end(&f->outer));
    note("ended");
WEFT_END

static void cleanup_ends_the_groups_of_the_body(void) {
    assert_int_equal(weft_run(supervise(true)), 0);
    assert_trace("joined:ok inner:cancelled outer:cancelled ended");
}

static void cleanup_may_end_groups_that_never_began(void) {
    assert_int_equal(weft_run(supervise(false)), 0);
    assert_trace("ended");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PLAIN_TEST(sub_functions_give_results_whether_or_not_they_suspend),
        ASYNC_TEST(reused_frame_starts_zeroed),
        PLAIN_TEST(two_awaits_may_share_a_line),
        ASYNC_TEST(target_is_evaluated_once_after_the_call),
        PLAIN_TEST(cleanup_runs_once_on_every_exit),
        PLAIN_TEST(result_survives_awaits_in_cleanup),
        PLAIN_TEST(cleanup_of_a_cancelled_call_is_shielded_for_the_grace),
        PLAIN_TEST(return_in_cleanup_replaces_the_result),
        PLAIN_TEST(cleanup_ends_the_groups_of_the_body),
        PLAIN_TEST(cleanup_may_end_groups_that_never_began),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
