/* A host made of `poll`. A wait that nothing ends fails the test, so a lost wake-up shows. */
#ifndef WEFT_TESTS_EMBED_HOST_H
#define WEFT_TESTS_EMBED_HOST_H

#include "backend/fixture.h"

typedef struct host {
    weft_loop *loop;
    int fd;
} host;

host open_host(const weft_loop_options *options);

bool is_readable(const host *self);

/* Blocks for as long as the loop allows. */
void wait_for_work(const host *self);

/* Steps until neither the descriptor nor the timeout asks for more, which must be soon. */
void settle(const host *self);

/* Waits and steps until no task is left, and returns how often. */
int run_to_end(const host *self);

#endif
