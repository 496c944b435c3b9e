/*
 * A defer's code stands once, under a label at the end of its block. A jump that leaves the block
 * notes in a route variable where it is going and goes to that label; after the code, the route
 * picks the jump or the next defer. Route zero is the end of the block. Defers inside a defer's
 * body have a route variable of their own.
 */
#include "lower/lowering.h"

static entity *route_variable(function *fn, const deferral *d) {
    while (fn->route_variables.count <= d->level)
        PUSH(fn->route_variables,
             new_temporary(fn, "route", NULL, (type_facts){SHAPE_INTEGER, .name = "int"}));
    return fn->route_variables.items[d->level];
}

static node *route_to(const node *jump) {
    return build(NODE_CONSTANT, jump->first, "%s", format("%u", jump->entity->number));
}

static void add_exit(deferral *last, node *jump) {
    FOR_EACH (known, last->exits) {
        if (known->entity == jump->entity)
            return;
    }
    PUSH(last->exits, jump);
}

node *route_jump(lowering *l, node *jump, deferral *from) {
    const entity *target = jump->entity;
    if (!from || from == target->active)
        return jump;
    for (deferral *d = from;; d = d->outer) {
        d->is_jumped_to = true;
        d->is_returned_through |= target == l->function->exit_label;
        if (d->outer == target->active) {
            add_exit(d, jump);
            break;
        }
        d->passes_on = true;
    }
    nodes items = {0};
    PUSH(items, new_assign(jump->first, route_variable(l->function, from), route_to(jump)));
    PUSH(items, new_goto(jump->first, from->label));
    return new_open_block(jump->first, items);
}

/* The copy stands on the defer's line, so that a debugger does not hop back to the jump. */
static node *moved_jump(const function *fn, token *at, const node *jump) {
    /* gcc looks for a freed result only where no other value can reach the `return`. */
    if (fn->is_for_analysis && fn->result_variable && jump->entity == fn->exit_label)
        return build(NODE_GENERATED, at, "return %e;", fn->result_variable);
    if (jump->parts.items[0]->kind != NODE_TOKEN)
        return new_goto(at, jump->entity);
    node *moved = is(jump->first, "goto") ? new_goto(at, jump->entity)
                                          : build(NODE_JUMP, at, "%s;", jump->first->word->text);
    moved->entity = jump->entity;
    return moved;
}

void lower_defer(lowering *l, const node *defer, nodes *items) {
    deferral *d = defer->deferral;
    token *at = defer->first;
    entity *route = d->is_jumped_to ? route_variable(l->function, d) : NULL;
    if (route) {
        PUSH(*items, new_assign(at, route, build(NODE_CONSTANT, at, "0")));
        PUSH(*items, new_label(at, d->label));
    }

    bool is_shielded = defer->splits && find_await(defer->first, defer->last);
    if (is_shielded)
        PUSH(*items, build(NODE_GENERATED, at, "weft__cleanup_begin();"));
    deferral *outer = l->within;
    l->within = d;
    PUSH(*items, lower_statement(l, operand(defer, 0)));
    l->within = outer;
    if (is_shielded)
        PUSH(*items, build(NODE_GENERATED, at, "weft__cleanup_end();"));

    FOR_EACH (jump, d->exits)
        PUSH(*items, build(NODE_GENERATED, at, "if (%e == %n) %n", route, route_to(jump),
                           moved_jump(l->function, at, jump)));
    if (d->passes_on)
        PUSH(*items, build(NODE_GENERATED, at, "if (%e) %n", route, new_goto(at, d->outer->label)));
}

void save_routes(lowering *l, node *await) {
    for (const deferral *d = l->within; d; d = d->within) {
        if (d->is_jumped_to)
            PUSH(await->spills, route_variable(l->function, d));
        if (d->is_returned_through && l->function->result_variable)
            PUSH(await->spills, l->function->result_variable);
    }
}
