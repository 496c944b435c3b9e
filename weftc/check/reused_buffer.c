/*
 * A task reads what it was lent when it runs, and by then the loop that spawned it may have put the
 * next task's data there. Tasks also share objects on purpose, so only a few kinds of store count.
 */
#include "check/check.h"

#include "check/queries.h"
#include "message.h"

/* These fill what their first argument points to. */
#define FILLING_FIRST                                                                              \
    "memcpy memmove memset strcpy strncpy stpcpy strlcpy sprintf snprintf vsprintf vsnprintf "     \
    "strftime fgets fread"

/* These fill what their second argument points to. */
#define FILLING_SECOND                                                                             \
    "read pread recv recvfrom weft_read weft_read_line weft_read_until weft_read_exact "           \
    "weft_read_fds weft_file_read_at weft_udp_recv weft_accept weft_folder_next weft__chan_recv "  \
    "weft__chan_try_recv weft__shared_chan_recv weft__shared_chan_try_recv weft__generator_next "  \
    "weft__subscriber_recv weft__subscriber_try_recv weft__watch_get"

/* By one of these after the spawn, the loop may learn that the task is done with its loan. */
#define HANDSHAKES                                                                                 \
    "weft_event_wait weft_wait weft_waker_wait weft_condition_wait weft_semaphore_acquire "        \
    "weft__chan_recv"

typedef struct loan {
    const node *loop;
    const node *spawn;
    /* The call that the task makes, and the argument that lends. */
    const node *call;
    node *argument;
    const char *path;
} loan;

static bool is_named(node *n, const token *name) {
    n = unwrap(n);
    return n->kind == NODE_NAME && n->first->word == name->word && n->first->entity == name->entity;
}

static bool assigns(const node *n, const token *name) {
    if ((n->kind == NODE_ASSIGNMENT || n->kind == NODE_ADDRESS) && is_named(operand(n, 0), name))
        return true;
    FOR_EACH (part, n->parts) {
        if (assigns(part, name))
            return true;
    }
    return false;
}

static bool is_new_each_turn(const node *loop, const token *name) {
    const entity *e = name->entity;
    return e && e->kind == ENTITY_VARIABLE && holds(loop_body(loop), e->name);
}

static bool varies(const node *loop, const token *name) {
    return is_new_each_turn(loop, name) || assigns(loop, name);
}

static const char *pointee_path(const node *loop, node *pointer);

/* Spells `place` so that each of its parts starts with the same text. NULL unless it is the same
 * object in every turn of the loop. */
static const char *path_of(const node *loop, node *place) {
    place = unwrap(place);
    if (place->kind == NODE_NAME) {
        const entity *e = place->first->entity;
        return is_new_each_turn(loop, place->first)
                   ? NULL
                   : format("%u:%s ", e ? e->number : 0, place->first->word->text);
    }
    const char *whole = NULL;
    if (place->kind == NODE_MEMBER)
        whole = path_of(loop, operand(place, 0));
    else if (place->kind == NODE_DEREFERENCE)
        whole = pointee_path(loop, operand(place, 0));
    bool names_member = whole && is_any(place->last - 1, ". ->") && !is(place->first, "*");
    return names_member ? format("%s.%s ", whole, place->last->word->text) : whole;
}

static node *without_casts(node *value) {
    while (!value->decays && (value->kind == NODE_WRAPPER || value->kind == NODE_CAST))
        value = last_operand(value);
    return value;
}

static const char *pointee_path(const node *loop, node *pointer) {
    pointer = without_casts(pointer);
    if (pointer->decays)
        return path_of(loop, pointer);
    if (pointer->kind == NODE_ADDRESS)
        return path_of(loop, operand(pointer, 0));
    bool is_fixed = pointer->kind == NODE_NAME && pointer->type.shape == SHAPE_POINTER &&
                    pointer->first->entity && !varies(loop, pointer->first);
    return is_fixed ? format("%s* ", path_of(loop, pointer)) : NULL;
}

/* Whether another argument tells the tasks apart, so that the loan may be state that they share. */
static bool has_own_argument(const loan *l) {
    for (const token *t = l->call->first; t <= l->call->last; t++) {
        if (t->entity && !holds(l->argument, t) && varies(l->loop, t))
            return true;
    }
    return false;
}

static bool overwrites(const loan *l, const char *path) {
    if (!path)
        return false;
    return starts_with(l->path, path) || (starts_with(path, l->path) && !has_own_argument(l));
}

static bool is_address(node *value) {
    value = without_casts(value);
    return value->decays || value->kind == NODE_ADDRESS;
}

/* The argument that `call` fills, or NULL. The user's own readers are told by their names. */
static node *filled_by(const node *call) {
    const char *name = callee_name(call);
    if (one_of(name, FILLING_FIRST))
        return operand(call, 1);
    node *second = operand(call, 2);
    bool sounds_like_read = starts_with(name, "read_") || starts_with(name, "recv_") ||
                            starts_with(name, "receive_") || strstr(name, "_read") ||
                            strstr(name, "_recv") || strstr(name, "_receive");
    bool fills = one_of(name, FILLING_SECOND) ||
                 (second && is_address(second) && sounds_like_read && !strstr(name, "_ready"));
    return fills ? second : NULL;
}

static bool is_overwrite(const loan *l, const node *n) {
    if (n->kind == NODE_CALL)
        return filled_by(n) && overwrites(l, pointee_path(l->loop, filled_by(n)));
    if (n->kind != NODE_ASSIGNMENT)
        return false;
    /* Outside the loop's own step, `++` and `+=` keep a count for all the tasks. */
    node *target = operand(n, 0);
    bool is_step = l->loop->kind == NODE_FOR && holds(operand(l->loop, 2), n->first);
    if (!is_step && !is(target->last + 1, "="))
        return false;
    /* What a pointer leads to is most often a context that the tasks share. */
    const char *path = path_of(l->loop, target);
    return path && !strchr(path, '*') && overwrites(l, path);
}

static const node *find_overwrite(const loan *l, const node *n) {
    bool runs_once = l->loop->kind == NODE_FOR && n == operand(l->loop, 0);
    if (!runs(n) || runs_once || n->kind == NODE_CAPTURE)
        return NULL;
    if (is_overwrite(l, n))
        return n;
    FOR_EACH (part, n->parts) {
        const node *found = find_overwrite(l, part);
        if (found)
            return found;
    }
    return NULL;
}

/* Whether a jump always takes control from `spawn` out of `n`. */
static bool jumps_out(const node *n, const node *spawn, bool break_counts) {
    break_counts &= !is_loop(n) && n->kind != NODE_SWITCH;
    bool is_after = false;
    FOR_EACH (part, n->parts) {
        bool is_exit = part->kind == NODE_RETURN ||
                       (part->kind == NODE_JUMP &&
                        (part->entity || (break_counts && is(part->last - 1, "break"))));
        if (is_after && is_exit && n->kind == NODE_BLOCK)
            return true;
        if (!is_operand(part) || !holds(part, spawn->first))
            continue;
        if (jumps_out(part, spawn, break_counts))
            return true;
        is_after = true;
    }
    return false;
}

static bool goes_on_while_task_runs(const node *loop, const node *spawn) {
    return !find_token(loop->first, loop->last, WAITING_CALLS) &&
           !find_token(spawn->last, loop->last, HANDSHAKES) &&
           !jumps_out(loop_body(loop), spawn, true);
}

static void report(const loan *l, const node *overwrite) {
    const token *name = without_casts(l->argument)->first;
    while (name->kind != TOKEN_NAME)
        name++;
    report_warning(name,
                   format("the task is lent '%s', which the loop overwrites on line %u",
                          name->word->text, overwrite->first->line),
                   "the task reads it later: pass it by value, give each task a copy of its own, "
                   "or join the group in the loop");
}

/* `loops` are those round the spawn, outermost first. */
static void check_arguments(nodes loops, const node *spawn, const node *capture) {
    const node *call = unwrap(captured_call(capture));
    nodes all = operands(call);
    for (size_t i = 1; i < all.count; i++) {
        if (capture_in(all.items[i]))
            check_arguments(loops, spawn, capture_in(all.items[i]));
        for (size_t depth = loops.count; depth-- > 0;) {
            const node *loop = loops.items[depth];
            const loan l = {loop, spawn, call, all.items[i], pointee_path(loop, all.items[i])};
            const node *overwrite = l.path ? find_overwrite(&l, loop) : NULL;
            if (overwrite && goes_on_while_task_runs(loop, spawn)) {
                report(&l, overwrite);
                break;
            }
        }
    }
}

static void visit(node *n, nodes *loops) {
    if (!runs(n))
        return;
    if (loops->count > 0 && n->kind == NODE_CALL &&
        one_of(callee_name(n), SPAWNING_CALLS " weft__loop_spawn") && capture_in(last_operand(n)))
        check_arguments(*loops, n, capture_in(last_operand(n)));
    if (is_loop(n))
        PUSH(*loops, n);
    FOR_EACH (part, n->parts)
        visit(part, loops);
    loops->count -= is_loop(n);
}

void check_reused_buffers(const function *fn) {
    visit(fn->body, &(nodes){0});
}
