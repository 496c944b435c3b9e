/* What the tests of child processes share. */
#ifndef WEFT_TESTS_PROCESS_CHILDREN_H
#define WEFT_TESTS_PROCESS_CHILDREN_H

#include "backend/fixture.h"

#include <unistd.h>

/* Like ASYNC_TEST, and also fails a test that leaves a child, running or not reaped. */
#define CHILD_TEST(function)                                                                       \
    { #function, run_io_test, enter_test, leave_child_test, (void *)(function) }

int leave_child_test(void **state);

/* Runs `script` in sh. Standard input and output are pipes, unless `options` says otherwise. */
async weft_process *start(const char *script, weft_process_options options);

/* Reads as many bytes as `text` has, which must be those. */
async void expect(weft_process *child, int fd, const char *text);

async void expect_end(weft_process *child, int fd);
async void expect_exit(weft_process *child, int code, int signal);

#endif
