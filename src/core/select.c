/*
 * A select that has to wait puts each arm in its queue. The first to be woken takes all the others
 * off theirs before anything else can run, so only one is ever served.
 */
#include "core/select.h"

#include <weft/time.h>

_Static_assert(sizeof(weft__arm) <= sizeof(weft_arm), "the public type must hold the private one");

typedef struct weft__selection {
    weft_arm *arms;
    size_t count;
    size_t *chosen;
    /* Where `chosen` points if the caller gave NULL. */
    size_t unwanted;
    weft__waiter *waiter;
    /* For the earliest deadline among the arms. */
    weft__timer timer;
    size_t timed_arm;
} selection;

static weft__arm *arm_at(weft_arm *arms, size_t index) {
    return (weft__arm *)&arms[index];
}

weft_arm weft__arm_wrap(weft__arm arm) {
    weft_arm handle = {{0}};
    __builtin_memcpy(&handle, &arm, sizeof arm);
    return handle;
}

weft_arm weft__arm_new(const weft__arm_kind *kind, void *object, void *item, size_t item_size) {
    return weft__arm_wrap((weft__arm){.waiter.data = item,
                                      .kind = object ? kind : NULL,
                                      .object = object,
                                      .item_size = item_size});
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
    return weft__arm_wrap(
        (weft__arm){.kind = &deadline_kind, .deadline = weft__time_after(weft_now(), duration)});
}

weft_arm weft_on_default(void) {
    return weft__arm_wrap((weft__arm){.kind = &default_kind});
}

static int perform(const weft__arm *arm) {
    return arm->kind->perform ? arm->kind->perform(arm) : 0;
}

/* One of the arms that are ready, each as likely as the next; else the default; else `count`. */
static size_t choose(weft_arm *arms, size_t count) {
    size_t choice = count;
    uint32_t ready = 0;
    for (size_t i = 0; i < count; i++) {
        const weft__arm *arm = arm_at(arms, i);
        if (arm->kind && !arm->tried && arm->kind->is_ready(arm)) {
            if (weft__loop_random(weft__current.loop, ++ready) == 0)
                choice = i;
        } else if (arm->kind == &default_kind && choice == count) {
            choice = i;
        }
    }
    return choice;
}

/* Does an arm that takes no waiting, and returns its result; or -EAGAIN. */
static int attempt_all(size_t *chosen, weft_arm *arms, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (arm_at(arms, i)->selection)
            return -EBUSY;
        arm_at(arms, i)->tried = false;
    }
    for (size_t choice; (choice = choose(arms, count)) < count;) {
        int result = perform(arm_at(arms, choice));
        if (result != -EAGAIN) {
            *chosen = choice;
            return result;
        }
        arm_at(arms, choice)->tried = true;
    }
    return -EAGAIN;
}

/* Every arm leaves its queue before any withdraws, since that may wake other waiters. */
static void withdraw_all(selection *self, weft_loop *loop) {
    for (size_t i = 0; i < self->count; i++) {
        weft__arm *arm = arm_at(self->arms, i);
        if (arm->waiter.kind)
            weft__list_remove(&arm->waiter.node);
        arm->waiter.kind = NULL;
        arm->selection = NULL;
    }
    for (size_t i = 0; i < self->count; i++) {
        weft__arm *arm = arm_at(self->arms, i);
        if (arm->enlisted && arm->kind->withdraw)
            arm->kind->withdraw(arm, loop);
        arm->enlisted = false;
    }
}

static weft_loop *loop_of(const selection *self) {
    return weft__task_of(self->waiter)->scope->loop;
}

static void decide(selection *self, size_t index, int result) {
    withdraw_all(self, loop_of(self));
    weft__timer_stop(&loop_of(self)->timers, &self->timer);
    *self->chosen = index;
    weft__wake(self->waiter, result);
}

static void arm_woken(weft__waiter *waiter, int result);

static int enlist(weft__arm *arm, weft_loop *loop) {
    static const weft__wait_kind arm_waiting = {.name = "weft_select", .wake = arm_woken};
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

static void arm_woken(weft__waiter *waiter, int result) {
    weft__arm *arm = (weft__arm *)waiter;
    selection *self = arm->selection;
    if (arm->enlisted && result == 0) {
        result = perform(arm);
        if (result == -EAGAIN && (result = enlist(arm, loop_of(self))) == 0)
            return;
    }
    decide(self, (size_t)((weft_arm *)(void *)waiter - self->arms), result);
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
        arm->selection = self;
        int error = arm->kind ? enlist(arm, weft__current.loop) : 0;
        if (error < 0) {
            withdraw_all(self, weft__current.loop);
            *self->chosen = i;
            return weft__finish(error);
        }
        if (arm->kind == &deadline_kind && (!earliest || arm->deadline < earliest->deadline)) {
            earliest = arm;
            self->timed_arm = i;
        }
    }
    if (earliest)
        weft__timer_start_last(&weft__current.loop->timers, &self->timer, earliest->deadline,
                               deadline_reached);
    self->waiter = &weft__running()->waiter;
    return weft__park(NULL, &selecting, self);
}

static int select_in(selection *self) {
    self->chosen = self->chosen ? self->chosen : &self->unwanted;
    *self->chosen = self->count;
    int result =
        weft__cancelled() ? -ECANCELED : attempt_all(self->chosen, self->arms, self->count);
    return result == -EAGAIN ? wait_for_arms(self) : weft__finish(result);
}

WEFT_FRAME(int, weft_select) {
    selection selection;
};

int weft_select(size_t *chosen, weft_arm *arms, size_t count) {
    return WEFT_START(weft_select, {.arms = arms, .count = count, .chosen = chosen});
}

WEFT__RETRY(weft_select, select_in(&f->selection))
