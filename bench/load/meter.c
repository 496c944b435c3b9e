/* The wall time and both processes' CPU time over a stretch of load. */
#include "load.h"

/* Another process's clock lags by up to a tick while it runs, and is exact once it sleeps. */
static int64_t settled_cpu_time(const struct server *server) {
    nanosleep(&(struct timespec){.tv_nsec = 3000000}, NULL);
    return bench_clock(server->cpu_clock);
}

struct meter meter_start(const struct server *server) {
    struct meter meter;
    meter.server_cpu = settled_cpu_time(server);
    meter.client_cpu = bench_cpu_time();
    meter.wall = bench_now();
    return meter;
}

void meter_stop(struct meter *meter, const struct server *server) {
    meter->wall = bench_now() - meter->wall;
    meter->client_cpu = bench_cpu_time() - meter->client_cpu;
    meter->server_cpu = settled_cpu_time(server) - meter->server_cpu;
    bench_check(meter->server_cpu > 0, "the process with the server's pid did no work");
}

void report(const char *name, double figure) {
    printf("%s ", name);
    bench_report(figure);
}

void meter_report(const struct meter *meter, uint64_t operations) {
    report("server_cpu_ns", (double)meter->server_cpu / (double)operations);
    report("client_cpu_ns", (double)meter->client_cpu / (double)operations);
    report("per_second", (double)operations * 1e9 / (double)meter->wall);
}
