/* The events of a trace, in a ring that keeps the latest. */
#ifndef WEFT_INSPECT_TRACE_H
#define WEFT_INSPECT_TRACE_H

#include "core/runtime.h"
#include <stdio.h>

typedef enum weft__trace_event_kind {
    /* A task ran until it had to wait, gave way or ended. */
    WEFT__RAN,
    /* A task joined the ready queue, put there by the task that ran last or by the loop. */
    WEFT__QUEUED_BY_TASK,
    WEFT__QUEUED_BY_LOOP,
} weft__trace_event_kind;

typedef struct weft__trace_event {
    weft__trace_event_kind kind;
    union {
        /* For a task that was queued: the result of its wait. */
        int result;
        /* For a run: the task had not run before. */
        bool was_new;
    };
    /* Only an identity, which a later task may have again. */
    uintptr_t task;
    int64_t time;
    /* The rest is for a run. `stop` is NULL if the task ended, and `wait` unless it waits. */
    int64_t duration;
    const char *name;
    const weft__site *stop;
    const char *wait;
} weft__trace_event;

typedef struct weft__trace {
    weft__trace_event *ring;
    size_t capacity;
    uint64_t recorded;
    /* When the trace began, on the clock of its events. */
    int64_t start;
} weft__trace;

static inline void weft__trace_add(weft__trace *events, weft__trace_event event) {
    events->ring[events->recorded++ % events->capacity] = event;
}

/* Writes the events as JSON. Returns 0 or -ENOMEM. */
int weft__trace_write(const weft__trace *events, FILE *out);

#endif
