/* Counts the library's system calls and makes them fail, through the linker's --wrap. A request to
 * io_uring, or an attempt on the simulator, counts as the system call that it stands for. */
#ifndef WEFT_TESTS_IO_SPY_H
#define WEFT_TESTS_IO_SPY_H

#include "fixture.h"

typedef struct spy_call {
    int count;
    /* The next `failures` calls fail with `error`. */
    int failures;
    int error;
} spy_call;

typedef struct spy_state {
    spy_call accept;
    spy_call malloc;
    spy_call recv;
    spy_call send;
    /* These two are epoll's. */
    spy_call precise_wait;
    spy_call registration;
    /* The loop's polls of its back end, and the readiness and completions that they brought. */
    int polls;
    int events;
    /* Polls that ended with EINTR, as the teardown of an earlier test's ring may make them. */
    int interruptions;
    int frames;
    int last_socket;
    /* Every send takes one byte and drops it, like a slow link that is never full. */
    bool trickles;
    /* The next poll calls the newest socket writable, true or not. */
    bool cries_wolf;
} spy_state;

extern spy_state spy;

void spy_fail(spy_call *call, int failures, int error);

/* Counts a call. If it is to fail, sets errno and returns true. */
bool spy_fails(spy_call *call);

#endif
