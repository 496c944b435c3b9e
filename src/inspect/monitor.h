/* The attachment that watches a loop's scheduler, for the trace and the hook for slow tasks. */
#ifndef WEFT_INSPECT_MONITOR_H
#define WEFT_INSPECT_MONITOR_H

#include "core/attachment.h"
#include "inspect/trace.h"
#include <weft/slow_task.h>

typedef struct weft__monitor {
    weft__attachment attachment;
    weft_loop *loop;
    /* The trace is on while `events.ring` is set. */
    weft__trace events;
    weft_slow_task_hook *hook;
    void *argument;
    int64_t threshold;
    /* The run under way. */
    weft__trace_event run;
    const weft__site *start;
    /* The tasks behind this one in the ready queue are new there. NULL if all are. */
    const weft__task *last_seen;
} weft__monitor;

/* The loop's monitor, or NULL if it has never had one. `caller` is named for a wrong thread. */
weft__monitor *weft__monitor_find(const weft_loop *loop, const char *caller);

/* As `weft__monitor_find`, but makes the monitor if need be. NULL for lack of memory. */
weft__monitor *weft__monitor_get(weft_loop *loop, const char *caller);

/* Has the scheduler call the monitor if it has a hook or a trace, and otherwise not. */
void weft__monitor_update(weft__monitor *monitor);

#endif
