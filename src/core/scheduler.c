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
    /* No turn starts a task this much later than it began, however the rough clock runs. */
    FAR_OFF = 4 * SLICE,
    /* A bounce that unwinds fewer calls than this has gained too little to be worth repeating. */
    FEW_CALLS = 2,
    /* The `budget_floor` of a timed turn: above any budget. */
    TIMED = 1 << 20,
};

static void take_out(weft_loop *loop, weft__task *task) {
    weft__task *previous = task == loop->first_ready ? NULL : task->previous_ready;
    *(previous ? &previous->next_ready : &loop->first_ready) = task->next_ready;
    *(task->next_ready ? &task->next_ready->previous_ready : &loop->last_ready) = previous;
    if (WEFT__HOSTED && task == loop->catch_up.last)
        loop->catch_up.last = previous;
}

void weft__start_timing(void) {
    if (weft__this_thread.open_gate == UINTPTR_MAX)
        return;
    weft__this_thread.budget_floor = TIMED;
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
    weft__suspend_for(weft__gives_way);
    return 0;
}

int weft__finish_slowly(int result) {
    return weft__this_thread.budget > 0 && !weft__slice_is_over() ? result : weft__give_way(result);
}

#ifndef WEFT_FREESTANDING
int weft__finish_directly_slowly(void) {
    return weft__direct(weft__finish_slowly(0));
}
#endif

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
static void note_result(weft__group *group, int64_t result) {
    if (result >= 0 || (group->result != 0 && group->result != -ECANCELED))
        return;
    group->result = weft__nearest_int(result);
    if (group->failfast)
        weft__scope_cancel(&group->scope);
    else if (group->is_nursery && group->result != -ECANCELED)
        weft__scope_cancel(group->scope.parent);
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

static inline __attribute__((always_inline)) void
end_task(weft_loop *loop, weft__task *task, const weft__function *function, uint64_t result) {
    if (task->scope->kind != WEFT__GROUP_SCOPE)
        weft__fatal(function->name, "ended its task with a scope or group still open", "");
    weft__group *group = WEFT__CONTAINER(task->scope, weft__group, scope);
    weft__list_remove(&task->member);
    if (!WEFT__HOSTED || WEFT__RARELY(task->mutexes_held || task->is_racer || task->is_followed))
        free_unusual_task(loop, task, function);
    else
        WEFT__DELETE(weft__task, task);
    loop->task_count--;
    if (function->result_is_signed && result != 0)
        note_result(group, weft__status(function, result));
    if (WEFT__RARELY(--group->running == 0))
        weft__wake_all(&group->joiners, 0);
}

#ifndef WEFT_FREESTANDING
/* One call with a large buffer may fill the stack's budget by itself. Each call that it makes would
 * then bounce, so the budget is made to start below it, at `bottom`. */
static void start_budget_at(uintptr_t bottom) {
    uintptr_t gate = bottom - weft__os_stack_budget();
    if (gate >= weft__this_thread.open_gate)
        return;
    weft__current.loop->extra_stack = weft__current.stack_top - bottom;
    weft__this_thread.gate = weft__this_thread.open_gate = gate;
}

void weft__make_room(const void *top) {
    if (weft__current.stack_top - (uintptr_t)top < weft__os_stack_budget())
        start_budget_at((uintptr_t)__builtin_dwarf_cfa());
}

/* In the macro form and in plain code, only a bounce that gains too little shows such a buffer. */
static __attribute__((noinline)) void learn_from_bounce(const weft__frame *call,
                                                        const weft__frame *outermost) {
    unsigned unwound = weft__this_thread.passed_on;
    for (; call != outermost && unwound < FEW_CALLS; call = call->parent)
        unwound++;
    if (unwound < FEW_CALLS && weft__current.bounced_at < weft__this_thread.open_gate)
        start_budget_at(weft__current.bounced_at);
}
#endif

void weft__stop_for_longjmp(void) {
    weft__fatal("longjmp", "left a task, whose loop can never go on: catch it inside the task", "");
}

/* Ends the suspension that has unwound to `outermost`, and returns the reason for it. */
static inline int end_unwinding(weft__task *task, weft__frame *outermost) {
    weft__thread *thread = &weft__this_thread;
    if (WEFT__HOSTED && WEFT__RARELY(weft__running() != task))
        weft__stop_for_longjmp();
    *thread->link = outermost;
    thread->link = NULL;
    thread->gate = thread->open_gate;
    int why = thread->pause;
    thread->pause = 0;
    if (why)
        return why;
    return task->waiter.kind ? weft__waits : weft__yields;
}

/* Resumes the parent of a frame that has ended. A large result lies in that frame, so it is freed
 * afterwards. Any other goes first, which keeps the allocator's memory warm. */
static inline int return_to(weft__frame *parent, weft__frame *ended) {
    uint64_t result = weft__result_in(ended);
    bool is_large = WEFT__RARELY(weft__has_large_result(ended->site->function));
    if (!is_large)
        weft__frame_release(ended);
    int why = weft__resume(parent, result);
    if (is_large)
        weft__frame_free(ended);
    return why;
}

/* The trampoline. The running task's `frame` has returned `why`: this goes on with the task until
 * it suspends or ends, and returns which. A nested task's bounce is returned too. */
static inline __attribute__((always_inline)) int
follow(weft_loop *loop, weft__task *task, weft__frame *frame, int why, bool is_nested) {
    for (;;) {
        if (why == weft__ends) {
            weft__frame *ended = frame;
            /* A debugger finds the callers of a running task from here. */
            task->frame = frame = ended->parent;
            if (frame) {
                why = return_to(frame, ended);
                continue;
            }
            const weft__function *function = ended->site->function;
            uint64_t result = weft__result_in(ended);
            weft__frame_release(ended);
            end_task(loop, task, function, result);
            return weft__ends;
        }
        if (why >= weft__unwinds)
            why = end_unwinding(task, frame);
        else if (weft__suspended())
            weft__unclaimed(frame->site->function->name);
        if (why != weft__bounces || is_nested)
            return why;
#ifndef WEFT_FREESTANDING
        learn_from_bounce(task->frame, frame);
#endif
        /* A bounce keeps the budget, or a task that recurses would never give way. */
        frame = task->frame;
        why = weft__resume(frame, 0);
    }
}

static inline void queue_again(weft_loop *loop, weft__task *task) {
    if (WEFT__HOSTED && !WEFT__RARELY(!loop->gave_way)) {
        /* While `gave_way` is set, the queue is not empty. */
        weft__enqueue_behind(loop, task);
        return;
    }
    weft__enqueue(loop, task);
    loop->gave_way = loop->gave_way ? loop->gave_way : task;
}

static __attribute__((cold, noinline)) void note_cancel(weft__task *task) {
    task->result = -ECANCELED;
}

static inline void queue_yielder(weft_loop *loop, weft__task *task) {
    task->result = 0;
    if (task->scope->cancelled)
        note_cancel(task);
    queue_again(loop, task);
}

/* Queues a task that has suspended for `why`, unless it waits. Returns `why`, as it then stands. */
static inline int put_away(weft_loop *loop, weft__task *task, int why) {
    static const weft__wait_kind yielding = {.name = "weft_yield", .cancel = weft__wake_cancelled};
    if (why == weft__yields && loop->by_hand && !task->scope->cancelled) {
        task->waiter.kind = &yielding;
        weft__list_append(&((weft__stepped_loop *)loop)->yielded, &task->waiter.node);
        return weft__waits;
    }
    if (why == weft__yields)
        queue_yielder(loop, task);
    else if (why == weft__gives_way || why == weft__bounces)
        queue_again(loop, task);
    return why;
}

int weft__follow_nested(weft__task *task, weft__frame *frame, int why) {
    weft_loop *loop = weft__current.loop;
    return put_away(loop, task, follow(loop, task, frame, why, true));
}

/* Runs a task that has left the ready queue, and queues it again unless it waits or ends. */
static inline __attribute__((always_inline)) int
give_slice(weft_loop *loop, weft__thread *thread, weft__task *task, int budget, bool is_plain) {
    weft__frame *frame = task->frame;
    thread->budget = budget;
    thread->task = &task->frame;
    int why = weft__resume(frame, (uint64_t)task->result);
    if (is_plain && __builtin_expect(why == weft__yields && !thread->link, 1)) {
        queue_yielder(loop, task);
        return why;
    }
    if (is_plain && why == weft__waits && __builtin_expect(!thread->link, 1))
        return why;
    return put_away(loop, task, follow(loop, task, frame, why, false));
}

/* The fast path of a turn, with no seed, hooks or clock. It stops if the turn becomes timed.
 * Returns what is `left` of the turn's budget. */
static __attribute__((noinline)) int run_plainly(weft_loop *loop, int left) {
    weft__thread *thread = &weft__this_thread;
    /* Otherwise the compiler works the address out again for each task. */
    __asm__("" : "+r"(thread));
    while (loop->first_ready != loop->gave_way) {
        weft__task *task = loop->first_ready;
        loop->first_ready = task->next_ready;
        give_slice(loop, thread, task, TASK_BUDGET, true);
        left += thread->budget - thread->budget_floor - (1 + TASK_BUDGET);
        if (WEFT__RARELY(left <= 0))
            return left + thread->budget_floor;
    }
    return left;
}

/* Takes the task to run next out of the ready queue. Returns NULL at the end of the turn. */
static weft__task *choose(weft_loop *loop, int left, int *budget) {
    for (;;) {
        weft__task *task = loop->referee ? loop->referee->next(loop) : NULL;
        if (task) {
            loop->gave_way = task == loop->gave_way ? NULL : loop->gave_way;
            weft__current.overtime += left <= 0;
        } else {
            task = left > 0 ? loop->first_ready : NULL;
            if (WEFT__HOSTED && task && loop->shuffles) {
                task = random_task(loop);
                *budget = random_budget(loop);
            }
            if (!task || task == loop->gave_way)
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

/* Starts the next slice, and returns whether the turn's time is over. `ready` has just given way.
 */
static inline bool check_time(weft_loop *loop, weft__task *ready) {
    weft__current.slice_start = weft__os_rough_now();
    loop->last_turn_length = weft__current.slice_start - weft__current.turn_start;
    if (loop->last_turn_length < SLICE || !goes_by_time(loop))
        return false;
    loop->overrun = ready ? ready : loop->overrun;
    return true;
}

/* Whether the next task may need what only `run_carefully` does. */
static inline bool needs_care(const weft_loop *loop) {
    return loop->referee || loop->observers;
}

/* Whether a look would find nothing: the loop gets no input, and no timer comes due in this turn.
 */
static inline bool is_undisturbed(const weft_loop *loop) {
    const weft__timer *next = loop->timers.earliest;
    return !loop->wakeup.open && !loop->attachments && !loop->waker_waiters && !loop->clock &&
           weft__current.until && *weft__current.until > 0 &&
           (!next || next->deadline > loop->timers.last_seen + FAR_OFF);
}

/* `run_plainly` for a timed turn. */
static inline int run_by_the_clock(weft_loop *loop, int left) {
    while (left > 0 && !needs_care(loop)) {
        if (loop->first_ready == loop->gave_way) {
            if (!loop->gave_way || !is_undisturbed(loop))
                break;
            loop->gave_way = NULL;
        }
        weft__task *task = loop->first_ready;
        loop->first_ready = task->next_ready;
        int why = give_slice(loop, &weft__this_thread, task, TASK_BUDGET, true);
        left += weft__this_thread.budget - (1 + TASK_BUDGET);
        if (check_time(loop, why > weft__waits ? task : NULL))
            return 0;
    }
    return left;
}

static __attribute__((cold, noinline)) void
tell_observers(const weft_loop *loop, weft__moment moment, const weft__task *task) {
    WEFT__EACH_ATTACHMENT(each, loop)
        if (each->observes)
            each->kind->observe(each, moment, task);
}

static void run_carefully(weft_loop *loop, int left) {
    for (;;) {
        int budget = TASK_BUDGET;
        weft__task *task = choose(loop, left, &budget);
        if (!task)
            return;
        bool is_observed = WEFT__HOSTED && loop->observers > 0;
        if (is_observed)
            tell_observers(loop, WEFT__BEFORE_TASK, task);
        int why = give_slice(loop, &weft__this_thread, task, budget, false);
        left += weft__this_thread.budget - (1 + budget);
        if (is_observed)
            tell_observers(loop, WEFT__AFTER_TASK, why == weft__ends ? NULL : task);
        if (loop->referee && why != weft__ends && task->is_racer)
            loop->referee->suspended(task, why == weft__gives_way);
        if (weft__this_thread.budget_floor && check_time(loop, why > weft__waits ? task : NULL))
            left = 0;
    }
}

void weft__run_tasks(weft_loop *loop) {
    int left = TURN_BUDGET;
    uintptr_t top = weft__current.stack_top = (uintptr_t)__builtin_dwarf_cfa();
#ifndef WEFT_FREESTANDING
    top -= loop->extra_stack;
#endif
    weft__this_thread.gate = weft__this_thread.open_gate = top - weft__os_stack_budget();
    loop->gave_way = NULL;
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

    /* Firmware has room for only the careful path. */
    bool is_plain = WEFT__HOSTED && !loop->shuffles && !loop->by_hand && !loop->catch_up.last;
    if (is_plain && !weft__this_thread.budget_floor && !loop->observers) {
        left = run_plainly(loop, left);
        if (weft__this_thread.budget_floor && check_time(loop, NULL))
            left = 0;
    }
    if (is_plain && weft__this_thread.budget_floor)
        left = run_by_the_clock(loop, left);
    if (!is_plain || needs_care(loop))
        run_carefully(loop, left);

    if (WEFT__HOSTED && weft__current.loop != loop)
        weft__stop_for_longjmp();
    weft__this_thread.task = NULL;
    weft__this_thread.gate = weft__this_thread.open_gate = UINTPTR_MAX;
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
