#include "lower/lower.h"

#include "message.h"

/* What is in force at a place in the function. */
typedef struct context {
    function *function;
    deferral *active;
    deferral *within;
    entity *break_label;
    entity *continue_label;
    entity *switch_label;
    /* In the header of a loop that is rewritten, where gcc and clang disagree about `break`. */
    bool in_header;
    struct gotos *gotos;
} context;

/* A `goto` is resolved last, since its label may come after it. */
typedef struct pending_goto {
    node *jump;
    context origin;
} pending_goto;

typedef struct gotos {
    LIST(pending_goto) all;
} gotos;

static entity *place_label(entity *label, const context *here, token *first, token *last) {
    label->active = here->active;
    label->within = here->within;
    label->first = first;
    label->last = last;
    return label;
}

static entity *new_label(const context *here, const node *statement, const char *role) {
    entity *label = new_entity(here->function, ENTITY_LABEL, NULL);
    label->role = role;
    return place_label(label, here, statement->first, statement->last);
}

static unsigned depth_of(const deferral *d) {
    return d ? d->depth : 0;
}

static void report_entry(const token *at, const deferral *skipped) {
    const char *what = is(skipped->keyword, DEFER_MARKER) ? "'defer'" : "cleanup variable";
    report_error(at,
                 format("'%s' jumps past the %s on line %u, into its scope", at->word->text, what,
                        skipped->keyword->line),
                 format("put the %s and the code that needs it in a block of their own", what));
}

static void report_crossing(const token *at, bool goes_in) {
    report_error(
        at, format("'%s' cannot jump %s a 'defer'", at->word->text, goes_in ? "into" : "out of"),
        "a deferred statement runs from its start to its end: use 'if' inside it");
}

/* A jump may leave the scopes of defers, but enter none, and stays in the same defer's body. */
static bool is_allowed(const token *at, const deferral *active, const deferral *within,
                       const entity *target) {
    if (within != target->within) {
        report_crossing(at, depth_of(target->within) > depth_of(within));
        return false;
    }
    while (active && active->depth > depth_of(target->active))
        active = active->outer;
    if (target->active && active != target->active)
        report_entry(at, target->active);
    return active == target->active;
}

static void resolve(node *jump, const context *here, entity *target) {
    jump->entity = target;
    if (target && is_allowed(jump->first, here->active, here->within, target))
        jump->deferral = here->active;
}

static void visit(node *n, context *here);

static void visit_defer(node *n, context *here) {
    deferral *d = NEW(deferral);
    *d = (deferral){.keyword = n->first,
                    .outer = here->active,
                    .within = here->within,
                    .depth = depth_of(here->active) + 1,
                    .level = here->within ? here->within->level + 1 : 0,
                    .label = new_label(here, n, "deferred")};
    n->deferral = d;
    context inside = *here;
    inside.active = inside.within = d;
    visit(operand(n, 0), &inside);
    here->active = d;
}

static void visit_jump(node *n, const context *here) {
    if (is(n->first, "goto")) {
        PUSH(here->gotos->all, ((pending_goto){n, *here}));
    } else if (here->in_header) {
        report_error(n->first,
                     format("'%s' cannot stand in a loop's header beside 'await' or 'defer'",
                            n->first->word->text),
                     "move it into the loop's body");
    } else {
        resolve(n, here, is(n->first, "break") ? here->break_label : here->continue_label);
    }
}

/* `WEFT_NURSERY` defers a return of its failure. That defer has no await, and so no shield to end:
 * the return goes on as if it stood just before it. */
static void resolve_nursery_return(node *n, const context *here) {
    const char *type = here->function->result.name;
    context outside = *here;
    outside.active = here->within->outer;
    outside.within = here->within->within;
    if (outside.within)
        report_error(n->first,
                     "a nursery cannot stand in a 'defer', which cannot return its failure",
                     "move it into a function of its own, and await that");
    else if (!type || !(one_of(type, "int long") || equal(type, "long long")))
        report_error(n->first, "this function cannot return the failure of its nursery",
                     "make it return 'int', 'long' or 'long long'");
    else
        resolve(n, &outside, here->function->exit_label);
}

static void visit_return(node *n, const context *here) {
    if (here->within && starts_with(n->first[1].word->text, "weft__failure_"))
        resolve_nursery_return(n, here);
    else
        resolve(n, here, here->function->exit_label);
}

static void visit_case(node *n, const context *here) {
    n->entity = here->switch_label;
    if (!n->entity)
        return;
    if (here->within != n->entity->within)
        report_crossing(n->first, true);
    else if (here->active && here->active != n->entity->active)
        report_entry(n->first, here->active);
}

static void visit_breakable(node *n, const context *here) {
    context inside = *here;
    inside.in_header = false;
    n->entity = inside.break_label = new_label(here, n, "break");
    if (n->kind == NODE_SWITCH)
        inside.switch_label = n->entity;
    else
        n->continue_label = inside.continue_label = new_label(here, n, "continue");
    const node *body = n->kind == NODE_DO ? operand(n, 0) : last_operand(n);
    FOR_EACH (part, n->parts) {
        context own = part == body ? inside : *here;
        if (part != body && n->kind != NODE_SWITCH)
            own.in_header |= n->splits || here->function->has_defer;
        visit(part, &own);
    }
}

static void visit(node *n, context *here) {
    if (!is_operand(n) || n->kind == NODE_ENTITY || n->first->unevaluated)
        return;
    switch (n->kind) {
    case NODE_DEFER:
        visit_defer(n, here);
        return;
    case NODE_LABEL:
        place_label(n->entity, here, n->first, n->first);
        return;
    case NODE_CASE:
        visit_case(n, here);
        return;
    case NODE_JUMP:
        visit_jump(n, here);
        return;
    case NODE_WHILE:
    case NODE_DO:
    case NODE_FOR:
    case NODE_SWITCH:
        visit_breakable(n, here);
        return;
    case NODE_RETURN:
        visit_return(n, here);
        break;
    default:
        break;
    }
    /* A defer reaches the later items of a block, and nothing else. */
    context inside = *here;
    FOR_EACH (part, n->parts) {
        visit(part, &inside);
        if (n->kind != NODE_BLOCK)
            inside = *here;
    }
}

void resolve_jumps(function *fn) {
    gotos pending = {0};
    context top = {.function = fn, .gotos = &pending};
    fn->exit_label = place_label(new_entity(fn, ENTITY_LABEL, NULL), &top, fn->first, fn->last + 1);
    fn->exit_label->role = "exit";
    visit(fn->body, &top);
    FOR_EACH (each, pending.all)
        resolve(each.jump, &each.origin, each.jump->entity);
}
