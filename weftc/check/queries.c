#include "check/queries.h"

node *capture_in(node *argument) {
    node *capture = unwrap(argument);
    if (capture->kind == NODE_COMMA)
        capture = unwrap(last_operand(capture));
    return capture->kind == NODE_CAPTURE ? capture : NULL;
}

bool is_zero(node *expression) {
    const node *value = unwrap(expression);
    return value->kind == NODE_CONSTANT && is_any(value->first, "0 false");
}

node *loop_body(const node *loop) {
    return loop->kind == NODE_DO ? operand(loop, 0) : last_operand(loop);
}

node *loop_condition(const node *loop) {
    return operand(loop, loop->kind == NODE_WHILE ? 0 : 1);
}

bool is_loop(const node *n) {
    return n->kind == NODE_FOR || n->kind == NODE_WHILE ||
           (n->kind == NODE_DO && !is_zero(loop_condition(n)));
}

bool is_endless_loop(const node *n) {
    if (!is_loop(n))
        return false;
    const node *condition = unwrap(loop_condition(n));
    if (condition->kind != NODE_CONSTANT)
        return condition->kind == NODE_EMPTY;
    return is(condition->first, "true") || strspn(condition->first->word->text, "123456789") > 0;
}

bool never_returns(const node *n) {
    if (n->kind != NODE_CALL)
        return false;
    const node *callee = unwrap(operand(n, 0));
    return callee->kind == NODE_NAME &&
           (callee->first->word->never_returns ||
            is_any(callee->first, "__builtin_trap __builtin_abort __builtin_unreachable"));
}
