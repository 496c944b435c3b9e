#include <weft/trace.h>

#include "inspect/monitor.h"
#include <stdlib.h>

enum {
    LEAST_MEMORY = 1024,
    DEFAULT_MEMORY = 16 * 1024 * 1024,
};

int weft_trace_start(weft_loop *loop, const weft_trace_options *options) {
    size_t memory = options && options->memory_limit != 0 ? options->memory_limit : DEFAULT_MEMORY;
    if (memory < LEAST_MEMORY)
        return -EINVAL;
    weft__monitor *monitor = weft__monitor_get(loop, "weft_trace_start");
    if (!monitor)
        return -ENOMEM;
    if (monitor->events.ring)
        return -EALREADY;
    size_t capacity = memory / sizeof(weft__trace_event);
    monitor->events = (weft__trace){.ring = calloc(capacity, sizeof(weft__trace_event)),
                                    .capacity = capacity,
                                    .start = weft__os_now()};
    weft__monitor_update(monitor);
    return monitor->events.ring ? 0 : -ENOMEM;
}

int weft_trace_write(const weft_loop *loop, FILE *out) {
    const weft__monitor *monitor = weft__monitor_find(loop, "weft_trace_write");
    if (!monitor || !monitor->events.ring)
        return -EINVAL;
    int error = weft__trace_write(&monitor->events, out);
    return error == 0 && (fflush(out) != 0 || ferror(out)) ? -EIO : error;
}

void weft_trace_stop(weft_loop *loop) {
    weft__monitor *monitor = weft__monitor_find(loop, "weft_trace_stop");
    if (!monitor)
        return;
    free(monitor->events.ring);
    monitor->events.ring = NULL;
    weft__monitor_update(monitor);
}
