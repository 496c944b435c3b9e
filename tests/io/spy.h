/* Counts the library's system calls and makes them fail, through the linker's --wrap. */
#ifndef WEFT_TESTS_IO_SPY_H
#define WEFT_TESTS_IO_SPY_H

#include <stdbool.h>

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
    spy_call precise_wait;
    spy_call registration;
    /* Waits of either precision, and the events that they returned. */
    int polls;
    int events;
    int frames;
    /* The newest descriptor from each of these calls. */
    int last_accepted;
    int last_socket;
    /* Every send takes one byte and drops it, like a slow link that is never full. */
    bool trickles;
    /* The next epoll_wait calls the newest registration writable, true or not. */
    bool cries_wolf;
} spy_state;

extern spy_state spy;

void spy_fail(spy_call *call, int failures, int error);

#endif
