/* Finds which variables the loops use. A loop is a range of tokens, so `goto` can make one too. */
#include "lower/lower.h"

/* One for each token of the function, and one more. */
typedef struct position {
    unsigned awaits_before;
    /* How many more loops start here than have just ended: all, and those without an await. */
    int loops;
    int tight_loops;
} position;

typedef struct survey {
    const token *start;
    position *positions;
} survey;

static void add_loop(const survey *s, const token *first, const token *last) {
    position *start = &s->positions[first - s->start];
    position *end = &s->positions[last + 1 - s->start];
    int is_tight = start->awaits_before == end->awaits_before;
    start->loops++;
    end->loops--;
    start->tight_loops += is_tight;
    end->tight_loops -= is_tight;
}

static bool runs_once(const node *loop) {
    const node *condition = last_operand(loop);
    return loop->kind == NODE_DO && condition->first == condition->last &&
           is(condition->first, "0");
}

static void find_loops(const survey *s, const node *n) {
    bool is_loop = n->kind == NODE_FOR || n->kind == NODE_WHILE || n->kind == NODE_DO;
    if (is_loop && !runs_once(n))
        add_loop(s, n->first, n->last);
    const token *label = n->kind == NODE_JUMP && n->entity ? n->entity->first : NULL;
    if (label && is(n->first, "goto") && label < n->first)
        add_loop(s, label, n->last);
    FOR_EACH (part, n->parts)
        find_loops(s, part);
}

void survey_loops(function *fn) {
    size_t count = (size_t)(fn->last - fn->first) + 1;
    survey s = {fn->first, allocate((count + 1) * sizeof(position))};
    for (size_t i = 0; i < count; i++) {
        const token *t = s.start + i;
        s.positions[i + 1].awaits_before = s.positions[i].awaits_before;
        s.positions[i + 1].awaits_before += t->is_marker && !t->unevaluated && is(t, AWAIT_MARKER);
    }
    find_loops(&s, fn->body);

    int depth = 0;
    int tight_depth = 0;
    for (size_t i = 0; i < count; i++) {
        depth += s.positions[i].loops;
        tight_depth += s.positions[i].tight_loops;
        entity *e = s.start[i].entity;
        if (!e || s.start[i].unevaluated || e->name == s.start + i)
            continue;
        e->loop_depth = depth > e->loop_depth ? depth : e->loop_depth;
        e->in_tight_loop |= tight_depth > 0;
    }
}
