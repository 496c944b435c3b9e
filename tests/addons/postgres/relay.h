/*
 * A TCP port on loopback that leads to the server, and misbehaves when told to. It runs on the
 * test's loop, so a call that blocked the loop to wait for it would never end.
 */
#ifndef WEFT_TESTS_POSTGRES_RELAY_H
#define WEFT_TESTS_POSTGRES_RELAY_H

#include "fixture.h"

typedef struct relay {
    /* While one of these is clear, new sessions or cancel requests wait. Both start set. */
    weft_event passes_sessions;
    weft_event passes_cancels;
    /* How many cancel requests to answer without passing them on. */
    int cancels_to_drop;
    /* The first so many sessions pass nothing on, as if the server's machine had gone. */
    int silent_sessions;
    bool refuses;
    /* Unless it is 0, the direction that passes the last of these then waits for `resumes`. */
    size_t bytes_until_pause;
    weft_event resumes;

    /* How many have come. */
    int sessions;
    int cancels;
    int pauses;

    int port;
    char conninfo[128];
    weft_listener *listener;
    weft_group *tasks;
} relay;

async void open_relay(relay *self);
async void close_relay(relay *self);

/* Waits until one of the relay's counts has reached `least`. */
async void wait_for_count(const int *count, int least);

#endif
