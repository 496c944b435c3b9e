/* Waiting on a broadcast or a watch. Every wait is an arm's, and a receive is a select of one. */
#include "sync/select.h"
#include "thread/broadcast.h"
#include <stdlib.h>

struct weft_subscriber {
    weft__cursor cursor;
    /* The cursor listens while there are any. */
    weft__list waiters;
    weft__lifetime lifetime;
};

weft_subscriber *weft_broadcast_subscribe(weft_broadcast *broadcast) {
    weft_subscriber *self = calloc(1, sizeof *self);
    if (self)
        weft__cursor_open(&self->cursor, broadcast);
    return self;
}

weft_subscriber *weft_watch_subscribe(weft_watch *watch) {
    return weft_broadcast_subscribe(weft__broadcast_of(watch));
}

void weft_subscriber_free(weft_subscriber *subscriber) {
    if (!subscriber)
        return;
    weft__lifetime_close(&subscriber->lifetime);
    weft__cursor_close(&subscriber->cursor);
    free(subscriber);
}

uint64_t weft_subscriber_missed(const weft_subscriber *subscriber) {
    return subscriber->cursor.missed;
}

int weft__subscriber_try_recv(weft_subscriber *subscriber, void *item, size_t size) {
    return weft__cursor_read(&subscriber->cursor, item, size);
}

/* An attempt costs no more than a look would. */
static bool may_be_ready(const weft__arm *arm) {
    (void)arm;
    return true;
}

static int perform(const weft__arm *arm) {
    return weft__subscriber_try_recv(arm->object, arm->waiter.data, arm->item_size);
}

static void news_arrived(weft__message *message) {
    weft_subscriber *self = WEFT__CONTAINER(message, weft_subscriber, cursor.news);
    weft__cursor_stop_listening(&self->cursor);
    weft__wake_all(&self->waiters, 0);
}

static int enlist(weft__arm *arm, weft_loop *loop) {
    weft_subscriber *self = arm->object;
    if (self->cursor.loop && self->cursor.loop != loop)
        return -EBUSY;
    int error = self->cursor.loop ? 0 : weft__cursor_listen(&self->cursor, loop, news_arrived);
    if (error == 0)
        weft__list_append(&self->waiters, &arm->waiter.node);
    return error;
}

static void withdraw(weft__arm *arm, weft_loop *loop) {
    (void)loop;
    weft_subscriber *self = arm->object;
    if (weft__list_empty(&self->waiters))
        weft__cursor_stop_listening(&self->cursor);
}

static weft__lifetime *lifetime_of(const weft__arm *arm) {
    return &((weft_subscriber *)arm->object)->lifetime;
}

weft_arm weft__on_subscriber_recv(weft_subscriber *subscriber, void *item, size_t size) {
    static const weft__arm_kind kind = {.is_ready = may_be_ready,
                                        .perform = perform,
                                        .enlist = enlist,
                                        .withdraw = withdraw,
                                        .lifetime = lifetime_of};
    return weft__arm_new(&kind, subscriber, item, size);
}

WEFT_FRAME(int, weft_subscriber_recv) {
    weft_arm arm;
};

WEFT__RETRY(weft_subscriber_recv, weft_select(NULL, &f->arm, 1))

/* An item that is there needs no frame, unless the task would give way between taking it and
 * returning, when the subscriber could be freed. */
int weft__subscriber_recv(weft_subscriber *subscriber, void *item, size_t size) {
    if (!weft__must_stop() && !weft__cancelled() && !weft__running()->is_racer &&
        weft__has_budget()) {
        int result = weft__subscriber_try_recv(subscriber, item, size);
        if (result != -EAGAIN) {
            weft__this_thread.budget--;
            return result;
        }
    }
    return WEFT_START(weft_subscriber_recv, weft__on_subscriber_recv(subscriber, item, size));
}
