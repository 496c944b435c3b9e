/*
 * A select that has to wait puts each arm in its queue. The first to be woken takes all the others
 * off theirs before anything else can run, so only one is ever served. An arm that only gets a hint
 * is performed once the task runs, and keeps its place meanwhile.
 */
#include "sync/select.h"

#include "core/scheduler.h"
#include <weft/time.h>

_Static_assert(sizeof(weft__arm) <= sizeof(weft_arm), "the public type must hold the private one");

typedef struct weft__selection {
    weft_arm *arms;
    size_t count;
    /* The index of the chosen arm, or `count` for none. */
    size_t chosen;
    weft__task *task;
    /* The chosen arm has had a hint, or has been served. */
    bool is_hinted;
    bool is_served;
    bool is_waiting;
    /* The select names a handle, or is a racer's. It then gives way before its work, not after, so
     * that no close and no rival can fall between the work and the return. */
    bool paces;
    /* The handle of an arm has been closed. */
    bool is_closed;
    /* For the earliest deadline among the arms. */
    weft__timer timer;
    size_t timed_arm;
} selection;

static weft__arm *arm_at(weft_arm *arms, size_t index) {
    return (weft__arm *)&arms[index];
}

static bool has_passed(const weft__arm *arm) {
    return weft_now() >= arm->deadline;
}

static bool never(const weft__arm *arm) {
    (void)arm;
    return false;
}

static const weft__arm_kind deadline_kind = {.is_ready = has_passed};
static const weft__arm_kind default_kind = {.is_ready = never};

weft_arm weft_on_deadline(int64_t duration) {
    return weft__arm_wrap((weft__arm){
        .kind = &deadline_kind, .deadline = weft__deadline_after(weft__current.loop, duration)});
}

weft_arm weft_on_deadline_at(int64_t time) {
    return weft__arm_wrap((weft__arm){.kind = &deadline_kind,
                                      .deadline = weft__deadline_at(weft__current.loop, time)});
}

weft_arm weft_on_default(void) {
    return weft__arm_wrap((weft__arm){.kind = &default_kind});
}

static int perform(const weft__arm *arm) {
    return arm->kind->perform ? arm->kind->perform(arm) : 0;
}

static size_t index_of(const weft__arm *arm) {
    return (size_t)((const weft_arm *)(const void *)arm - arm->selection->arms);
}

/* Does one of the ready arms, each as likely as the next, or else the default, and returns its
 * result; or -EAGAIN. An arm that is still enlisted has just been tried. A deadline that has passed
 * lets a ready arm go first, once, since that may have become ready in time. */
static int attempt_all(selection *self) {
    size_t fallback = self->count;
    size_t late = self->count;
    for (size_t left = self->count; left > 0; left--) {
        uint32_t *drawn =
            &arm_at(self->arms, weft__random(&weft__current.loop->random_state, (uint32_t)left))
                 ->order;
        uint32_t *last = &arm_at(self->arms, left - 1)->order;
        uint32_t index = *drawn;
        *drawn = *last;
        *last = index;

        weft__arm *arm = arm_at(self->arms, index);
        if (arm->kind == &deadline_kind && !arm->has_yielded && has_passed(arm)) {
            arm->has_yielded = true;
            late = index;
            continue;
        }
        if (arm->kind == &default_kind && index < fallback)
            fallback = index;
        int result =
            arm->kind && !arm->enlisted && arm->kind->is_ready(arm) ? perform(arm) : -EAGAIN;
        if (result != -EAGAIN) {
            self->chosen = index;
            return result;
        }
    }
    self->chosen = late < self->count ? late : fallback;
    return self->chosen < self->count ? 0 : -EAGAIN;
}

/* Every arm leaves its queue before any withdraws, since a withdrawal may wake other waiters. */
static void withdraw_all(selection *self, const weft__arm *except) {
    weft_loop *loop = self->task->scope->loop;
    weft__timer_stop(&loop->timers, &self->timer);
    for (size_t i = 0; i < self->count; i++) {
        weft__arm *arm = arm_at(self->arms, i);
        if (arm->waiter.kind)
            weft__list_remove(&arm->waiter.node);
        arm->waiter.kind = NULL;
    }
    for (size_t i = 0; i < self->count; i++) {
        weft__arm *arm = arm_at(self->arms, i);
        if (!arm->enlisted || arm == except)
            continue;
        arm->enlisted = false;
        if (arm->kind->withdraw)
            arm->kind->withdraw(arm, loop);
        arm->has_lock = false;
    }
}

static void decide(selection *self, size_t index, int result) {
    self->is_waiting = false;
    self->chosen = index;
    withdraw_all(self, self->is_hinted ? arm_at(self->arms, index) : NULL);
    weft__wake(&self->task->waiter, result);
}

/* The guard of a served arm only shows that its object is still there. */
static void object_freed(weft__guard *guard) {
    (void)guard;
}

static void arm_woken(weft__waiter *waiter, int result) {
    weft__arm *arm = (weft__arm *)waiter;
    selection *self = arm->selection;
    self->is_hinted = result == 0 && arm->enlisted;
    arm->has_lock |= self->is_hinted;
    self->is_served = result == 0 && !arm->enlisted && arm->kind->perform;
    if (self->is_served && arm->kind->undo)
        weft__guard_add(&arm->kind->lifetime(arm)->guards, &arm->guard, object_freed);
    decide(self, index_of(arm), result);
}

/* Puts back what the chosen arm was handed, if that can be done. */
static void undo(selection *self) {
    weft__arm *arm = arm_at(self->arms, self->chosen);
    if (weft__guard_remove(&arm->guard) && arm->kind->undo(arm))
        self->is_served = false;
}

static void handle_closing(weft__guard *guard) {
    const weft__arm *arm = WEFT__CONTAINER(guard, weft__arm, guard);
    selection *self = arm->selection;
    if (self->is_closed)
        return;
    self->is_closed = true;
    self->is_hinted = false;
    if (self->task->is_racer)
        weft__racer_cut_off(weft__racer_of(self->task));
    if (self->is_waiting) {
        decide(self, index_of(arm), -EBADF);
        return;
    }
    withdraw_all(self, NULL);
    if (self->is_served)
        undo(self);
    if (!self->is_served)
        self->chosen = index_of(arm);
}

static weft__task *task_of(const weft__waiter *waiter) {
    return ((const weft__arm *)waiter)->selection->task;
}

static int enlist(weft__arm *arm, weft_loop *loop) {
    static const weft__wait_kind arm_waiting = {
        .name = "weft_select", .wake = arm_woken, .task = task_of};
    int error = 0;
    if (arm->kind->queue) {
        weft__list_append(arm->kind->queue(arm), &arm->waiter.node);
    } else if (arm->kind->enlist) {
        arm->enlisted = true;
        error = arm->kind->enlist(arm, loop);
    } else {
        return 0;
    }
    if (error == 0)
        arm->waiter.kind = &arm_waiting;
    return error;
}

static void deadline_reached(weft__timer *timer) {
    selection *self = WEFT__CONTAINER(timer, selection, timer);
    decide(self, self->timed_arm, 0);
}

static void cancel_select(weft__waiter *waiter) {
    selection *self = waiter->data;
    decide(self, self->count, -ECANCELED);
}

static int wait_for_arms(selection *self) {
    static const weft__wait_kind selecting = {.name = "weft_select", .cancel = cancel_select};
    const weft__arm *earliest = NULL;
    for (size_t i = 0; i < self->count; i++) {
        weft__arm *arm = arm_at(self->arms, i);
        int error = arm->kind ? enlist(arm, weft__current.loop) : 0;
        if (error < 0) {
            self->chosen = i;
            return error;
        }
        if (arm->kind == &deadline_kind && (!earliest || arm->deadline < earliest->deadline)) {
            earliest = arm;
            self->timed_arm = i;
        }
    }
    if (earliest)
        weft__timer_start_last(&weft__current.loop->timers, &self->timer, earliest->deadline,
                               deadline_reached);
    self->is_waiting = true;
    return weft__park(NULL, &selecting, self);
}

/* Turns the result of a wait into that of the select, or -EAGAIN for another round. */
static int settle(selection *self, int result) {
    if (self->is_closed && self->is_served && self->task->is_racer)
        weft__racer_of(self->task)->was_served = true;
    if (self->is_closed)
        return -EBADF;
    if (weft__has_lost(self->task)) {
        if (self->is_served)
            undo(self);
        weft__racer_of(self->task)->was_served = self->is_served;
        return self->is_served ? result : -EAGAIN;
    }
    if (!self->is_hinted)
        return result;
    self->is_hinted = false;
    return perform(arm_at(self->arms, self->chosen));
}

static int begin(selection *self) {
    self->chosen = self->count;
    self->task = weft__running();
    self->paces = self->task->is_racer;
    for (size_t i = 0; i < self->count; i++)
        if (arm_at(self->arms, i)->selection)
            return -EBUSY;
    for (size_t i = 0; i < self->count; i++) {
        weft__arm *arm = arm_at(self->arms, i);
        arm->selection = self;
        arm->order = (uint32_t)i;
        if (arm->kind && arm->kind->begin)
            arm->kind->begin(arm);
        if (arm->kind && arm->kind->lifetime && !arm->kind->undo) {
            self->paces = true;
            if (self->task->is_racer)
                weft__racer_of(self->task)->rivalry->names_handle = true;
            weft__lifetime_use(arm->kind->lifetime(arm));
            weft__guard_add(&arm->kind->lifetime(arm)->guards, &arm->guard, handle_closing);
        }
    }
    return 0;
}

static void end(selection *self) {
    withdraw_all(self, NULL);
    for (size_t i = 0; i < self->count; i++) {
        weft__guard_remove(&arm_at(self->arms, i)->guard);
        arm_at(self->arms, i)->selection = NULL;
    }
}

WEFT_FRAME(int, weft_select) {
    size_t *chosen;
    selection selection;
    int error;
    bool has_waited;
};

int weft_select(size_t *chosen, weft_arm *arms, size_t count) {
    return WEFT_START(weft_select, chosen, {.arms = arms, .count = count});
}

WEFT_BEGIN(weft_select, f)
    f->error = begin(&f->selection);
    /* The first operation of a slice keeps its place ahead of those that came after it. */
    if (f->selection.paces && (weft__has_spent_budget() || weft__running()->is_racer))
        WEFT_AWAIT(weft__pace());
    weft__this_thread.budget -= f->selection.paces && !weft__has_spent_budget();
    int result = f->error < 0 ? f->error : f->selection.is_closed ? -EBADF : -EAGAIN;
    while (result == -EAGAIN) {
        f->selection.chosen = f->selection.count;
        result = weft__cancelled() ? -ECANCELED : attempt_all(&f->selection);
        if (result != -EAGAIN)
            break;
        f->has_waited = true;
        WEFT_AWAIT_TO(result, wait_for_arms(&f->selection));
        result = settle(&f->selection, result);
    }
    if (f->error == 0)
        end(&f->selection);
    if (f->chosen)
        *f->chosen = f->selection.chosen;
    if (!f->selection.paces && !f->has_waited)
        WEFT_AWAIT_TO(result, weft__finish(result));
    WEFT_RETURN(result);
WEFT_END
