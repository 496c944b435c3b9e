#include "core/group.h"

#include "core/cleanup.h"
#include "core/scope.h"
#include "core/task.h"
#include "core/wait.h"

const weft__wait_kind weft__joining = {.name = "weft_join", .cancel = weft__wake_cancelled};
static const weft__wait_kind draining = {.name = "weft_group_end"};

void weft_group_begin(weft_group *handle) {
    if (weft__running() && weft__scope_place(weft__running()->scope) == handle)
        weft__fatal("weft_group_begin", "it has begun already, and has not ended", "");
    weft__held_group *self = WEFT__NEW(weft__held_group);
    weft__scope_enter(&self->block, "weft_group_begin");
    self->block.kind = WEFT__BLOCK_SCOPE;
    weft__group_attach(&self->tasks, &self->block);
    self->holder = handle;
    handle->weft__tasks = &self->tasks;
}

void weft_group_begin_failfast(weft_group *handle) {
    weft_group_begin(handle);
    handle->weft__tasks->failfast = true;
}

typedef struct owned_group {
    weft_group handle;
    weft__held_group group;
} owned_group;

weft_group *weft_group_new(void) {
    if (!weft__running())
        weft__fatal("weft_group_new", "was called outside a task", "");
    owned_group *self = weft__os_alloc(sizeof *self, _Alignof(owned_group));
    if (!self)
        return NULL;
    weft__group_attach(&self->group.tasks, &weft__current.loop->owned);
    self->group.holder = NULL;
    self->handle.weft__tasks = &self->group.tasks;
    return &self->handle;
}

void weft_group_cancel(weft_group *handle) {
    if (handle->weft__tasks && handle->weft__tasks->scope.parent)
        weft__scope_cancel(&handle->weft__tasks->scope);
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
    f->tasks = weft__group_tasks(f->handle, "weft_join");
    if (weft__scope_holds_caller(&f->tasks->scope))
        WEFT_RETURN(-EDEADLK);
    f->tasks->users++;
    WEFT_AWAIT_TO(f->error, weft__finish(weft__cancelled() ? -ECANCELED : 0));
    /* Another task may spawn after the group's last task has ended and before this one runs. */
    while (f->error == 0 && f->tasks->running > 0) {
        if (weft__cancelled())
            f->error = -ECANCELED;
        else
            WEFT_AWAIT_TO(f->error,
                          weft__park(&f->tasks->joiners, &weft__joining, &f->tasks->scope));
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

WEFT_FRAME(void, weft__group_drain) {
    weft__group *tasks;
    bool lifted;
};

static bool is_in_use(const weft__group *tasks) {
    return tasks->running > 0 || tasks->users > 0;
}

void weft__group_drain(weft__group *tasks, const char *caller) {
    if (weft__scope_holds_caller(&tasks->scope))
        weft__fatal(caller, "was called by one of the tasks that it has to wait for", "");
    if (!is_in_use(tasks)) {
        weft__scope_detach(&tasks->scope);
        return;
    }
    weft__scope_cancel(&tasks->scope);
    WEFT_START(weft__group_drain, tasks);
}

WEFT_BEGIN(weft__group_drain, f)
    f->lifted = weft__cleanup_lift();
    while (is_in_use(f->tasks))
        WEFT_AWAIT(weft__park(&f->tasks->joiners, &draining, NULL));
    weft__scope_detach(&f->tasks->scope);
    if (f->lifted)
        weft__cleanup_begin();
WEFT_END

WEFT_FRAME(void, weft_group_end) {
    weft_group *handle;
    weft__held_group *self;
};

void weft_group_end(weft_group *handle) {
    WEFT_START(weft_group_end, handle);
}

WEFT_BEGIN(weft_group_end, f)
    f->self = (weft__held_group *)f->handle->weft__tasks;
    if (f->self && !f->self->holder)
        weft__fatal("weft_group_end", "the group is from weft_group_new: free it instead", "");
    if (!f->self)
        WEFT_RETURN();
    if (WEFT__CHECKED && f->self->tasks.is_nursery)
        weft__fatal("weft_group_end", "the group is a nursery: use WEFT_NURSERY_END", "");
    WEFT_AWAIT(weft__group_drain(&f->self->tasks, "weft_group_end"));
    weft__group_release(f->handle, "weft_group_end");
WEFT_END

WEFT_FRAME(void, weft_group_free) {
    weft_group *handle;
};

void weft_group_free(weft_group *handle) {
    WEFT_START(weft_group_free, handle);
}

WEFT_BEGIN(weft_group_free, f)
    if (!f->handle)
        WEFT_RETURN();
    if (!f->handle->weft__tasks || ((weft__held_group *)f->handle->weft__tasks)->holder)
        weft__fatal("weft_group_free", "the group is not from weft_group_new", "");
    /* Giving way after the free would let other tasks find a group that is gone. */
    if (!is_in_use(f->handle->weft__tasks))
        WEFT_AWAIT(weft__finish(0));
    /* The group's loop may have been freed first. */
    if (f->handle->weft__tasks->scope.parent)
        WEFT_AWAIT(weft__group_drain(f->handle->weft__tasks, "weft_group_free"));
    weft__os_free(f->handle);
WEFT_END
