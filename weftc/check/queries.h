/* Questions about the tree that more than one check asks. */
#ifndef WEFTC_CHECK_QUERIES_H
#define WEFTC_CHECK_QUERIES_H

#include "tree.h"

#define SPAWNING_CALLS "weft__spawn weft__spawn_now weft__spawn_into weft__spawn_limited"

/* These wait until the tasks of a group or a loop have ended. */
#define WAITING_CALLS                                                                              \
    "weft_join weft_group_end weft_group_free weft_loop_run weft_loop_run_ready weft_loop_free "   \
    "weft__nursery_end"

/* NULL unless `argument` is a capture, which may follow a check of its type. */
node *capture_in(node *argument);

/* A `for`, a `while` or a `do`, except for `do ... while (0)`. */
bool is_loop(const node *n);

/* A loop whose condition is left out, or is a number other than zero. */
bool is_endless_loop(const node *n);

node *loop_body(const node *loop);

/* NODE_EMPTY if it is left out. */
node *loop_condition(const node *loop);

bool is_zero(node *expression);

/* Whether `n` is a call of a function that is declared not to return. */
bool never_returns(const node *n);

static inline bool holds(const node *n, const token *t) {
    return n->first <= t && t <= n->last;
}

/* Whether `n` is neither a leaf nor an operand that C does not evaluate. */
static inline bool runs(const node *n) {
    return is_operand(n) && !n->first->unevaluated;
}

#endif
