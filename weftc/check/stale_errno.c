/* Follows the order of evaluation, knowing whether the last call on some path was awaited. */
#include "check/check.h"

#include "message.h"

static bool is_errno(node *e) {
    e = unwrap(e);
    if (e->kind != NODE_DEREFERENCE)
        return false;
    const node *call = unwrap(operand(e, 0));
    return call->kind == NODE_CALL &&
           one_of(callee_name(call), "__errno_location __error __errno ___errno");
}

static void warn(const token *at) {
    report_warning(at, "'errno' is read after an await, during which other tasks may have set it",
                   "copy it to a local before the await; Weft's own calls return their errors");
}

/* Returns whether `errno` may be spoiled after `n`, given whether it may be before. */
static bool follow(node *n, bool spoiled) {
    if (!is_operand(n) || n->first->unevaluated)
        return spoiled;
    if (is_errno(n)) {
        if (spoiled)
            warn(n->first);
        return false;
    }
    if (n->kind == NODE_ASSIGNMENT && is_errno(operand(n, 0)) && operand(n, 1)) {
        follow(operand(n, 1), spoiled);
        return false;
    }
    if (n->kind == NODE_DEFER) {
        follow(operand(n, 0), false);
        return spoiled;
    }
    if (n->kind == NODE_IF || (n->kind == NODE_CONDITIONAL && operand(n, 2))) {
        spoiled = follow(operand(n, 0), spoiled);
        bool after_first = follow(operand(n, 1), spoiled);
        return (operand(n, 2) ? follow(operand(n, 2), spoiled) : spoiled) || after_first;
    }
    if (n->kind == NODE_FOR) {
        spoiled = follow(operand(n, 1), follow(operand(n, 0), spoiled));
        follow(operand(n, 2), follow(operand(n, 3), spoiled));
        return spoiled;
    }
    FOR_EACH (part, n->parts)
        spoiled = follow(part, spoiled);
    if (n->kind == NODE_CALL && spoiled && equal(callee_name(n), "perror"))
        warn(n->first);
    if (n->kind == NODE_CALL)
        return n->await != NULL;
    return spoiled && n->kind != NODE_RETURN && n->kind != NODE_JUMP;
}

void check_errno(const function *fn) {
    if (fn->is_async)
        follow(fn->body, false);
}
