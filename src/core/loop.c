#include <weft/loop.h>

#include "core/frame.h"
#include "core/scope.h"
#include "core/task.h"
#include "core/wait.h"
#include "core/waker.h"
#include <weft/time.h>

enum {
    /* Operations that a task may finish in a row. */
    TASK_BUDGET = 128,
    /* Operations and task switches between two looks at timers and I/O. */
    TURN_BUDGET = 512,
};

/* What a loop hides while it runs: the state of a task or a capture that called it. */
typedef struct outer_state {
    weft__thread thread;
    weft__context context;
} outer_state;

static outer_state enter(weft_loop *loop, const char *caller) {
    if (loop->running)
        weft__port_fatal(caller, "was called from inside the same loop", "");
    loop->running = true;
    outer_state outer = {weft__thread_v1, weft__current};
    weft__thread_v1 = (weft__thread){.gate = UINTPTR_MAX};
    weft__current = (weft__context){.loop = loop, .task_gate = UINTPTR_MAX};
    return outer;
}

static void leave(weft_loop *loop, const outer_state *outer) {
    weft__thread_v1 = outer->thread;
    weft__current = outer->context;
    loop->running = false;
}

static void run_tasks(weft_loop *loop) {
    uintptr_t gate = (uintptr_t)__builtin_frame_address(0) - WEFT__STACK_BUDGET;
    weft__current.task_gate = gate;
    for (int spent = 0; loop->first_ready && spent < TURN_BUDGET;) {
        weft__task *task = weft__task_of((weft__waiter *)loop->first_ready);
        loop->first_ready = loop->first_ready->next;
        weft__current.task = task;
        weft__current.budget = TASK_BUDGET;
        /* A bounce must not renew the budget, or a task that recurses would never give way. */
        do {
            weft__current.bounced = false;
            weft__thread_v1.gate = gate;
            weft__task_run(task);
            weft__thread_v1.link = NULL;
        } while (weft__current.bounced);
        spent += 1 + TASK_BUDGET - weft__current.budget;
    }
    weft__current.task = NULL;
    weft__current.task_gate = UINTPTR_MAX;
    weft__thread_v1.gate = UINTPTR_MAX;
}

static bool has_io(const weft_loop *loop) {
    return loop->poller && loop->poller->pending > 0;
}

static bool can_wake(const weft_loop *loop) {
    return loop->timers.earliest || has_io(loop) || !weft__list_empty(&loop->waker_waiters);
}

static int64_t time_to_next_timer(const weft_loop *loop) {
    if (!loop->timers.earliest)
        return WEFT_FOREVER;
    int64_t left = loop->timers.earliest->deadline - weft_now();
    return left > 0 ? left : 0;
}

/* I/O comes before timers, so that an operation which ties with its timeout succeeds. */
static void collect_wakes(weft_loop *loop, int64_t timeout) {
    if (has_io(loop))
        loop->poller->poll(loop->poller, timeout);
    else if (timeout > 0)
        weft__port_idle(&loop->bell, timeout);
    if (!weft__list_empty(&loop->waker_waiters))
        weft__wakers_collect(loop);
    if (loop->timers.earliest)
        weft__timers_expire(&loop->timers, weft_now());
}

/* Runs until `*count` is zero. */
static int run_while(weft_loop *loop, const size_t *count, const char *caller) {
    outer_state outer = enter(loop, caller);
    for (;;) {
        run_tasks(loop);
        if (*count == 0 || (!loop->first_ready && !can_wake(loop)))
            break;
        collect_wakes(loop, loop->first_ready ? 0 : time_to_next_timer(loop));
    }
    leave(loop, &outer);
    return *count == 0 ? 0 : -EDEADLK;
}

int weft_loop_run(weft_loop *loop) {
    return run_while(loop, &loop->task_count, "weft_loop_run");
}

void weft_loop_run_ready(weft_loop *loop) {
    outer_state outer = enter(loop, "weft_loop_run_ready");
    do {
        run_tasks(loop);
        collect_wakes(loop, 0);
    } while (loop->first_ready);
    leave(loop, &outer);
}

static void open_loop(weft_loop *loop, const weft_loop_options *options) {
    int64_t grace = options ? options->cleanup_grace : 0;
    *loop = (weft_loop){.root.scope = {.loop = loop, .holds_off = weft__is_group},
                        .cleanup_grace = grace != 0 ? grace : WEFT_SEC(5)};
}

static void close_loop(weft_loop *loop, const char *caller) {
    weft__scope_cancel(&loop->root.scope);
    if (run_while(loop, &loop->task_count, caller) < 0)
        weft__port_fatal(caller, "a cancelled task waits for something that cannot happen", "");
    if (loop->poller)
        loop->poller->free(loop->poller);
    weft__wakers_close(loop);
    weft__pool_trim();
}

weft_loop *weft_loop_new(const weft_loop_options *options) {
    weft_loop *loop = weft__port_alloc(sizeof *loop, _Alignof(weft_loop));
    if (loop)
        open_loop(loop, options);
    return loop;
}

void weft_loop_free(weft_loop *loop) {
    if (!loop)
        return;
    close_loop(loop, "weft_loop_free");
    weft__port_free(loop);
}

weft_loop *weft_loop_current(void) {
    return weft__current.loop;
}

void weft__loop_spawn(weft_loop *loop, weft__frame *call) {
    weft__task_start(&loop->root, call);
}

typedef struct outcome {
    size_t unfinished;
    long result;
} outcome;

WEFT_FRAME(void, weft_run) {
    weft__frame *call;
    outcome *outcome;
};

WEFT_BEGIN(weft_run, f)
    WEFT_AWAIT_TO(f->outcome->result, weft__call(f->call));
    f->outcome->unfinished = 0;
WEFT_END

/* The loop is on the stack, so that no failure can keep the captured call from running. */
static int run_alone(weft__frame *call, int *result) {
    weft_loop loop;
    outcome main = {.unfinished = 1};
    open_loop(&loop, NULL);
    weft_loop_spawn(&loop, WEFT_START(weft_run, call, &main));
    int error = run_while(&loop, &main.unfinished, "weft_run");
    close_loop(&loop, "weft_run");
    *result = weft__nearest_int(main.result);
    return error;
}

int weft__run(weft__frame *call) {
    int result;
    int error = run_alone(call, &result);
    return error < 0 ? error : result;
}

int weft__main(weft__frame *call) {
    int result;
    if (run_alone(call, &result) < 0)
        weft__port_fatal("main", "deadlock: every task waited, and nothing could wake one", "");
    return result;
}
