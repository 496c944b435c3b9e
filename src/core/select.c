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
    weft__waiter *waiter;
    /* For the earliest deadline among the arms. */
    weft__timer timer;
    size_t timed_arm;
} selection;

static weft__arm *arm_at(weft_arm *arms, size_t index) {
    return (weft__arm *)&arms[index];
}

static weft_arm wrap(weft__arm arm) {
    weft_arm handle = {{0}};
    __builtin_memcpy(&handle, &arm, sizeof arm);
    return handle;
}

weft_arm weft__arm_new(const weft__arm_kind *kind, void *object, void *item, size_t item_size) {
    return wrap((weft__arm){.waiter.data = item,
                            .kind = object ? kind : NULL,
                            .object = object,
                            .item_size = item_size});
}

static int attempt_deadline(const weft__arm *arm) {
    return weft_now() >= arm->deadline ? 0 : -EAGAIN;
}

static int attempt_default(const weft__arm *arm) {
    (void)arm;
    return -EAGAIN;
}

static const weft__arm_kind deadline_kind = {.attempt = attempt_deadline};
static const weft__arm_kind default_kind = {.attempt = attempt_default};

weft_arm weft_on_deadline(int64_t duration) {
    return wrap(
        (weft__arm){.kind = &deadline_kind, .deadline = weft__time_after(weft_now(), duration)});
}

weft_arm weft_on_default(void) {
    return wrap((weft__arm){.kind = &default_kind});
}

/* One step of a shuffle. Going round from a random start would favour an arm that follows idle ones
 * over its neighbour. */
static size_t draw_untried(weft_arm *arms, size_t tried, size_t count) {
    weft__arm *place =
        arm_at(arms, tried + weft__loop_random(weft__current.loop, (uint32_t)(count - tried)));
    size_t index = place->turn;
    place->turn = arm_at(arms, tried)->turn;
    return index;
}

/* Returns the result of an arm that was ready, or -EAGAIN. */
static int attempt_all(size_t *chosen, weft_arm *arms, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (arm_at(arms, i)->selection)
            return -EBUSY;
        arm_at(arms, i)->turn = i;
    }
    size_t fallback = count;
    for (size_t tried = 0; tried < count; tried++) {
        size_t index = draw_untried(arms, tried, count);
        const weft__arm *arm = arm_at(arms, index);
        int result = arm->kind ? arm->kind->attempt(arm) : -EAGAIN;
        if (result != -EAGAIN) {
            *chosen = index;
            return result;
        }
        if (arm->kind == &default_kind && index < fallback)
            fallback = index;
    }
    *chosen = fallback;
    return fallback < count ? 0 : -EAGAIN;
}

static void decide(selection *self, size_t index, int result) {
    for (size_t i = 0; i < self->count; i++) {
        weft__arm *arm = arm_at(self->arms, i);
        if (arm->waiter.kind)
            weft__list_remove(&arm->waiter.node);
        arm->waiter.kind = NULL;
        arm->selection = NULL;
    }
    weft__timer_stop(&weft__task_of(self->waiter)->scope->loop->timers, &self->timer);
    *self->chosen = index;
    weft__wake(self->waiter, result);
}

static void arm_woken(weft__waiter *waiter, int result) {
    selection *self = ((weft__arm *)waiter)->selection;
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
    static const weft__wait_kind arm_waiting = {.name = "weft_select", .wake = arm_woken};
    static const weft__wait_kind selecting = {.name = "weft_select", .cancel = cancel_select};
    const weft__arm *earliest = NULL;
    for (size_t i = 0; i < self->count; i++) {
        weft__arm *arm = arm_at(self->arms, i);
        arm->selection = self;
        if (arm->kind && arm->kind->queue) {
            arm->waiter.kind = &arm_waiting;
            weft__list_append(arm->kind->queue(arm), &arm->waiter.node);
        }
        if (arm->kind == &deadline_kind && (!earliest || arm->deadline < earliest->deadline)) {
            earliest = arm;
            self->timed_arm = i;
        }
    }
    if (earliest)
        weft__timer_start(&weft__current.loop->timers, &self->timer, earliest->deadline,
                          deadline_reached);
    self->waiter = &weft__current.task->waiter;
    return weft__park(NULL, &selecting, self);
}

static int select_in(selection *self) {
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
