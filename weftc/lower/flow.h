/* The flow graph of a lowered function. A statement without an await is a single point in it. */
#ifndef WEFTC_FLOW_H
#define WEFTC_FLOW_H

#include "tree.h"

typedef LIST(size_t) point_numbers;

typedef struct point {
    point_numbers predecessors;
    /* The variable that it overwrites whole, after any use. */
    const entity *overwrites;
    node *await;
} point;

typedef struct flow_facts {
    /* Where it is declared, or where a label stands. Zero for nowhere. */
    size_t point;
    /* For a switch's label: the point that jumps to the cases. */
    size_t head;
    /* Where its lifetime can start: a label lets control come back to before the declaration. */
    size_t lives_from;
    frame_scope *scope;
    point_numbers uses;
} flow_facts;

typedef struct flow_graph {
    /* In source order. Point zero is reached from nowhere. */
    LIST(point) points;
    /* The parameters, and what is declared in the blocks that await. */
    entities declared;
} flow_graph;

/* Also makes the tree of scopes under `fn->frame`. */
flow_graph build_flow_graph(function *fn);

#endif
