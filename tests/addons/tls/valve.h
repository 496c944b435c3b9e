/* A stream over another, whose input a test lets through bit by bit. */
#ifndef WEFT_TESTS_TLS_VALVE_H
#define WEFT_TESTS_TLS_VALVE_H

#include <weft.h>

typedef struct valve {
    weft_stream *below;
    /* How many more bytes it lets through. */
    size_t allowance;
    /* Flips a bit in the last byte of each read. */
    bool corrupts;
    /* When a read finds no allowance, this event is set, and this scope is cancelled if there is
     * one. */
    weft_event starved;
    weft_scope *impatient;
    /* If there is one, a write cancels it before any byte moves. */
    weft_scope *cancelled_by_writes;
    weft_event opened;
} valve;

/* Takes `below` over. It starts wide open, and `self` must outlive the stream. */
weft_stream *add_valve(valve *self, weft_stream *below);

void allow(valve *self, size_t allowance);

#endif
