/* Scopes, groups, channels, locks and generators from the macro form, as pedantic C11. */
#include "support/test.h"

WEFT_FRAME(int, guarded) {
    int64_t deadline_after;
    int64_t grace;
    weft_scope deadline;
    weft_group group;
    weft_scope shield;
    int child;
    int error;
};

static async int guarded(int64_t deadline_after, int64_t grace) {
    return WEFT_START(guarded, deadline_after, grace);
}

WEFT_BEGIN(guarded, f)
    if (f->deadline_after < 0)
        WEFT_RETURN(-EINVAL);
    weft_deadline_begin(&f->deadline, f->deadline_after);
    weft_group_begin(&f->group);
    weft_spawn_into(&f->group, &f->child, weft_sleep(1000));
    weft_shield_begin(&f->shield, f->grace);
    WEFT_AWAIT_TO(f->error, weft_sleep(100));
    WEFT_RETURN(f->error);
    WEFT_CLEANUP
    weft_scope_end(&f->shield);
    WEFT_AWAIT(weft_group_end(&f->group));
    note_result("child", f->child);
    WEFT_AWAIT_TO(f->error, weft_sleep(5));
    note_result("rollback", f->error);
    weft_scope_end(&f->deadline);
    note(weft_scope_expired(&f->deadline) ? "expired" : "in-time");
WEFT_END

static void cleanup_ends_scopes_and_groups_and_stays_shielded(void) {
    assert_int_equal(weft_run(guarded(10, 20)), -ECANCELED);
    assert_trace("child:cancelled rollback:ok expired");
    assert_int_equal(elapsed(), 10 + 20 + 5);
}

static void cleanup_ends_scopes_that_did_not_expire(void) {
    assert_int_equal(weft_run(guarded(500, 0)), 0);
    assert_trace("child:cancelled rollback:ok in-time");
}

static void cleanup_may_end_scopes_that_never_began(void) {
    assert_int_equal(weft_run(guarded(-1, 0)), -EINVAL);
    assert_trace("child:ok rollback:ok in-time");
}

WEFT_FRAME(int, hang_in_cleanup) {
    weft_scope scope;
    weft_scope own;
    int error;
};

static async int hang_in_cleanup(void) {
    return WEFT_START(hang_in_cleanup);
}

WEFT_BEGIN(hang_in_cleanup, f)
    weft_scope_begin(&f->scope);
    WEFT_AWAIT(weft_wait(1));
    WEFT_CLEANUP
    weft_deadline_begin(&f->own, WEFT_SEC(2));
    WEFT_AWAIT(weft_wait(1));
    weft_scope_end(&f->own);
    weft_scope_end(&f->scope);
    WEFT_AWAIT_TO(f->error, weft_wait(1));
    WEFT_RETURN(f->error);
WEFT_END

static void ending_a_scope_in_cleanup_does_not_renew_the_grace(void) {
    assert_int_equal(weft_run(weft_timeout(WEFT_SEC(1), hang_in_cleanup())), -ETIMEDOUT);
    assert_int_equal(elapsed(), WEFT_SEC(1 + 5));
}

WEFT_FRAME(void, produce) {
    weft_chan *chan;
    int last;
    int item;
};

static async void produce(weft_chan *chan, int last) {
    WEFT_START(produce, chan, last);
}

WEFT_BEGIN(produce, f)
    for (f->item = 1; f->item <= f->last; f->item++) {
        WEFT_AWAIT(weft_sleep(5));
        WEFT_AWAIT(weft_chan_send(f->chan, &f->item));
    }
WEFT_END

/* Adds up what a producer sends, until it has been quiet for a while. */
WEFT_FRAME(int, consume) {
    weft_chan *chan;
    weft_group *owned;
    weft_arm arms[2];
    size_t chosen;
    int item;
    int sum;
    int error;
};

static async int consume(void) {
    return WEFT_START(consume);
}

WEFT_BEGIN(consume, f)
    f->chan = weft_chan_new(sizeof(int), 0);
    f->owned = weft_group_new();
    f->error = weft_try_spawn(f->owned, produce(f->chan, 4));
    if (f->error < 0)
        WEFT_RETURN(f->error);
    WEFT_AWAIT(weft_chan_recv(f->chan, &f->item));
    f->arms[0] = weft_on_recv(f->chan, &f->item);
    while (f->chosen == 0) {
        f->sum += f->item;
        f->arms[1] = weft_on_deadline(9);
        WEFT_AWAIT(weft_select(&f->chosen, f->arms, 2));
    }
    WEFT_RETURN(f->sum);
    WEFT_CLEANUP
    WEFT_AWAIT(weft_group_free(f->owned));
    weft_chan_free(f->chan);
WEFT_END

static void channels_select_and_owned_groups_work(void) {
    assert_int_equal(weft_run(consume()), 1 + 2 + 3 + 4);
    assert_int_equal(elapsed(), 4 * 5 + 9);
}

static void options_limit_the_memory_and_set_the_clock(void) {
    weft_loop_options tight = {.memory_limit = 1};
    weft_loop_options testing = {.seed = 1, .virtual_clock = true};
    assert_int_equal(weft_run_with(&tight, consume()), -ENOMEM);
    assert_int_equal(weft_run_with(&testing, consume()), 1 + 2 + 3 + 4);
    assert_int_equal(elapsed(), 0);
}

typedef struct locks {
    weft_semaphore semaphore;
    weft_mutex mutex;
    weft_condition condition;
} locks;

WEFT_FRAME(int, pass_locks) {
    locks *locks;
    int error;
};

static async int pass_locks(locks *all) {
    return WEFT_START(pass_locks, all);
}

WEFT_BEGIN(pass_locks, f)
    WEFT_AWAIT_TO(f->error, weft_semaphore_acquire(&f->locks->semaphore));
    note_result("permit", f->error);
    WEFT_AWAIT_TO(f->error, weft_mutex_lock(&f->locks->mutex));
    note_result("lock", f->error);
    WEFT_AWAIT_TO(f->error, weft_condition_wait(&f->locks->condition, &f->locks->mutex));
    note_result("signal", f->error);
    WEFT_CLEANUP
    note_result("unlock", weft_mutex_unlock(&f->locks->mutex));
WEFT_END

static void locks_work(void) {
    locks all = {0};
    weft_loop *loop = weft_loop_new(NULL);
    weft_loop_spawn(loop, pass_locks(&all));
    weft_loop_run_ready(loop);
    weft_semaphore_release(&all.semaphore, 1);
    weft_loop_run_ready(loop);
    weft_condition_signal(&all.condition);
    weft_loop_free(loop);
    assert_trace("permit:ok lock:ok signal:ok unlock:ok");
}

WEFT_FRAME(long, run_a_race) {
    size_t *winner;
    long result;
};

static async long run_a_race(size_t *winner) {
    return WEFT_START(run_a_race, winner);
}

WEFT_BEGIN(run_a_race, f)
    WEFT_AWAIT_TO(f->result, weft_race(f->winner, weft_sleep(100), consume(), weft_wait(1)));
    WEFT_RETURN(f->result);
WEFT_END

static void races_work(void) {
    size_t winner = 9;
    assert_int_equal(weft_run(run_a_race(&winner)), 1 + 2 + 3 + 4);
    assert_int_equal(winner, 1);
}

WEFT_FRAME(void, count_up) {
    int item;
    int error;
};

static async void count_up(int first) {
    WEFT_START(count_up, first);
}

WEFT_BEGIN(count_up, f)
    for (; f->error == 0; f->item++)
        WEFT_AWAIT_TO(f->error, weft_emit(&f->item));
    WEFT_CLEANUP
    note_result("inner", f->error);
WEFT_END

WEFT_FRAME(void, squares) {
    weft_generator *numbers;
    int item;
    int error;
};

static async void squares(void) {
    WEFT_START(squares);
}

WEFT_BEGIN(squares, f)
    f->numbers = weft_generator_new(sizeof(int), count_up(1));
    for (;;) {
        WEFT_AWAIT_TO(f->error, weft_generator_next(f->numbers, &f->item));
        if (f->error < 0)
            WEFT_RETURN();
        f->item *= f->item;
        WEFT_AWAIT(weft_emit(&f->item));
    }
    WEFT_CLEANUP
    WEFT_AWAIT(weft_generator_free(f->numbers));
    note_result("outer", f->error);
WEFT_END

static void generators_and_coroutines_work(void) {
    weft_coroutine *coroutine = weft_coroutine_new(sizeof(int), squares());
    for (int i = 1; i <= 5; i++) {
        int item = 0;
        assert_int_equal(weft_coroutine_next(coroutine, &item), 0);
        assert_int_equal(item, i * i);
    }
    weft_coroutine_free(coroutine);
    assert_trace("inner:cancelled outer:cancelled");
}

/* Listing a test casts it to `void *`. */
#pragma GCC diagnostic ignored "-Wpedantic"

int main(void) {
    const struct CMUnitTest tests[] = {
        PLAIN_TEST(cleanup_ends_scopes_and_groups_and_stays_shielded),
        PLAIN_TEST(cleanup_ends_scopes_that_did_not_expire),
        PLAIN_TEST(cleanup_may_end_scopes_that_never_began),
        PLAIN_TEST(ending_a_scope_in_cleanup_does_not_renew_the_grace),
        PLAIN_TEST(channels_select_and_owned_groups_work),
        PLAIN_TEST(options_limit_the_memory_and_set_the_clock),
        PLAIN_TEST(locks_work),
        PLAIN_TEST(races_work),
        PLAIN_TEST(generators_and_coroutines_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
