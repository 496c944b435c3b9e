#include <weft/group.h>

#include "core/cleanup.h"
#include "core/scope.h"
#include "core/task.h"
#include "core/wait.h"
#include <weft/time.h>

typedef struct group {
    /* The declaring task stands in this scope, which nothing cancels but its parent. That puts the
     * group on the task's stack of scopes, where ending things out of order shows. */
    weft__scope block;
    weft__group tasks;
} group;

_Static_assert(sizeof(group) <= sizeof(weft_group), "the public type must hold the private one");

static const weft__wait_kind joining = {"weft_join", weft__wake_cancelled};
static const weft__wait_kind draining = {"weft_group_end", NULL};

static group *open_group(weft_group *handle, const char *caller) {
    group *self = (group *)handle;
    if (!self->tasks.scope.parent)
        weft__port_fatal(caller, "the group has not begun, or has ended", "");
    return self;
}

void weft_group_begin(weft_group *handle) {
    group *self = (group *)handle;
    weft__scope_enter(&self->block, "weft_group_begin");
    self->tasks = (weft__group){0};
    weft__scope_attach(&self->tasks.scope, &self->block);
    self->tasks.scope.holds_off = weft__is_group;
}

void weft_group_begin_failfast(weft_group *handle) {
    weft_group_begin(handle);
    ((group *)handle)->tasks.failfast = true;
}

void weft__spawn(weft_group *handle, weft__frame *call) {
    weft__task_start(&open_group(handle, "weft_spawn")->tasks, call);
}

void weft_group_cancel(weft_group *handle) {
    weft__scope_cancel(&open_group(handle, "weft_group_cancel")->tasks.scope);
}

WEFT_FRAME(int, weft_join) {
    weft_group *handle;
    weft__group *tasks;
    int error;
};

int weft_join(weft_group *handle) {
    return WEFT_START(weft_join, handle);
}

WEFT_BEGIN(weft_join, f)
    f->tasks = &open_group(f->handle, "weft_join")->tasks;
    f->tasks->users++;
    WEFT_AWAIT_TO(f->error, weft__finish(weft__cancelled() ? -ECANCELED : 0));
    /* Another task may spawn between the last end and this one's turn. */
    while (f->error == 0 && f->tasks->running > 0) {
        if (weft__cancelled())
            f->error = -ECANCELED;
        else
            WEFT_AWAIT_TO(f->error, weft__park(&f->tasks->joiners, &joining, NULL));
    }
    if (f->error < 0)
        weft__scope_cancel(&f->tasks->scope);
    while (f->tasks->running > 0)
        WEFT_AWAIT(weft__park(&f->tasks->joiners, &draining, NULL));

    if (f->tasks->result < 0)
        f->error = f->tasks->result;
    if (--f->tasks->users == 0) {
        if (!f->tasks->scope.cancelled)
            f->tasks->result = 0;
        weft__wake_all(&f->tasks->joiners, 0);
    }
    WEFT_RETURN(f->error);
WEFT_END

WEFT_FRAME(void, weft_group_end) {
    group *self;
    bool lifted;
    int64_t grace_left;
};

void weft_group_end(weft_group *handle) {
    WEFT_START(weft_group_end, (group *)handle);
}

WEFT_BEGIN(weft_group_end, f)
    if (!f->self->tasks.scope.parent)
        WEFT_RETURN();
    f->lifted = weft__cleanup_lift(&f->self->block);
    weft__scope_check_innermost(&f->self->block, "weft_group_end");
    weft__scope_cancel(&f->self->tasks.scope);

    /* The wait has no limit, so it must not use up the grace of the defers that follow it. */
    if (weft__current.task->grace_end != 0)
        f->grace_left = weft__current.task->grace_end - weft_now();
    while (f->self->tasks.running > 0 || f->self->tasks.users > 0)
        WEFT_AWAIT(weft__park(&f->self->tasks.joiners, &draining, NULL));
    if (f->lifted && f->grace_left > 0)
        weft__current.task->grace_end = weft__time_after(weft_now(), f->grace_left);

    f->self->tasks.scope.parent = NULL;
    weft__scope_leave(&f->self->block, "weft_group_end");
    if (f->lifted)
        weft__cleanup_begin();
WEFT_END
