/* The library does nothing at exit, so a process may end at any moment. */
#include "thread/fixture.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* ThreadSanitizer would wait a second at each exit. */
const char *__tsan_default_options(void) {
    return "atexit_sleep_ms=0";
}

/* What the busy threads hold at an exit is no leak. */
int __lsan_is_turned_off(void) {
    return 1;
}

static _Atomic int runs;
static gate never_opened;

static async int keep_busy(size_t index, void *chan) {
    if (index % 2 == 1 && !weft_loop_backend(weft_loop_current()))
        abort();
    weft_loop_spawn(weft_loop_current(), weft_blocking(pass_gate, &never_opened));
    for (int item = 0;;) {
        if (await weft_blocking(count_run, &runs) < 0 ||
            await weft_shared_chan_send(chan, &item) < 0 ||
            await weft_shared_chan_recv(chan, &item) < 0)
            abort();
    }
}

static void *run_load(void *chan) {
    weft_run(weft_run_threads(3, keep_busy, chan, NULL));
    abort();
}

static _Noreturn void exit_under_load(int delay) {
    /* cmocka would catch a crash. */
    signal(SIGSEGV, SIG_DFL);
    start_thread(run_load, weft_shared_chan_new(sizeof(int), 1));
    block_to_reach(&runs, delay);
    exit(PASSED);
}

static void exits_under_load_neither_crash_nor_hang(void **state) {
    (void)state;
    for (int round = 0; round < 20; round++) {
        fflush(NULL);
        pid_t child = fork();
        assert_true(child >= 0);
        if (child == 0)
            exit_under_load(5 * round);
        int status;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_true(WIFEXITED(status));
        assert_int_equal(WEXITSTATUS(status), PASSED);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {PLAIN_TEST(exits_under_load_neither_crash_nor_hang)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
