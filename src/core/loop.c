#include "core/loop.h"

#include "core/allocator.h"
#include "core/fork.h"
#include "core/scheduler.h"
#include "core/scope.h"
#include "core/task.h"
#include "core/turn.h"
#include "core/wait.h"
#include "core/waker.h"
#include <weft/time.h>

static bool has_io(const weft_loop *loop) {
    return WEFT__HOSTED && loop->poller && loop->poller->pending > 0;
}

static bool awaits_mail(const weft_loop *loop) {
    return weft__expects_mail(loop) && loop->mail->expected > loop->mail->passive;
}

static bool can_wake(const weft_loop *loop) {
    return weft__has_timer(loop) || has_io(loop) || awaits_mail(loop) || loop->waker_waiters > 0;
}

static void idle(weft_loop *loop) {
    if (!weft__has_timer(loop)) {
        weft__look(loop, WEFT_FOREVER);
    } else if (!weft__owns_clock(loop)) {
        int64_t left = loop->timers.earliest->deadline - weft_now();
        weft__look(loop, left > 0 ? left : 0);
    } else {
        weft__look(loop, 0);
        if (loop->first_ready)
            return;
        if (weft__clock_is_held(loop))
            weft__look(loop, WEFT_FOREVER);
        else if (weft__has_timer(loop))
            weft__jump_to_timer(loop);
    }
}

static int run_while(weft_loop *loop, const size_t *count, const char *caller) {
    weft__outer_state outer = weft__loop_enter(loop, caller);
    for (;;) {
        weft__run_tasks(loop);
        if (*count == 0 || (!loop->first_ready && !can_wake(loop)))
            break;
        if (loop->first_ready)
            weft__look(loop, 0);
        else
            idle(loop);
    }
    weft__loop_leave(loop, &outer);
    return *count == 0 ? 0 : -EDEADLK;
}

int weft__loop_finish(weft_loop *loop, const size_t *count, const char *caller) {
    int error = run_while(loop, count, caller);
    if (error < 0 && loop->on_deadlock)
        loop->on_deadlock(loop);
    return error;
}

int weft_loop_run(weft_loop *loop) {
    return weft__loop_finish(loop, &loop->task_count, "weft_loop_run");
}

void weft__loop_run_ready(weft_loop *loop, const char *caller) {
    weft__outer_state outer = weft__loop_enter(loop, caller);
    do {
        weft__run_tasks(loop);
        weft__look(loop, 0);
    } while (loop->first_ready);
    weft__loop_leave(loop, &outer);
}

void weft_loop_run_ready(weft_loop *loop) {
    weft__loop_run_ready(loop, "weft_loop_run_ready");
}

void weft__loop_open(weft_loop *loop, const weft_loop_options *options) {
    static const weft_loop_options defaults;
    options = options ? options : &defaults;
    *loop = (weft_loop){
        .root.scope = {.loop = loop, .holds_off = weft__is_group, .outermost = &loop->root},
        .owned = {.loop = loop},
        .cleanup_grace = options->cleanup_grace != 0 ? options->cleanup_grace : WEFT_SEC(5),
        .memory_limit = options->memory_limit != 0 ? options->memory_limit : SIZE_MAX,
        .clock = options->virtual_clock ? &loop->virtual_now : NULL,
        .on_deadlock = options->on_deadlock,
#ifndef WEFT_FREESTANDING
        .thread_limits = {[WEFT__USER_JOBS] = options->blocking_threads,
                          [WEFT__FILE_JOBS] = options->file_threads,
                          [WEFT__LOOKUP_JOBS] = options->lookup_threads},
        .random_state = options->seed,
        .shuffles = options->seed != 0,
        .thread = &weft__current,
        .wanted_backend = options->backend,
#endif
    };
}

void weft__loop_cancel_owned(weft_loop *loop) {
    const weft__list *groups = &loop->owned.children;
    weft__scope_cancel(&loop->owned);
    for (weft__node *node = weft__list_first(groups); node; node = weft__list_next(groups, node)) {
        weft__group *group = WEFT__CONTAINER(node, weft__scope, sibling)->outermost;
        if (group->stop)
            group->stop(group);
    }
}

void weft__loop_close(weft_loop *loop, const char *caller) {
    weft__check_thread(loop, caller);
    /* The tasks of objects go last, since the cleanup of the others may need them. */
    weft__scope_cancel(&loop->root.scope);
    run_while(loop, &loop->root.running, caller);
    weft__loop_cancel_owned(loop);
    if (weft__loop_finish(loop, &loop->task_count, caller) < 0)
        weft__fatal(caller, "a cancelled task waits for something that cannot happen", "");
    /* These are groups and generators that their owners have not freed yet. */
    for (weft__node *node; (node = weft__list_first(&loop->owned.children));)
        weft__scope_detach(WEFT__CONTAINER(node, weft__scope, sibling));
    for (weft__extension *extension; WEFT__HOSTED && (extension = loop->extensions);) {
        loop->extensions = extension->next;
        extension->free(extension);
    }
    if (WEFT__HOSTED && loop->poller)
        loop->poller->free(loop->poller);
    weft__wakers_close(loop);
    weft__loop_close_wakeup(loop);
    weft__allocator_trim();
}

weft_loop *weft_loop_new(const weft_loop_options *options) {
    weft_loop *loop = weft__os_alloc(sizeof *loop, _Alignof(weft_loop));
    if (loop)
        weft__loop_open(loop, options);
    return loop;
}

void weft_loop_free(weft_loop *loop) {
    if (!loop)
        return;
    weft__loop_close(loop, "weft_loop_free");
    weft__os_free(loop);
}

weft_loop *weft_loop_current(void) {
    weft_loop *loop = weft__current.loop;
    return loop && !loop->by_hand ? loop : NULL;
}

int64_t weft_loop_now(const weft_loop *loop) {
    return weft__loop_now(loop);
}

void weft__loop_spawn(weft_loop *loop, weft__frame *call) {
    weft__check_thread(loop, "weft_loop_spawn");
    weft__task_start(&loop->root, call);
}
