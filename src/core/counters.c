#include <weft/counters.h>

#include "core/allocator.h"
#include "core/runtime.h"

void weft_loop_counters(const weft_loop *loop, weft_counters *counters) {
    weft__check_thread(loop, "weft_loop_counters");
    *counters = (weft_counters){.tasks = loop->task_count,
                                .timers = loop->timers.running,
                                .frame_memory = weft__allocator_used(),
                                .lag = loop->timers.lag,
                                .worst_lag = loop->timers.worst_lag};
    for (const weft__task *task = loop->first_ready; task; task = task->next_ready)
        counters->ready_tasks++;
}
