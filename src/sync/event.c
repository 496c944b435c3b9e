#include <weft/event.h>

#include "sync/select.h"

typedef struct event {
    weft__list waiters;
    size_t times_set;
    bool set;
} event;

_Static_assert(sizeof(event) <= sizeof(weft_event), "the public type must hold the private one");

WEFT_FRAME(int, weft_event_wait) {
    weft_event *event;
};

int weft_event_wait(weft_event *handle) {
    static const weft__wait_kind waiting = {
        .name = "weft_event_wait", .cancel = weft__wake_cancelled, .undo = weft__undo_nothing};
    event *self = (event *)handle;
    if (weft__must_stop())
        return WEFT_START(weft_event_wait, handle);
    if (weft__cancelled())
        return weft__finish(-ECANCELED);
    return self->set ? weft__finish(0) : weft__park(&self->waiters, &waiting, NULL);
}

WEFT__RETRY(weft_event_wait, weft_event_wait(f->event))

void weft_event_set(weft_event *handle) {
    event *self = (event *)handle;
    self->set = true;
    self->times_set++;
    weft__wake_all(&self->waiters, 0);
}

void weft_event_clear(weft_event *handle) {
    ((event *)handle)->set = false;
}

bool weft_event_is_set(const weft_event *handle) {
    return ((const event *)handle)->set;
}

static void begin(weft__arm *arm) {
    arm->times_set = ((const event *)arm->object)->times_set;
}

/* A select is off its queues while it gives way or tries again, and must not miss a set that has
 * been cleared since. */
static bool is_set(const weft__arm *arm) {
    const event *self = arm->object;
    return self->set || self->times_set != arm->times_set;
}

static weft__list *waiters_of(const weft__arm *arm) {
    return &((event *)arm->object)->waiters;
}

weft_arm weft_on_event(weft_event *handle) {
    static const weft__arm_kind kind = {.begin = begin, .is_ready = is_set, .queue = waiters_of};
    return weft__arm_new(&kind, handle, NULL, 0);
}
