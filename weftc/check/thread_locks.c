/*
 * A lock of the thread that is held across an await deadlocks when another task of that thread
 * takes it. This follows the order of evaluation, knowing which locks are held on every path.
 */
#include "check/check.h"

#include "check/queries.h"
#include "message.h"

#define LOCKING_CALLS                                                                              \
    "pthread_mutex_lock pthread_rwlock_rdlock pthread_rwlock_wrlock pthread_spin_lock mtx_lock"

#define TRYING_CALLS                                                                               \
    "pthread_mutex_trylock pthread_mutex_timedlock pthread_mutex_clocklock "                       \
    "pthread_rwlock_tryrdlock pthread_rwlock_timedrdlock pthread_rwlock_clockrdlock "              \
    "pthread_rwlock_trywrlock pthread_rwlock_timedwrlock pthread_rwlock_clockwrlock "              \
    "pthread_spin_trylock mtx_trylock mtx_timedlock"

/* A bit for each of the function's locks. Paths meet with `&`, so a place that none reaches has
 * every bit, and one that stands for no lock among them. */
typedef uint64_t lock_set;
#define UNREACHED UINT64_MAX
#define MOST_LOCKS 63

typedef struct lock {
    const char *spelling;
    /* The call that last took it, until that has been reported. */
    const node *taken_by;
} lock;

/* What is held where a return, and the jumps of the innermost loop and switch, arrive. */
typedef struct arrivals {
    lock_set after_break;
    lock_set after_continue;
    lock_set after_return;
    lock_set at_case;
} arrivals;

typedef struct tracker {
    struct {
        lock items[MOST_LOCKS];
        size_t count;
    } locks;
    arrivals jumps;
} tracker;

typedef struct branches {
    lock_set if_true;
    lock_set if_false;
} branches;

static lock_set follow(tracker *t, node *n, lock_set held);

/* The lock that `pointer` leads to, as the user wrote it. */
static const char *spelling_of(node *pointer) {
    const node *place = unwrap(pointer);
    if (place->kind == NODE_ADDRESS)
        place = unwrap(operand(place, 0));
    text spelling = {0};
    append(&spelling, "");
    for (const token *t = place->first; t <= place->last; t++)
        append(&spelling, user_spelling(t));
    return spelling.items;
}

/* The bit of the lock that `pointer` leads to, or zero if nothing has taken that. */
static lock_set bit_of(const tracker *t, node *pointer) {
    const char *spelling = spelling_of(pointer);
    FOR_EACH (known, t->locks) {
        if (equal(known.spelling, spelling))
            return (lock_set)1 << known_at;
    }
    return 0;
}

static lock_set take(tracker *t, const node *call) {
    node *pointer = operand(call, 1);
    if (!bit_of(t, pointer) && t->locks.count < MOST_LOCKS)
        t->locks.items[t->locks.count++].spelling = spelling_of(pointer);
    lock_set bit = bit_of(t, pointer);
    if (bit)
        t->locks.items[__builtin_ctzll(bit)].taken_by = call;
    return bit;
}

static void report_held(tracker *t, const token *await, lock_set held) {
    FOR_EACH (known, t->locks) {
        if (!known.taken_by || !(held >> known_at & 1))
            continue;
        report_warning(await,
                       format("'%s', which '%s' took on line %u, is held across this await",
                              known.spelling, callee_name(known.taken_by),
                              known.taken_by->first->line),
                       "a task that takes it meanwhile blocks the thread for good: unlock it "
                       "first, or use a weft_mutex");
        t->locks.items[known_at].taken_by = NULL;
    }
}

static bool calls_any(const node *n, const char *names) {
    return n->kind == NODE_CALL && operand(n, 1) && one_of(callee_name(n), names);
}

static lock_set after_call(tracker *t, const node *call, lock_set held) {
    if (held == UNREACHED || never_returns(call))
        return UNREACHED;
    if (calls_any(call, LOCKING_CALLS))
        return held | take(t, call);
    const char *name = callee_name(call);
    if (!held || calls_any(call, TRYING_CALLS) || starts_with(name, "pthread_cond_") ||
        starts_with(name, "cnd_"))
        return held;
    /* Whatever is given a lock may release it. */
    lock_set given = 0;
    FOR_EACH (argument, call->parts)
        given |= is_operand(argument) ? bit_of(t, argument) : 0;
    if (!given && strcasestr(name, "unlock") && !starts_with(name, "weft_"))
        return 0;
    if (call->await)
        report_held(t, call->await, held & ~given);
    return held & ~given;
}

static branches swapped(branches b) {
    return (branches){b.if_false, b.if_true};
}

/* Every locking call gives zero for success. */
static bool means_success(node *value) {
    return is_zero(value) || is(unwrap(value)->first, "thrd_success");
}

static branches follow_test(tracker *t, node *condition, lock_set held) {
    node *n = unwrap(condition);
    node *left = operand(n, 0);
    node *right = operand(n, 1);
    if (n->kind == NODE_LOGICAL) {
        branches first = follow_test(t, left, held);
        bool is_and = is(left->last + 1, "&&");
        branches second = follow_test(t, right, is_and ? first.if_true : first.if_false);
        return is_and ? (branches){second.if_true, first.if_false & second.if_false}
                      : (branches){first.if_true & second.if_true, second.if_false};
    }
    if (n->kind == NODE_OPERATION && is(n->first, "!") && !right)
        return swapped(follow_test(t, left, held));
    if (n->kind == NODE_OPERATION && right && is_any(left->last + 1, "== !=") &&
        means_success(right)) {
        branches nonzero = follow_test(t, left, held);
        return is(left->last + 1, "==") ? swapped(nonzero) : nonzero;
    }
    if (n->kind == NODE_ASSIGNMENT && right && is(left->last + 1, "="))
        return follow_test(t, right, follow(t, left, held));
    if (calls_any(n, LOCKING_CALLS " " TRYING_CALLS))
        return (branches){held, held | take(t, n)};
    held = follow(t, n, held);
    return (branches){held, held};
}

static lock_set follow_choice(tracker *t, const node *n, lock_set held) {
    branches test = follow_test(t, operand(n, 0), held);
    if (n->kind == NODE_CONDITIONAL && !operand(n, 2))
        return test.if_true & follow(t, operand(n, 1), test.if_false);
    held = follow(t, operand(n, 1), test.if_true);
    return held & (operand(n, 2) ? follow(t, operand(n, 2), test.if_false) : test.if_false);
}

static lock_set follow_loop(tracker *t, const node *loop, lock_set held) {
    arrivals outer = t->jumps;
    t->jumps.after_break = t->jumps.after_continue = UNREACHED;
    if (loop->kind == NODE_FOR)
        held = follow(t, operand(loop, 0), held);
    branches test = {held, held};
    if (loop->kind != NODE_DO)
        test = follow_test(t, loop_condition(loop), held);
    held = follow(t, loop_body(loop), test.if_true);
    held &= t->jumps.after_continue;
    if (loop->kind == NODE_FOR)
        held = follow(t, operand(loop, 2), held);
    /* The test that ends the loop may be the first, or one after the body. */
    lock_set after_turn = follow_test(t, loop_condition(loop), held).if_false;
    held = loop->kind == NODE_DO ? after_turn : after_turn & test.if_false;
    held = (is_endless_loop(loop) ? UNREACHED : held) & t->jumps.after_break;
    t->jumps.after_break = outer.after_break;
    t->jumps.after_continue = outer.after_continue;
    return held;
}

static lock_set follow_switch(tracker *t, const node *n, lock_set held) {
    held = follow(t, operand(n, 0), held);
    arrivals outer = t->jumps;
    t->jumps.after_break = UNREACHED;
    t->jumps.at_case = held;
    held &= follow(t, operand(n, 1), UNREACHED);
    held &= t->jumps.after_break;
    t->jumps.after_break = outer.after_break;
    t->jumps.at_case = outer.at_case;
    return held;
}

static bool has_cleanup(const node *item) {
    FOR_EACH (part, item->parts) {
        if (part->kind == NODE_DECLARATOR && part->entity->cleanup)
            return true;
    }
    return false;
}

/* What a cleanup function releases is not known. */
static void run_on_exit(tracker *t, const node *item, lock_set *held) {
    if (*held != UNREACHED)
        *held = item->kind == NODE_DEFER ? follow(t, operand(item, 0), *held) : 0;
}

/* Follows a block from its part `from` to its end. */
static lock_set follow_block(tracker *t, const node *block, size_t from, lock_set held) {
    for (size_t i = from; i < block->parts.count; i++) {
        node *item = block->parts.items[i];
        if (item->kind != NODE_DEFER)
            held = follow(t, item, held);
        if (item->kind != NODE_DEFER && !has_cleanup(item))
            continue;
        arrivals before = t->jumps;
        t->jumps = (arrivals){UNREACHED, UNREACHED, UNREACHED, before.at_case};
        held = follow_block(t, block, i + 1, held);
        arrivals later = t->jumps;
        run_on_exit(t, item, &held);
        run_on_exit(t, item, &later.after_break);
        run_on_exit(t, item, &later.after_continue);
        run_on_exit(t, item, &later.after_return);
        t->jumps = (arrivals){before.after_break & later.after_break,
                              before.after_continue & later.after_continue,
                              before.after_return & later.after_return, before.at_case};
        break;
    }
    return held;
}

/* Returns what is held after `n`, given what is held before. */
static lock_set follow(tracker *t, node *n, lock_set held) {
    if (!runs(n))
        return held;
    switch (n->kind) {
    case NODE_BLOCK:
        return follow_block(t, n, 0, held);
    case NODE_IF:
    case NODE_CONDITIONAL:
        return follow_choice(t, n, held);
    case NODE_LOGICAL: {
        branches test = follow_test(t, n, held);
        return test.if_true & test.if_false;
    }
    case NODE_FOR:
    case NODE_WHILE:
    case NODE_DO:
        return follow_loop(t, n, held);
    case NODE_SWITCH:
        return follow_switch(t, n, held);
    case NODE_CASE:
        return held & t->jumps.at_case;
    case NODE_LABEL:
        return 0;
    case NODE_JUMP:
        if (is(n->last - 1, "break"))
            t->jumps.after_break &= held;
        if (is(n->last - 1, "continue"))
            t->jumps.after_continue &= held;
        return UNREACHED;
    default:
        break;
    }
    FOR_EACH (part, n->parts)
        held = follow(t, part, held);
    if (n->kind == NODE_CALL)
        return after_call(t, n, held);
    if (n->kind != NODE_RETURN)
        return held;
    t->jumps.after_return &= held;
    return UNREACHED;
}

void check_thread_locks(const function *fn) {
    if (fn->is_async && find_token(fn->first, fn->last, LOCKING_CALLS " " TRYING_CALLS))
        follow(&(tracker){0}, fn->body, 0);
}
