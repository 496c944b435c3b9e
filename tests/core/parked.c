/* Prints the resident bytes of a task that is parked in weft_wait. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft.h>

enum {
    TASKS = 1000000
};

static size_t finished;

static async void park(uint64_t key) {
    if (await weft_wait(key) == 0)
        finished++;
}

static _Noreturn void fail(const char *problem) {
    fprintf(stderr, "parked: %s\n", problem);
    exit(1);
}

/* This file counts pages when it is read; /proc/self/statm may lag. */
static double resident_bytes(void) {
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    if (!file)
        fail("cannot open /proc/self/smaps_rollup");
    defer fclose(file);
    char line[256];
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, "Rss:", 4) == 0)
            return strtod(line + 4, NULL) * 1024;
    }
    fail("/proc/self/smaps_rollup has no Rss line");
}

static double bytes_per_task(uint64_t keys) {
    double before = resident_bytes();
    weft_loop *loop = weft_loop_new(NULL);
    if (!loop)
        fail("out of memory");
    defer weft_loop_free(loop);

    finished = 0;
    for (uint64_t i = 0; i < TASKS; i++)
        weft_loop_spawn(loop, park(i % keys));
    weft_loop_run_ready(loop);
    double after = resident_bytes();

    size_t woken = 0;
    for (uint64_t key = 0; key < keys; key++)
        woken += weft_notify(loop, key);
    if (woken != TASKS || weft_loop_run(loop) < 0 || finished != TASKS)
        fail("not every task was parked, woken and finished");
    return (after - before) / TASKS;
}

int main(void) {
    printf("one shared key %.1f\n", bytes_per_task(1));
    printf("distinct keys %.1f\n", bytes_per_task(TASKS));
    return 0;
}
