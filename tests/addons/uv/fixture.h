/* A libuv loop with Weft in it, anew for each test. */
#ifndef WEFT_TESTS_UV_FIXTURE_H
#define WEFT_TESTS_UV_FIXTURE_H

#include "backend/fixture.h"
#include <weft/uv.h>

extern uv_loop_t host;
/* NULL once it has been freed. */
extern weft_uv *tasks;
/* The iterations of `host` so far. */
extern int turns;

/* Fails a test that hangs, or that leaves a handle or a descriptor behind. */
#define UV_TEST(function) cmocka_unit_test_setup_teardown(function, open_host, close_host)

/* The same for an `async void test(void)`, which runs as a task. */
#define UV_TASK_TEST(function)                                                                     \
    { #function, run_as_task, open_host, close_host, (void *)(function) }

int open_host(void **state);
int close_host(void **state);
void run_as_task(void **state);

/* The group's setup. libuv opens some descriptors once, for good. */
int start_libuv(void **state);

/* Runs until nothing keeps `host` going. */
void run_host(void);

void close_tasks(void);

/* Calls `callback` once, from a libuv timer. Only one may be waiting. */
void call_after(uint64_t milliseconds, void (*callback)(void));

#endif
