/*
 * Wakes and spawns only append to the ready queue. So whatever is new there after a task has run is
 * that task's doing, and a wake needs no hook of its own.
 */
#include "inspect/monitor.h"

#include "core/scheduler.h"
#include "inspect/backtrace.h"
#include <stdlib.h>

enum {
    /* Looking further for a task's name would make deep recursion quadratic. */
    MOST_FRAMES = 256
};

static void mark_seen(weft__monitor *self) {
    self->last_seen = self->loop->first_ready ? self->loop->last_ready : NULL;
}

static void record_queued(weft__monitor *self, weft__trace_event_kind kind, int64_t time,
                          const weft__task *except) {
    const weft__task *task =
        self->last_seen ? self->last_seen->next_ready : self->loop->first_ready;
    for (; task; task = task->next_ready)
        if (task != except)
            weft__trace_add(&self->events, (weft__trace_event){.kind = kind,
                                                               .result = task->result,
                                                               .task = (uintptr_t)task,
                                                               .time = time});
}

static void before(weft__monitor *self, const weft__task *task) {
    mark_seen(self);
    self->start = weft__task_site(task);
    self->run = (weft__trace_event){.kind = WEFT__RAN,
                                    .was_new = weft__task_is_new(task),
                                    .task = (uintptr_t)task,
                                    .name = weft__task_name(task, MOST_FRAMES)};
    self->run.time = weft__os_now();
}

static weft_place place_of(const weft__site *site) {
    return site ? (weft_place){site->function->name, site->file, site->line} : (weft_place){0};
}

static void call_hook(const weft__monitor *self) {
    weft_slow_task slow = {.name = self->run.name,
                           .from = place_of(self->start),
                           .to = place_of(self->run.stop),
                           .duration = self->run.duration};
    weft__thread in_turn = weft__this_thread;
    weft__this_thread = (weft__thread){.gate = UINTPTR_MAX, .open_gate = UINTPTR_MAX};
    self->hook(&slow, self->argument);
    weft__this_thread = in_turn;
}

static void after(weft__monitor *self, const weft__task *task) {
    int64_t now = weft__os_now();
    self->run.duration = now - self->run.time;
    if (task) {
        self->run.stop = weft__task_site(task);
        self->run.wait = weft__task_wait(task);
    }
    if (self->events.ring) {
        /* With a hook, the run that started the trace is observed too. */
        if (self->run.time >= self->events.start)
            weft__trace_add(&self->events, self->run);
        record_queued(self, WEFT__QUEUED_BY_TASK, now, task);
    }
    if (!self->hook || self->run.duration < self->threshold)
        return;
    mark_seen(self);
    call_hook(self);
    if (self->events.ring)
        record_queued(self, WEFT__QUEUED_BY_LOOP, weft__os_now(), NULL);
}

static void observe(weft__attachment *attachment, weft__moment moment, const weft__task *task) {
    weft__monitor *self = (weft__monitor *)attachment;
    if (moment == WEFT__BEFORE_TASK)
        before(self, task);
    else if (moment == WEFT__AFTER_TASK)
        after(self, task);
    else if (moment == WEFT__TURN_ENDS)
        mark_seen(self);
    else if (self->events.ring)
        record_queued(self, WEFT__QUEUED_BY_LOOP, weft__os_now(), NULL);
}

static void free_monitor(weft__attachment *attachment) {
    free(((weft__monitor *)attachment)->events.ring);
    free(attachment);
}

static const weft__attachment_kind monitor_kind = {.free = free_monitor, .observe = observe};

weft__monitor *weft__monitor_find(const weft_loop *loop, const char *caller) {
    weft__check_thread(loop, caller);
    return weft__attachment_find(loop, &monitor_kind);
}

weft__monitor *weft__monitor_get(weft_loop *loop, const char *caller) {
    weft__monitor *self = weft__monitor_find(loop, caller);
    if (self || !(self = calloc(1, sizeof *self)))
        return self;
    self->loop = loop;
    weft__attach(loop, &self->attachment, &monitor_kind);
    return self;
}

void weft__monitor_update(weft__monitor *self) {
    bool is_wanted = self->hook || self->events.ring;
    if (is_wanted && !self->attachment.observes) {
        self->last_seen = NULL;
        /* The turn under way may be on the scheduler's fast path, which calls no hooks. */
        if (weft__running() && weft__current.loop == self->loop)
            weft__end_turn();
    }
    weft__attachment_observe(self->loop, &self->attachment, is_wanted);
}

int weft_loop_set_slow_task_hook(weft_loop *loop, int64_t threshold, weft_slow_task_hook *hook,
                                 void *argument) {
    weft__monitor *self = weft__monitor_get(loop, "weft_loop_set_slow_task_hook");
    if (!self)
        return -ENOMEM;
    self->threshold = threshold;
    self->hook = hook;
    self->argument = argument;
    weft__monitor_update(self);
    return 0;
}
