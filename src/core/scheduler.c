/* The order in which ready tasks run, and the trampoline that resumes their frames. */
#include "core/scheduler.h"

#include "core/frame.h"
#include "core/scope.h"
#include "core/task.h"
#include "core/wait.h"

enum {
    /* Operations that a task may finish in a row. */
    TASK_BUDGET = 128,
    /* Operations and task switches between two looks at timers and I/O. */
    TURN_BUDGET = 512,
    /* A seeded loop picks among this many of the first ready tasks, which bounds the cost. */
    SHUFFLE_WINDOW = 64,
};

/* Brings a random one of the ready tasks to the front. */
static __attribute__((noinline)) void shuffle(weft_loop *loop) {
    weft__task *before_chosen = NULL;
    weft__task *before = loop->first_ready;
    for (uint32_t seen = 2; before->next_ready && seen <= SHUFFLE_WINDOW; seen++) {
        if (weft__loop_random(loop, seen) == 0)
            before_chosen = before;
        before = before->next_ready;
    }
    if (!before_chosen)
        return;
    weft__task *chosen = before_chosen->next_ready;
    before_chosen->next_ready = chosen->next_ready;
    if (loop->last_ready == chosen)
        loop->last_ready = before_chosen;
    chosen->next_ready = loop->first_ready;
    loop->first_ready = chosen;
}

/* Any operation may be the one that spends the budget, so a seeded loop tries that out too. */
static int random_budget(weft_loop *loop) {
    uint32_t choice = weft__loop_random(loop, 8);
    return choice < 4 ? (int)choice + 1 : TASK_BUDGET;
}

static void fail(weft__group *group, long result) {
    if (group->result != 0)
        return;
    group->result = weft__nearest_int(result);
    if (group->failfast)
        weft__scope_cancel(&group->scope);
}

static inline __attribute__((always_inline)) void end_task(weft_loop *loop, weft__task *task,
                                                           const weft__function *function) {
    if (task->scope->holds_off != weft__is_group)
        weft__port_fatal(function->name, "ended its task with a scope or group still open", "");
    if (task->mutexes_held > 0)
        weft__port_fatal(function->name, "ended its task with a mutex still locked", "");
    weft__group *group = WEFT__CONTAINER(task->scope, weft__group, scope);
    weft__list_remove(&task->member);
    WEFT__DELETE(weft__task, task);
    loop->task_count--;
    long result = weft__result_of(function);
    if (WEFT__RARELY(result < 0))
        fail(group, result);
    if (WEFT__RARELY(--group->running == 0))
        weft__wake_all(&group->joiners, 0);
}

/* A frame goes before its parent runs, which keeps the pool's memory warm and shows a checker any
 * use of it. One that holds a large result takes the place of the last such, in `*kept`. */
static inline void retire(weft__frame *frame, const weft__function *function, weft__frame **kept) {
    if (WEFT__RARELY(function->result_size > sizeof weft__this_thread.result)) {
        weft__frame *earlier = *kept;
        *kept = frame;
        if (earlier)
            weft__frame_free(earlier);
    } else {
        weft__free(frame, function->frame_size);
    }
}

typedef enum outcome {
    WAITS,
    IS_READY,
    HAS_ENDED
} outcome;

/* Runs `task` until it suspends or ends. The gate is closed before and after. */
static inline __attribute__((always_inline)) outcome run_task(weft_loop *loop, weft__task *task,
                                                              weft__frame **kept, bool by_hand) {
    static const weft__wait_kind yielding = {.name = "weft_yield", .cancel = weft__wake_cancelled};
    weft__frame *frame = task->frame;
    weft__this_thread.task = &task->frame;
    weft__this_thread.result.narrow = task->result;
    for (;;) {
        frame->site->function->resume(frame);
        if (!weft__this_thread.link) {
            weft__this_thread.gate = UINTPTR_MAX;
            weft__frame *parent = frame->parent;
            const weft__function *function = frame->site->function;
            retire(frame, function, kept);
            if (!parent) {
                end_task(loop, task, function);
                return HAS_ENDED;
            }
            weft__current.ended = function;
            /* A debugger finds the callers of a running task from here. */
            task->frame = frame = parent;
            continue;
        }
        weft__this_thread.link = NULL;
        if (task->waiter.kind)
            return WAITS;
        if (!WEFT__RARELY(weft__this_thread.pause != WEFT__NO_PAUSE))
            break;
        weft__pause pause = weft__this_thread.pause;
        weft__this_thread.pause = WEFT__NO_PAUSE;
        if (pause == WEFT__GIVE_WAY)
            return IS_READY;
        /* A bounce keeps the budget, or a task that recurses would never give way. */
        frame = task->frame;
    }
    task->result = 0;
    if (WEFT__RARELY(task->scope->cancelled)) {
        task->result = -ECANCELED;
    } else if (by_hand) {
        task->waiter.kind = &yielding;
        weft__list_append(&loop->yielded, &task->waiter.node);
        return WAITS;
    }
    return IS_READY;
}

static inline __attribute__((always_inline)) void run_turn(weft_loop *loop, bool is_unusual) {
    const bool shuffles = is_unusual && loop->shuffles;
    const bool by_hand = (is_unusual || !WEFT__HOSTED) && loop->by_hand;
    weft__this_thread.open_gate = (uintptr_t)__builtin_dwarf_cfa() - weft__port_stack_budget();
    weft__frame *kept = NULL;
    /* The first task to give way. Timers and I/O get a look in before it goes on. */
    const weft__task *gave_way = NULL;
    for (int left = TURN_BUDGET; left > 0;) {
        int budget = TASK_BUDGET;
        if (shuffles && loop->first_ready) {
            shuffle(loop);
            budget = random_budget(loop);
        }
        /* While `gave_way` is set, the queue is not empty. */
        weft__task *task = loop->first_ready;
        if (task == gave_way)
            break;
        loop->first_ready = task->next_ready;
        weft__this_thread.budget = budget;
        weft__observer *observer = is_unusual ? loop->observer : NULL;
        if (observer)
            observer->before(observer, task);
        outcome outcome = run_task(loop, task, &kept, by_hand);
        if (outcome == IS_READY) {
            weft__make_ready(loop, task);
            gave_way = gave_way ? gave_way : task;
        }
        left -= 1 + budget - weft__this_thread.budget;
        if (observer)
            observer->after(observer, outcome == HAS_ENDED ? NULL : task);
    }
    if (kept)
        weft__frame_free(kept);
    weft__this_thread.task = NULL;
    weft__this_thread.open_gate = UINTPTR_MAX;
}

static __attribute__((noinline)) void run_unusual_turn(weft_loop *loop) {
    if (loop->observer)
        loop->observer->turn_begins(loop->observer);
    run_turn(loop, true);
    if (loop->observer)
        loop->observer->turn_ends(loop->observer);
}

void weft__run_tasks(weft_loop *loop) {
    /* Firmware has no seeds and no observers, and room for only one copy of the turn. */
    if (WEFT__HOSTED && (loop->shuffles || loop->by_hand || loop->observer))
        run_unusual_turn(loop);
    else
        run_turn(loop, false);
}

void weft__end_turn(void) {
    weft__this_thread.budget = -TURN_BUDGET;
}
