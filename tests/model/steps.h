/*
 * The random program. It opens a few sources (source.h) and takes some steps. Most steps draw a
 * wait (wait.h) on those sources, do things to it, and check its result against the model. Every
 * task ends with its step, but the sources last, so what one step loses, a later one misses.
 */
#ifndef WEFT_TESTS_MODEL_STEPS_H
#define WEFT_TESTS_MODEL_STEPS_H

#include "model/wait.h"

enum {
    MOST_SOURCES = 5
};

typedef struct program {
    weft_loop *loop;
    source sources[MOST_SOURCES];
    size_t source_count;
} program;

/* run.c */
void run_seed(uint64_t seed);
/* Runs the loop until its tasks have ended. */
void run_tasks(program *self);
async void open_source(source *self, const source_kind *kind, transport way);
void close_source(source *self);

/* disturbances.c */
void disturb_a_wait(program *self);
/* Closes `target` under `victim`, unless one of its calls has yet to start using it. */
void close_under(waiting *victim, source *target);

/* stalls.c */
void stall_a_wait(program *self);
void stall_a_crowd(program *self);

/* appends.c */
void append_and_close(program *self);

/* joins.c */
void join_failures(program *self);

#endif
