/*
 * A wait is a task that makes one random call: an operation on a source, or a select, race or
 * timeout of further calls. However deep that goes, at most one operation may have an effect.
 */
#ifndef WEFT_TESTS_MODEL_WAIT_H
#define WEFT_TESTS_MODEL_WAIT_H

#include "model/source.h"

enum {
    MOST_PARTS = 4,
    MOST_CALLS = 16
};

/* Where a call puts what it takes. All of it starts as zero, which no data is. */
typedef struct output {
    char *bytes;
    size_t *item;
    weft_stream **stream;
    char **text;
} output;

typedef struct variables {
    size_t item;
    weft_stream *stream;
    char *text;
} variables;

typedef enum phase {
    NOT_STARTED,
    UNDER_WAY,
    RETURNED
} phase;

struct call {
    operation operation;
    source *source;
    /* The size of a read, or the item of a send. */
    size_t size;
    int64_t duration;
    output into;
    variables own;
    size_t arm_count;

    call *whole;
    call *parts;
    size_t part_count;
    weft_arm *arms;
    size_t chosen;

    /* Whether `whole` names it as it is. Otherwise `perform` wraps it, and keeps its phase. */
    bool is_direct;
    size_t yields_first;
    phase phase;
};

typedef struct waiting {
    /* The first is the outermost. */
    call calls[MOST_CALLS];
    size_t call_count;
    /* If not NULL, all its reads use this buffer, and all its receives the shared item. */
    char *shared_bytes;
    bool shares_pointers;
    variables shared;

    /* Another wait on one of its inboxes or semaphores, or NULL. Then nothing is closed, since an
     * item that the close puts back would rightly come after the rival's. */
    struct waiting *rival;

    weft_scope scope;
    weft_event has_ended;
    long result;

    /* What was done to it. A source may be closed after the call that named it has returned. */
    bool was_cancelled;
    const source *closed;
    bool was_closed_under_way;
    /* Whether all the input of one of its operations had arrived before any deadline passed. */
    bool came_in_time;
} waiting;

/* The timers that a wait may have. */
typedef enum timers {
    NO_TIMERS,
    /* Just one, of `STALL_DEADLINE`: a timeout round the rest, or the arm of a select. */
    OUTER_TIMER,
    ANY_TIMERS
} timers;

#define STALL_DEADLINE WEFT_US(300)

/* draw.c */
void draw_wait(waiting *self, source *sources, size_t source_count, timers allowed);
void free_wait(waiting *self);
/* One of its calls that has a source, or NULL. */
const call *some_operation(const waiting *self);
const char *name_of(const call *named);

/* perform.c */
async void run_wait(waiting *self);
/* Supplies each of its calls on `from`, since they take turns. Returns whether all has arrived. */
bool supply_wait(const waiting *self, const source *from, weft_group *helpers);
/* Waits until it has ended, which it must do with no further help. */
async void expect_end(waiting *self);

/* verdict.c. Checks a wait that has ended, with its rival, and brings the model up to date. */
void judge_wait(const waiting *self);

#endif
