/* Once a task is cancelled its awaits fail at once, so a loop that cannot notice that spins. */
#include "check/check.h"

#include "check/queries.h"
#include "message.h"

typedef struct survey {
    const node *loop;
    bool drops_result;
    /* It has a way out, or may learn of a cancel and act on it. */
    bool may_end;
} survey;

/* Where a node stands in the loop. */
typedef struct position {
    bool is_dropped;
    /* A `break` here ends an inner loop or a switch. */
    bool is_nested;
} position;

static bool leaves(const survey *s, const node *n, position at) {
    if (n->kind == NODE_JUMP && is(n->last - 1, "break"))
        return !at.is_nested;
    if (n->kind == NODE_JUMP)
        return n->entity && !holds(s->loop, n->entity->name);
    return n->kind == NODE_RETURN || never_returns(n);
}

/* Whether `parent` makes no use of the value of `part`. */
static bool drops(const node *parent, const node *part, position at) {
    switch (parent->kind) {
    case NODE_EXPRESSION:
        return true;
    case NODE_FOR:
        return part != loop_condition(parent);
    case NODE_COMMA:
        return at.is_dropped || part == operand(parent, 0);
    case NODE_WRAPPER:
    case NODE_CAST:
        return at.is_dropped;
    default:
        return false;
    }
}

static void look_at(survey *s, const node *n, position at) {
    /* The awaits of a defer are shielded. */
    if (!runs(n) || n->kind == NODE_DEFER || s->may_end)
        return;
    if (n->kind == NODE_CALL && n->await) {
        s->drops_result |= at.is_dropped;
        s->may_end |= !at.is_dropped;
    }
    s->may_end |= leaves(s, n, at) ||
                  (n->kind == NODE_STATEMENT_EXPRESSION && find_await(n->first, n->last)) ||
                  (n->kind == NODE_CALL && equal(callee_name(n), "weft_cancelled"));
    bool takes_break = n->kind == NODE_FOR || n->kind == NODE_WHILE || n->kind == NODE_DO ||
                       n->kind == NODE_SWITCH;
    at.is_nested |= takes_break && n != s->loop;
    FOR_EACH (part, n->parts)
        look_at(s, part, (position){drops(n, part, at), at.is_nested});
}

/* Nothing cancels `main` but a scope of its own. */
static bool can_be_cancelled(const function *fn, const node *loop) {
    return !is(fn->name, "main") ||
           find_token(fn->body->first, loop->first,
                      "weft_scope_begin weft_deadline_begin weft_deadline_begin_at "
                      "weft_nursery_begin");
}

/* Returns whether a loop in `n` was reported, which spares the loops round it. */
static bool visit(const function *fn, const node *n) {
    if (!runs(n))
        return false;
    bool has_reported = false;
    FOR_EACH (part, n->parts)
        has_reported |= visit(fn, part);
    if (has_reported || !is_endless_loop(n) || !can_be_cancelled(fn, n))
        return has_reported;
    survey s = {.loop = n};
    look_at(&s, n, (position){0});
    if (s.may_end || !s.drops_result)
        return false;
    report_warning(n->first,
                   "this loop has no exit and ignores the results of its awaits, so it spins once "
                   "its task is cancelled",
                   "leave it when an await fails, or write 'while (!weft_cancelled())'");
    return true;
}

void check_spinning(const function *fn) {
    if (fn->is_async)
        visit(fn, fn->body);
}
