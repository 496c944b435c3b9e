/*
 * Spawns with a limit. Each call runs in a wrapper that holds a slot, so other tasks pay nothing
 * when they end. A wrapper starts the next in the queue before it ends itself: the group is thus
 * never empty while a call is queued, and neither a join nor its end can miss one.
 */
#include "core/binding.h"
#include "core/frame.h"
#include "core/group.h"
#include "core/locals.h"
#include "core/scope.h"
#include "core/task.h"
#include "core/wait.h"

/* A group has these while any is taken. */
typedef struct weft__slots {
    weft__group *group;
    size_t taken;
    weft__list queue;
    /* Is bound in the tasks that hold a slot. */
    weft_local holding;
} slots;

typedef struct ticket {
    weft__node node;
    slots *slots;
    size_t limit;
    /* The unstarted wrapper, in which the ticket lies. */
    weft__frame *wrapper;
    /* NULL unless the spawner waits. */
    weft__waiter *spawner;
    /* The call is to start cancelled. */
    bool is_refused;
} ticket;

static void start(ticket *self) {
    self->slots->taken++;
    weft__task_start(self->slots->group, self->wrapper);
}

static void admit(slots *self) {
    bool is_cancelled = self->group->scope.cancelled;
    for (ticket *first; (first = (ticket *)weft__list_first(&self->queue));) {
        if (self->taken >= first->limit && !is_cancelled)
            return;
        weft__list_remove(&first->node);
        first->is_refused = is_cancelled && first->spawner;
        start(first);
        if (first->spawner)
            weft__wake(first->spawner, is_cancelled ? -ECANCELED : 0);
    }
}

static void release(slots *self) {
    self->taken--;
    admit(self);
    if (self->taken > 0)
        return;
    self->group->slots = NULL;
    WEFT__DELETE(slots, self);
}

WEFT_FRAME(int64_t, weft_limited_task) {
    weft__frame *call;
    const weft__function *function;
    ticket ticket;
    weft_binding binding;
};

WEFT_BEGIN(weft_limited_task, f)
    uint64_t result;
    weft_binding_begin(&f->binding, &f->ticket.slots->holding, &f->ticket);
    if (f->ticket.is_refused)
        weft__scope_cancel(weft__running()->scope);
    WEFT_AWAIT_TO(result, weft__call(f->call));
    weft_binding_end(&f->binding);
    release(f->ticket.slots);
    int64_t status = weft__status(f->function, result);
    /* A timeout round one spawn must not cancel a whole fail-fast group. */
    WEFT_RETURN(f->ticket.is_refused && status == -ECANCELED ? 0 : status);
WEFT_END

static ticket *new_ticket(weft__group *group, size_t limit, weft__frame *call) {
    if (!group->slots) {
        group->slots = WEFT__NEW(slots);
        *group->slots = (slots){.group = group};
    }
    weft__frame *wrapper =
        WEFT__CAPTURE_ANY("", WEFT_START(weft_limited_task, call, call->site->function));
    ticket *self = &((struct weft__locals_weft_limited_task *)weft__locals_of(wrapper))->ticket;
    *self = (ticket){.slots = group->slots, .limit = limit, .wrapper = wrapper};
    return self;
}

static void refuse(ticket *self) {
    self->is_refused = true;
    start(self);
}

static void cancel_spawn(weft__waiter *spawner) {
    ticket *self = spawner->data;
    weft__list_remove(&self->node);
    refuse(self);
    weft__wake(spawner, -ECANCELED);
    admit(self->slots);
}

static int spawn(weft_group *handle, size_t limit, weft__frame *call) {
    static const weft__wait_kind spawning = {.name = "weft_spawn_limited", .cancel = cancel_spawn};
    weft__group *group = weft__group_tasks(handle, "weft_spawn_limited");
    ticket *self = new_ticket(group, limit, call);
    if (limit == 0 || weft__cancelled() || group->scope.cancelled) {
        refuse(self);
        return weft__finish(limit == 0 ? -EINVAL : -ECANCELED);
    }
    if (self->slots->taken < limit && weft__list_empty(&self->slots->queue)) {
        start(self);
        return weft__finish(0);
    }
    weft__list_append(&self->slots->queue, &self->node);
    /* If the holders of the slots waited for one, they could all wait for each other. */
    if (weft_local_get(&self->slots->holding))
        return weft__finish(0);
    self->spawner = &weft__running()->waiter;
    return weft__park(NULL, &spawning, self);
}

WEFT_FRAME(int, weft_spawn_limited) {
    /* First, for discard.c. */
    weft__frame *call;
    weft_group *handle;
    size_t limit;
};

int weft__spawn_limited(weft_group *handle, size_t limit, weft__frame *call) {
    return WEFT_START(weft_spawn_limited, call, handle, limit);
}

WEFT__RETRY(weft_spawn_limited, spawn(f->handle, f->limit, f->call))
