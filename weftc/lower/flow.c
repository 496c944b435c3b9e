#include "lower/flow.h"

typedef struct jump_edge {
    size_t from;
    const entity *label;
} jump_edge;

typedef struct builder {
    flow_graph graph;
    LIST(jump_edge) jumps;
    frame_scope *scope;
    size_t last_named_label;
    /* Whether the statement being scanned can be entered or left midway. */
    bool has_jumps;
    /* A name in it that is written and not read. */
    const token *assigned;
} builder;

static flow_facts *facts(entity *e) {
    if (!e->flow)
        e->flow = NEW(flow_facts);
    return e->flow;
}

static void add_edge(builder *b, size_t from, size_t to) {
    if (from != 0)
        PUSH(b->graph.points.items[to].predecessors, from);
}

static size_t add_point(builder *b, size_t previous) {
    PUSH(b->graph.points, (point){0});
    add_edge(b, previous, b->graph.points.count - 1);
    return b->graph.points.count - 1;
}

static void scan(builder *b, const node *n, size_t here) {
    entity *named = n->kind == NODE_ENTITY ? n->entity : NULL;
    if (n->kind == NODE_TOKEN && !n->first->unevaluated && n->first->entity &&
        n->first != n->first->entity->name && n->first != b->assigned)
        named = n->first->entity;
    if (named && named->kind == ENTITY_VARIABLE)
        PUSH(facts(named)->uses, here);

    if (n->kind == NODE_JUMP && n->entity)
        PUSH(b->jumps, ((jump_edge){here, n->entity}));
    if (n->kind == NODE_CASE && n->entity)
        add_edge(b, facts(n->entity)->head, here);
    if (n->kind == NODE_LABEL) {
        facts(n->entity)->point = here;
        b->last_named_label = n->entity->name ? here : b->last_named_label;
    }
    b->has_jumps |= n->kind == NODE_JUMP || n->kind == NODE_CASE || n->kind == NODE_LABEL;
    FOR_EACH (part, n->parts)
        scan(b, part, here);
}

static void declare(builder *b, entity *e, size_t here) {
    facts(e)->point = here;
    facts(e)->lives_from = b->last_named_label >= b->scope->first ? b->scope->first : here;
    facts(e)->scope = b->scope;
    PUSH(b->graph.declared, e);
}

/* A variable that `n` assigns to whenever it runs, or NULL. */
static const token *assigned_name(const node *n) {
    if (n->kind == NODE_ASSIGNMENT && operand(n, 0)->kind == NODE_NAME && is(n->first + 1, "="))
        return n->first;
    bool runs_first_operand = n->kind == NODE_EXPRESSION || n->kind == NODE_WRAPPER ||
                              n->kind == NODE_OPERATION || n->kind == NODE_LOGICAL;
    return runs_first_operand && operand(n, 0) ? assigned_name(operand(n, 0)) : NULL;
}

static size_t add_statement(builder *b, node *n, size_t previous) {
    size_t here = add_point(b, previous);
    b->assigned = assigned_name(n);
    const entity *overwritten = b->assigned ? b->assigned->entity : NULL;
    if (n->kind == NODE_DECLARE || n->kind == NODE_ASSIGN || n->kind == NODE_AWAIT)
        overwritten = n->entity;
    b->has_jumps = false;
    scan(b, n, here);
    if (n->kind == NODE_DECLARE)
        declare(b, n->entity, here);
    point *added = &b->graph.points.items[here];
    added->overwrites = b->has_jumps && n->kind != NODE_DECLARE ? NULL : overwritten;
    added->await = n->kind == NODE_AWAIT ? n : NULL;
    return n->kind == NODE_JUMP ? 0 : here;
}

/* Returns the point from which control goes on after `n`. */
static size_t walk(builder *b, node *n, size_t previous);

static size_t walk_block(builder *b, node *block, size_t previous) {
    frame_scope *outer = b->scope;
    b->scope = block->scope = NEW(frame_scope);
    PUSH(outer->inner, b->scope);
    b->scope->first = b->graph.points.count;
    FOR_EACH (item, block->parts) {
        if (is_operand(item))
            previous = walk(b, item, previous);
    }
    b->scope->last = b->graph.points.count - 1;
    b->scope = outer;
    return previous;
}

static size_t join(builder *b, size_t one, size_t other) {
    size_t here = add_point(b, one);
    add_edge(b, other, here);
    return here;
}

static size_t walk(builder *b, node *n, size_t previous) {
    size_t head;
    switch (n->splits ? n->kind : NODE_UNKNOWN) {
    case NODE_BLOCK:
        return walk_block(b, n, previous);
    case NODE_IF: {
        head = add_statement(b, operand(n, 0), previous);
        size_t after_then = walk(b, operand(n, 1), head);
        return join(b, after_then, operand(n, 2) ? walk(b, operand(n, 2), head) : head);
    }
    case NODE_SWITCH:
        head = facts(n->entity)->head = add_statement(b, operand(n, 0), previous);
        return n->entity->flow->point = join(b, walk(b, operand(n, 1), 0), head);
    case NODE_LOOP:
        head = add_point(b, previous);
        add_edge(b, walk(b, operand(n, 0), head), head);
        return facts(n->entity)->point = add_point(b, 0);
    default:
        return add_statement(b, n, previous);
    }
}

flow_graph build_flow_graph(function *fn) {
    builder b = {.scope = &fn->frame};
    add_point(&b, 0);
    size_t entry = fn->frame.first = add_point(&b, 0);
    FOR_EACH (parameter, fn->parameters) {
        if (parameter->name)
            declare(&b, parameter, entry);
    }
    walk(&b, fn->body, entry);
    fn->frame.last = b.graph.points.count - 1;
    /* A label without a point is the exit, or belongs to a loop inside the jump's own point. */
    FOR_EACH (jump, b.jumps) {
        if (jump.label->flow && jump.label->flow->point)
            add_edge(&b, jump.from, jump.label->flow->point);
    }
    return b.graph;
}
