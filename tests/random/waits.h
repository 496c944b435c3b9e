/*
 * The waits that are under way, and what would end each. Some cancel rescues every waiter in the
 * end, so a lost wake-up shows only as a wait that goes on although it could end.
 */
#ifndef WEFT_TESTS_RANDOM_WAITS_H
#define WEFT_TESTS_RANDOM_WAITS_H

#include "random/scopes.h"

enum {
    MOST_REASONS = 4
};

typedef struct waiting waiting;

/* Whether `object` should have ended the wait. It need only be right while no task is ready. */
typedef bool reason(const waiting *wait, const void *object);

struct waiting {
    operation operation;
    scope *scope;
    const struct weft__task *runner;
    size_t ticket;
    bool began_cancelled;
    /* When it ends by itself. */
    int64_t until;
    size_t reason_count;
    struct {
        reason *holds;
        const void *object;
    } reasons[MOST_REASONS];
    waiting *next;
};

/* Call it directly before the await, so that tickets are in the order of the queues. */
waiting *begin_wait(scope *here, operation awaited);

void add_reason(waiting *wait, reason *holds, const void *object);

/* `begin_wait` with one reason. */
waiting *begin_wait_for(scope *here, operation awaited, reason *holds, const void *object);

/* Checks `result` against the rules of cancellation, records it and frees `wait`. */
void end_wait(waiting *wait, int result);

/* Whether a wait other than `except`, which may be NULL, has this reason. */
bool another_waits(const waiting *except, reason *holds, const void *object);

/* Whether a racer, whose wait has ended, is being kept until a race inside its rival returns. */
bool is_a_racer_held(void);

/* Whether the running task was woken at `due`; or, if it is a racer, which may be held, no sooner.
 */
bool is_on_time(int64_t due);

/* Only for when no task is ready. */
void check_no_wait_could_end(void);

#endif
