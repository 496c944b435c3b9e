/* The order in which ready tasks run, and the trampoline that resumes their frames. */
#include "core/scheduler.h"

#include "core/attachment.h"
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
    /* How long a task may run in a row, and how long a turn goes on starting tasks, on the rough
     * clock. A timer waits for at most both and one operation. */
    SLICE = 500 * 1000,
};

static void take_out(weft_loop *loop, weft__task *task) {
    weft__task *previous = task == loop->first_ready ? NULL : task->previous_ready;
    *(previous ? &previous->next_ready : &loop->first_ready) = task->next_ready;
    *(task->next_ready ? &task->next_ready->previous_ready : &loop->last_ready) = previous;
    if (WEFT__HOSTED && task == loop->catch_up.last)
        loop->catch_up.last = previous;
}

void weft__time_turn(void) {
    if (weft__this_thread.budget_floor || weft__this_thread.open_gate == UINTPTR_MAX)
        return;
    weft__this_thread.budget_floor = __INT_MAX__;
    weft__current.turn_start = weft__current.slice_start = weft__os_rough_now();
}

/* Real time must not affect the order of tasks under a seed, a virtual clock or a coroutine. */
static bool goes_by_time(const weft_loop *loop) {
    return !loop->shuffles && !loop->clock && !loop->by_hand;
}

bool weft__slice_is_over(void) {
    return weft__os_rough_now() - weft__current.slice_start >= SLICE &&
           goes_by_time(weft__current.loop);
}

int weft__give_way(int result) {
    weft__running()->result = result;
    weft__this_thread.pause = WEFT__GIVE_WAY;
    weft__suspend(&weft__running()->frame);
    return 0;
}

int weft__finish_slowly(int result) {
    return weft__this_thread.budget > 0 && !weft__slice_is_over() ? result : weft__give_way(result);
}

static __attribute__((noinline)) weft__task *random_task(weft_loop *loop) {
    weft__task *chosen = loop->first_ready;
    uint32_t seen = 2;
    for (weft__task *task = chosen->next_ready; task && seen <= SHUFFLE_WINDOW;
         task = task->next_ready)
        if (weft__random(&loop->random_state, seen++) == 0)
            chosen = task;
    return chosen;
}

/* Any operation may be the one that spends the budget, so a seeded loop varies the budget too. */
static int random_budget(weft_loop *loop) {
    uint32_t choice = weft__random(&loop->random_state, 8);
    return choice < 4 ? (int)choice + 1 : TASK_BUDGET;
}

/* The first failure counts, but a real one outranks a cancel. */
static void fail(weft__group *group, long result) {
    if (group->result != 0 && group->result != -ECANCELED)
        return;
    group->result = weft__nearest_int(result);
    if (group->failfast)
        weft__scope_cancel(&group->scope);
}

static __attribute__((noinline)) void free_unusual_task(weft_loop *loop, weft__task *task,
                                                        const weft__function *function) {
    if (task->mutexes_held > 0)
        weft__fatal(function->name, "ended its task with a mutex still locked", "");
    if (task->is_followed)
        loop->task_ends(loop, task);
    if (!task->is_racer)
        WEFT__DELETE(weft__task, task);
}

static inline __attribute__((always_inline)) void end_task(weft_loop *loop, weft__task *task,
                                                           const weft__function *function) {
    if (task->scope->kind != WEFT__GROUP_SCOPE)
        weft__fatal(function->name, "ended its task with a scope or group still open", "");
    weft__group *group = WEFT__CONTAINER(task->scope, weft__group, scope);
    weft__list_remove(&task->member);
    if (!WEFT__HOSTED || WEFT__RARELY(task->mutexes_held || task->is_racer || task->is_followed))
        free_unusual_task(loop, task, function);
    else
        WEFT__DELETE(weft__task, task);
    loop->task_count--;
    long result = weft__result_of(function);
    if (WEFT__RARELY(result < 0))
        fail(group, result);
    if (WEFT__RARELY(--group->running == 0))
        weft__wake_all(&group->joiners, 0);
}

/* Frees a finished frame before its parent runs, which keeps the allocator's memory warm and shows
 * a checker any use of it. A frame that holds a large result replaces `*kept` instead. */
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
    HAS_ENDED,
    YIELDED,
    GAVE_WAY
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
            return GAVE_WAY;
        /* A bounce keeps the budget, or a task that recurses would never give way. */
        frame = task->frame;
    }
    task->result = 0;
    if (WEFT__RARELY(task->scope->cancelled)) {
        task->result = -ECANCELED;
    } else if (by_hand) {
        task->waiter.kind = &yielding;
        weft__list_append(&((weft__stepped_loop *)loop)->yielded, &task->waiter.node);
        return WAITS;
    }
    return YIELDED;
}

typedef struct turn {
    /* What is left of TURN_BUDGET. */
    int left;
    /* The first task to give way. The loop checks timers and I/O before that task goes on. */
    const weft__task *gave_way;
    weft__frame *kept;
} turn;

/* Runs a task that has left the ready queue, and queues it again unless it waits or ends. */
static inline __attribute__((always_inline)) outcome
give_slice(weft_loop *loop, turn *turn, weft__task *task, int budget, bool by_hand) {
    weft__this_thread.budget = budget;
    outcome outcome = run_task(loop, task, &turn->kept, by_hand);
    if (outcome >= YIELDED) {
        weft__make_ready(loop, task);
        turn->gave_way = turn->gave_way ? turn->gave_way : task;
    }
    turn->left -= 1 + budget - weft__this_thread.budget;
    return outcome;
}

/* The fast path of a turn, with no seed, hooks or clock. It stops if the turn becomes timed. */
static inline __attribute__((always_inline)) void run_plainly(weft_loop *loop, turn *turn) {
    /* While `gave_way` is set, the queue is not empty. */
    while (turn->left > 0 && loop->first_ready != turn->gave_way &&
           !WEFT__RARELY(weft__this_thread.budget_floor)) {
        weft__task *task = loop->first_ready;
        loop->first_ready = task->next_ready;
        give_slice(loop, turn, task, TASK_BUDGET, false);
    }
}

/* Takes the task to run next out of the ready queue. Returns NULL at the end of the turn. */
static weft__task *choose(weft_loop *loop, turn *turn, int *budget) {
    for (;;) {
        weft__task *task = loop->referee ? loop->referee->next(loop) : NULL;
        if (task) {
            turn->gave_way = task == turn->gave_way ? NULL : turn->gave_way;
            weft__current.overtime += turn->left <= 0;
        } else {
            task = turn->left > 0 ? loop->first_ready : NULL;
            if (WEFT__HOSTED && task && loop->shuffles) {
                task = random_task(loop);
                *budget = random_budget(loop);
            }
            if (!task || task == turn->gave_way)
                return NULL;
        }
        weft__verdict verdict = loop->referee ? loop->referee->judge(loop, task) : WEFT__RUN;
        if (verdict != WEFT__ASK_AGAIN) {
            take_out(loop, task);
            loop->overrun = task == loop->overrun ? NULL : loop->overrun;
        }
        if (verdict == WEFT__RUN)
            return task;
        *budget = TASK_BUDGET;
    }
}

/* Starts the next slice, and ends the turn if its time is over. `ready` has just given way. */
static void check_time(weft_loop *loop, turn *turn, weft__task *ready) {
    weft__current.slice_start = weft__os_rough_now();
    loop->last_turn_length = weft__current.slice_start - weft__current.turn_start;
    if (loop->last_turn_length < SLICE || !goes_by_time(loop))
        return;
    turn->left = 0;
    loop->overrun = ready ? ready : loop->overrun;
}

static __attribute__((cold, noinline)) void
tell_observers(const weft_loop *loop, weft__moment moment, const weft__task *task) {
    WEFT__EACH_ATTACHMENT(each, loop)
        if (each->observes)
            each->kind->observe(each, moment, task);
}

static inline __attribute__((always_inline)) void run_carefully(weft_loop *loop, turn *turn) {
    for (;;) {
        int budget = TASK_BUDGET;
        weft__task *task = choose(loop, turn, &budget);
        if (!task)
            return;
        bool is_observed = WEFT__HOSTED && loop->observers > 0;
        if (is_observed)
            tell_observers(loop, WEFT__BEFORE_TASK, task);
        outcome outcome = give_slice(loop, turn, task, budget, loop->by_hand);
        if (is_observed)
            tell_observers(loop, WEFT__AFTER_TASK, outcome == HAS_ENDED ? NULL : task);
        if (loop->referee && outcome != HAS_ENDED && task->is_racer)
            loop->referee->suspended(task, outcome == GAVE_WAY);
        if (weft__this_thread.budget_floor)
            check_time(loop, turn, outcome >= YIELDED ? task : NULL);
    }
}

void weft__run_tasks(weft_loop *loop) {
    turn turn = {.left = TURN_BUDGET};
    weft__this_thread.open_gate = (uintptr_t)__builtin_dwarf_cfa() - weft__os_stack_budget();
    weft__current.overtime = 0;
    loop->last_turn_length = 0;
    loop->pacing = NULL;
    if (WEFT__HOSTED && loop->observers)
        tell_observers(loop, WEFT__TURN_BEGINS, NULL);
    if (loop->overrun) {
        take_out(loop, loop->overrun);
        weft__make_ready(loop, loop->overrun);
        loop->overrun = NULL;
    }
    if (loop->timers.earliest || loop->wakeup.open || loop->waker_waiters || loop->referee)
        weft__time_turn();

    /* Firmware has no room for both paths, and uses only the careful one. */
    if (WEFT__HOSTED && !loop->shuffles && !loop->by_hand && !loop->observers) {
        bool was_timed = weft__this_thread.budget_floor;
        run_plainly(loop, &turn);
        if (!was_timed && weft__this_thread.budget_floor)
            check_time(loop, &turn, NULL);
    }
    run_carefully(loop, &turn);

    if (turn.kept)
        weft__frame_free(turn.kept);
    weft__this_thread.task = NULL;
    weft__this_thread.open_gate = UINTPTR_MAX;
    weft__this_thread.budget_floor = 0;
    if (WEFT__HOSTED && loop->observers)
        tell_observers(loop, WEFT__TURN_ENDS, NULL);
}

bool weft__has_spent_budget(void) {
    return weft__this_thread.budget < TASK_BUDGET;
}

void weft__end_turn(void) {
    weft__this_thread.budget = -TURN_BUDGET;
}
