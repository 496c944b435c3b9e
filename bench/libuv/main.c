/* The workloads that callbacks can express, on libuv. */
#include "../support/program.h"
#include "workloads.h"

int main(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : "";
    if (strcmp(name, "version") == 0) {
        printf("libuv %s, %s\n", uv_version_string(), BENCH_COMPILER);
    } else if (strcmp(name, "serve") == 0) {
        serve(bench_number(argv[2]));
    } else if (strcmp(name, "timers") == 0) {
        bench_check(argc == 4, "expected COUNT SIZE");
        bench_report(time_timers(bench_number(argv[2]), bench_number(argv[3])));
    } else if (strcmp(name, "files") == 0) {
        bench_check(argc == 5, "expected COUNT SIZE PATH");
        bench_report(time_files(bench_number(argv[2]), bench_number(argv[3]), argv[4]));
    } else {
        fputs("usage: libuv WORKLOAD COUNT [SIZE [PATH]]\n", stderr);
        return 2;
    }
    return 0;
}
