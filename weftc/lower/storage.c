/*
 * A variable that is needed after an await stays a C variable if it can, so that the compiler keeps
 * it in a register and the frame is made only when the function first suspends.
 */
#include "lower/flow.h"
#include "lower/lower.h"
#include "message.h"
#include <stdlib.h>

enum {
    /* Copying more than this at each suspension would cost more than it saves. */
    LARGEST_SPILL = 64,
    LARGEST_SPILL_FOR_TIGHT_LOOP = 2048,
    /* These keep the generated code linear when many variables live across many awaits. */
    MOST_SPILLS = 16,
    MOST_SPILLS_FOR_LOOP = 64,
    LARGEST_SPILL_FOR_DEBUGGING = 4096,
    /* Half of the runtime's budget for the stack. */
    LARGE_ON_STACK = 16384,
};

typedef struct analysis {
    function *function;
    flow_graph graph;
    /* For each point, the first await at or after it. */
    size_t *next_await;
    /* For each point, the last variable found to be needed after it. */
    const entity **needed_after;
    point_numbers pending;
    nodes crossed;
} analysis;

static const node *await_in_lifetime(const analysis *a, const entity *e, size_t from) {
    size_t next = a->next_await[from];
    return next <= e->flow->scope->last ? a->graph.points.items[next].await : NULL;
}

/* Such an object cannot be declared again in a form that can be assigned to. */
static bool is_rigid(const type_facts *type) {
    return type->is_volatile || (type->is_const && type->shape == SHAPE_ARRAY);
}

/* An await that already saves this many variables cannot save `e` too. */
static size_t spill_limit(const entity *e) {
    long long largest = e->in_tight_loop ? LARGEST_SPILL_FOR_TIGHT_LOOP : LARGEST_SPILL;
    if (is_rigid(&e->type) || e->type.size > largest)
        return 0;
    return e->loop_depth > 0 ? MOST_SPILLS_FOR_LOOP : MOST_SPILLS;
}

/* Goes back from each use until the variable is overwritten, and lists the awaits on the way.
 * Returns false as soon as it meets one at which the variable cannot be saved. */
static bool find_crossed_awaits(analysis *a, const entity *e) {
    const flow_facts *facts = e->flow;
    size_t limit = spill_limit(e);
    a->crossed.count = a->pending.count = 0;
    FOR_EACH (use, facts->uses)
        PUSH(a->pending, use);
    while (a->pending.count > 0) {
        const point *needs = &a->graph.points.items[a->pending.items[--a->pending.count]];
        FOR_EACH (number, needs->predecessors) {
            const point *before = &a->graph.points.items[number];
            if (number < facts->scope->first || number > facts->scope->last ||
                a->needed_after[number] == e || before->overwrites == e)
                continue;
            a->needed_after[number] = e;
            PUSH(a->pending, number);
            if (!before->await)
                continue;
            PUSH(a->crossed, before->await);
            if (number < facts->point || before->await->spills.count >= limit)
                return false;
        }
    }
    return true;
}

static storage choose(analysis *a, const entity *e) {
    if (is_rigid(&e->type) && (e->redeclared || e->is_parameter))
        return STORAGE_PINNED;
    if (!await_in_lifetime(a, e, e->flow->lives_from))
        return STORAGE_STACK;
    if (e->addressed || !find_crossed_awaits(a, e))
        return STORAGE_PINNED;
    if (a->crossed.count == 0)
        return STORAGE_STACK;
    FOR_EACH (await, a->crossed)
        PUSH(await->spills, (entity *)e);
    return STORAGE_SPILLED;
}

static int by_loop_depth(const void *a, const void *b) {
    const entity *x = *(entity *const *)a;
    const entity *y = *(entity *const *)b;
    if (x->loop_depth != y->loop_depth)
        return x->loop_depth > y->loop_depth ? -1 : 1;
    return (x->number > y->number) - (x->number < y->number);
}

/* The variables of the innermost loops choose first, while the awaits still have room. */
static void choose_all(analysis *a) {
    entities variables = {0};
    FOR_EACH (e, a->graph.declared) {
        if (e->kind == ENTITY_VARIABLE && !e->type.variably_modified)
            PUSH(variables, e);
    }
    if (variables.count > 1)
        qsort(variables.items, variables.count, sizeof(entity *), by_loop_depth);
    FOR_EACH (e, variables)
        e->storage = choose(a, e);
}

/* Saving it must not turn a sound program into one that `place` refuses. */
static bool can_keep(const entity *e) {
    return e->name && e->kind == ENTITY_VARIABLE && e->storage != STORAGE_PINNED &&
           !e->type.variably_modified && !e->type.is_va_list && !e->has_asm_name &&
           !e->reads_itself && !is_rigid(&e->type) && e->type.size <= LARGEST_SPILL_FOR_DEBUGGING;
}

static bool saves(const node *await, const entity *e) {
    FOR_EACH (saved, await->spills) {
        if (saved == e)
            return true;
    }
    return false;
}

/* Every await in its scope saves it or none does, so that none saves what another has lost. */
static void keep_for_debugging(analysis *a, entity *e) {
    a->crossed.count = 0;
    for (size_t at = a->next_await[e->flow->point]; at <= e->flow->scope->last;
         at = a->next_await[at + 1]) {
        node *await = a->graph.points.items[at].await;
        if (saves(await, e))
            continue;
        if (await->spills.count >= MOST_SPILLS_FOR_LOOP)
            return;
        PUSH(a->crossed, await);
    }
    FOR_EACH (await, a->crossed) {
        PUSH(await->spills, e);
        e->storage = STORAGE_SPILLED;
    }
}

static void add_member(function *fn, frame_scope *scope, entity *e) {
    if (!e->name)
        e->member = format("weft__%s%u", e->role, e->number);
    else if (e->name->word->member_of == fn)
        e->member = format("%s__weft%u", e->name->word->text, e->number);
    else
        e->member = e->name->word->text;
    if (e->name)
        e->name->word->member_of = fn;
    e->hoisted = true;
    PUSH(scope->members, e);
}

static void refuse(const entity *e, const node *await, const char *what, const char *way_round) {
    report_error(e->name ? e->name : e->first,
                 format("'%s' %s, so it cannot live across the await on line %u",
                        e->name ? e->name->word->text : "this", what, await->first->line),
                 way_round);
}

static void place(analysis *a, entity *e) {
    const node *await = await_in_lifetime(a, e, e->flow->point);
    if (e->type.variably_modified) {
        if (await && !e->is_parameter)
            refuse(e, await, "has a variable length",
                   "put it in a block without an await, or use malloc with 'defer free(...)'");
        return;
    }
    if (e->kind != ENTITY_VARIABLE)
        return;
    bool is_moved = e->redeclared || e->storage != STORAGE_STACK;
    if (is_moved && e->has_asm_name)
        report_error(e->name, format("'%s' is tied to a register", e->name->word->text),
                     "put it in a block without an await");
    if (e->reads_itself &&
        (e->redeclared || e->storage == STORAGE_PINNED || (is_moved && e->type.is_const)))
        report_error(e->name,
                     format("the initialiser of '%s' reads it, and C does not say in what order",
                            e->name->word->text),
                     "assign the members that depend on others afterwards");
    if (e->storage == STORAGE_STACK && !e->is_parameter)
        return;
    if (await && e->type.is_va_list && !e->is_parameter)
        refuse(e, await, "is a va_list", "put it in a block without an await");
    a->function->has_pinned |= e->storage == STORAGE_PINNED;
    e->redeclared |= e->type.is_const || (e->storage == STORAGE_PINNED && !e->is_parameter);
    e->renamed |= e->shadowed && e->storage == STORAGE_SPILLED;
    add_member(a->function, e->flow->scope, e);
}

static bool has_large_buffer(const function *fn) {
    for (const token *t = fn->first; t <= fn->last; t++) {
        const entity *e = t->entity;
        if (e && e->kind == ENTITY_VARIABLE && e->storage == STORAGE_STACK &&
            e->type.size >= LARGE_ON_STACK)
            return true;
    }
    return false;
}

void assign_storage(function *fn, bool for_debugging) {
    analysis a = {.function = fn, .graph = build_flow_graph(fn)};
    size_t count = a.graph.points.count;
    a.needed_after = allocate(count * sizeof(entity *));
    a.next_await = allocate((count + 1) * sizeof(size_t));
    a.next_await[count] = count;
    for (size_t i = count; i-- > 0;)
        a.next_await[i] = a.graph.points.items[i].await ? i : a.next_await[i + 1];

    /* The routes and the result, which the lowering of defers has asked to save. */
    FOR_EACH (await, fn->awaits) {
        FOR_EACH (saved, await->spills) {
            if (!saved->member)
                add_member(fn, &fn->frame, saved);
        }
    }
    choose_all(&a);
    FOR_EACH (e, a.graph.declared) {
        if (for_debugging && can_keep(e))
            keep_for_debugging(&a, e);
        /* A debugger may change any variable. */
        e->is_saved_once =
            !for_debugging && e->name && e->storage == STORAGE_SPILLED && !e->is_modified;
        place(&a, e);
    }
    fn->has_large_buffer = has_large_buffer(fn);
}
