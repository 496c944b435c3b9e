/* The body of an `if` or a loop is a block, so a defer that ends one puts nothing off. */
#include "check/check.h"

#include "check/queries.h"
#include "message.h"

static bool is_body(const node *part, const node *statement) {
    switch (statement->kind) {
    case NODE_IF:
        return part != operand(statement, 0);
    case NODE_DO:
        return part == operand(statement, 0);
    case NODE_FOR:
    case NODE_WHILE:
    case NODE_SWITCH:
    case NODE_DEFER:
        return part == last_operand(statement);
    default:
        return false;
    }
}

/* The statement that ends `body`, empty ones apart. */
static const node *last_statement(const node *body) {
    if (body->kind != NODE_BLOCK)
        return body;
    nodes items = operands(body);
    while (items.count > 0 && items.items[items.count - 1]->kind == NODE_EMPTY)
        items.count--;
    return items.count > 0 ? items.items[items.count - 1] : body;
}

static const char *way_round(const node *statement) {
    if (statement->kind == NODE_IF)
        return "defer in the enclosing block, with the test inside: 'defer if (p) free(p);'";
    return "defer in the enclosing block, or leave out 'defer' if it is meant to run now";
}

static void check_ending(const node *body, const node *statement) {
    const node *last = last_statement(body);
    if (last->kind != NODE_DEFER)
        return;
    const token *keyword = find_token(last->first, last->last, DEFER_MARKER);
    const char *owner = user_spelling(skip_attributes(statement->first));
    /* Labels before a statement make a block too, but one without braces. */
    if (!is(skip_attributes(body->first), "{"))
        report_error(
            keyword,
            format("'defer' is the whole body of this '%s', so it would run at once", owner),
            way_round(statement));
    else if (statement->kind != NODE_DEFER && statement->kind != NODE_SWITCH)
        report_warning(keyword,
                       format("'defer' ends the body of this '%s', so it runs at once", owner),
                       way_round(statement));
}

static void visit(const node *n) {
    FOR_EACH (part, n->parts) {
        if (!runs(part))
            continue;
        if (is_body(part, n))
            check_ending(part, n);
        visit(part);
    }
}

void check_early_defers(const function *fn) {
    if (fn->has_defer)
        visit(fn->body);
}
