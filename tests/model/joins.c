/* A join of tasks that succeed, are cancelled or fail, in any order. */
#include "model/steps.h"

typedef enum fate {
    SUCCEEDS,
    CANCELS_ITSELF,
    FAILS,
    /* The rest end only when the group is cancelled. */
    IS_CANCELLED,
    FAILS_AFTER_CANCEL,
    FATE_COUNT
} fate;

static async void yield_times(size_t count) {
    for (; count > 0; count--)
        await weft_yield();
}

static async int meet(fate drawn, size_t yields, int failure, int *first_failure) {
    WEFT_SCOPE(own);
    if (drawn == CANCELS_ITSELF)
        weft_scope_cancel(&own);
    int result = 0;
    if (drawn != SUCCEEDS && drawn != FAILS)
        result = await weft_sleep(WEFT_FOREVER);
    await yield_times(yields);
    if (drawn != FAILS && drawn != FAILS_AFTER_CANCEL)
        return result;
    if (*first_failure == 0)
        *first_failure = failure;
    return failure;
}

static async void cancel_later(weft_scope *scope, size_t yields) {
    await yield_times(yields);
    weft_scope_cancel(scope);
}

static async void join_some(void) {
    static const int failures[] = {-ENOSPC, -ECONNRESET, -EIO, -ETIMEDOUT, -EPIPE};
    bool is_cancelled = one_in(2);
    int first_failure = 0;
    weft_scope joining = {0};
    WEFT_GROUP(tasks);
    size_t count = 2 + below(COUNT_OF(failures) - 1);
    for (size_t i = 0; i < count; i++) {
        fate drawn = below(is_cancelled ? FATE_COUNT : IS_CANCELLED);
        size_t yields = below(4);
        note("  a task with fate %d, after %zu yields", drawn, yields);
        weft_spawn(&tasks, meet(drawn, yields, failures[i], &first_failure));
    }
    if (is_cancelled)
        weft_spawn(&tasks, cancel_later(&joining, below(4)));
    weft_scope_begin(&joining);
    int result = await weft_join(&tasks);
    weft_scope_end(&joining);
    if (first_failure != 0)
        require(result == first_failure, ERRORS "weft_join gave %d, though a task failed with %d",
                result, first_failure);
    else
        require(result == 0 || result == -ECANCELED, ERRORS "weft_join made up error %d", result);
}

void join_failures(program *self) {
    count_use(JOINS);
    weft_loop_spawn(self->loop, join_some());
    run_tasks(self);
}
