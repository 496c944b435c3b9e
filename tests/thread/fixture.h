/* What the thread tests share. cmocka's assertions work only on the main thread. */
#ifndef WEFT_TESTS_THREAD_FIXTURE_H
#define WEFT_TESTS_THREAD_FIXTURE_H

#include "backend/fixture.h"
#include <pthread.h>
#include <stdatomic.h>

/* Lists an async test twice: on a loop that idles on its wake-up alone, and on one that idles in
 * its back end. There is no timer, which would hide a lost wake-up. */
#define THREAD_TEST(function)                                                                      \
    {#function, run_without_io, enter_test, leave_test, (void *)(function)}, {                     \
#function "_beside_io", run_beside_io, enter_test, leave_test, (void *)(function)          \
    }

void run_without_io(void **state);
void run_beside_io(void **state);

/* If the running test is the one beside I/O, has the running loop wait for some until it ends. */
void imitate_test_loop(void);

/* Where jobs wait until the test lets them go. It starts zeroed. */
typedef struct gate {
    _Atomic int arrived;
    _Atomic int passed;
    _Atomic bool open;
} gate;

enum {
    PASSED = 7
};

/* A job that waits at a gate, and returns PASSED. */
long pass_gate(void *argument);

/* A job that adds one to an `_Atomic int`, and returns 0. */
long count_run(void *argument);

/* Each waits until `*counter` is at least `value`. */
async void reach(const _Atomic int *counter, int value);
void block_to_reach(const _Atomic int *counter, int value);

pthread_t start_thread(void *(*function)(void *), void *argument);

/* Joins, and returns what the thread did. */
void *join_thread(pthread_t thread);

/* Adds one to `*counter` when the calling thread ends. */
void count_my_end(_Atomic int *counter);

/* Whether the calling thread blocks the signals that are sent to a process, and not its faults. */
bool leaves_signals_to_others(void);

#endif
