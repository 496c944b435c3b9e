/* The workloads that need no I/O. */
#include "tasks.h"

async int main(int argc, char **argv) {
    static const workload workloads[] = {
        {"call", time_call},
        {"depth", time_depth},
        {"yield", time_yield},
        {"spawn", time_spawn},
        {"channel", time_channel},
        {"producers", time_producers},
        {"stream", time_stream},
        {"pingpong", time_pingpong},
        {"generator", time_generator},
        {"timeout", time_timeout},
        {"timers", time_timers},
        {"parked", weigh_parked},
        {"tree", time_and_weigh_tree},
        {"compute", time_async_compute},
        {"compute-plain", time_plain_compute},
        {NULL, NULL},
    };
    return await run_workload(workloads, argc, argv);
}
