/*
 * No wake-up is lost, because one mutex covers both sides: the loop blocks only after it has found
 * the inbox empty, and a post that finds it empty signals the wake-up descriptor. It signals after
 * the unlock, or the woken loop would block again, on the mutex. Until then it counts among the
 * loop's signallers, so the loop cannot see the message, end and close the descriptor first.
 */
#include "thread/inbox.h"

#include "core/attachment.h"
#include "core/fork.h"
#include "core/waker.h"
#include "os/thread.h"
#include <stdlib.h>

typedef struct weft__inbox {
    weft__attachment attachment;
    weft_loop *loop;
    weft__os_lock lock;
    weft__list posted;
} inbox;

static void stop_expecting(inbox *self, weft__message *message) {
    self->attachment.expected--;
    self->attachment.holding_clock -= message->holds_clock;
    self->attachment.passive -= message->is_passive;
    message->inbox = NULL;
    message->posted = false;
}

static bool deliver_all(weft__attachment *attachment) {
    inbox *self = (inbox *)attachment;
    weft__list batch = {0};
    weft__os_lock_take(&self->lock);
    weft__list_move(&batch, &self->posted);
    weft__os_lock_drop(&self->lock);

    bool had_messages = !weft__list_empty(&batch);
    /* One delivery may withdraw a later message of the batch. */
    for (weft__node *node; (node = weft__list_first(&batch));) {
        weft__message *message = WEFT__CONTAINER(node, weft__message, node);
        weft__list_remove(node);
        stop_expecting(self, message);
        message->deliver(message);
    }
    return had_messages;
}

static void free_inbox(weft__attachment *attachment) {
    weft__os_lock_destroy(&((inbox *)attachment)->lock);
    free(attachment);
}

static const weft__attachment_kind inbox_kind = {
    .free = free_inbox, .collect = deliver_all, .source = "a thread of the parent"};

int weft__inbox_open(weft_loop *loop) {
    weft__check_fork(loop);
    if (weft__attachment_find(loop, &inbox_kind))
        return 0;
    if (loop->by_hand)
        return -ENOTSUP;
    int error = weft__loop_open_wakeup(loop);
    if (error < 0)
        return error;
    inbox *self = malloc(sizeof *self);
    if (!self)
        return -ENOMEM;
    *self = (inbox){.loop = loop, .lock = WEFT__LOCK_INITIALIZER};
    weft__attach(loop, &self->attachment, &inbox_kind);
    return 0;
}

int weft__message_expect(weft__message *message, weft_loop *loop, weft__delivery *deliver) {
    int error = weft__inbox_open(loop);
    if (error < 0)
        return error;
    message->inbox = weft__attachment_find(loop, &inbox_kind);
    message->deliver = deliver;
    message->inbox->attachment.expected++;
    message->inbox->attachment.holding_clock += message->holds_clock;
    message->inbox->attachment.passive += message->is_passive;
    return 0;
}

void weft__message_hold_clock(weft__message *message, bool holds) {
    if (message->inbox->loop != weft__current.loop)
        return;
    message->inbox->attachment.holding_clock += (size_t)holds - message->holds_clock;
    message->holds_clock = holds;
}

weft_loop *weft__message_post_quietly(weft__message *message) {
    inbox *self = message->inbox;
    weft__os_lock_take(&self->lock);
    weft_loop *unaware = weft__list_empty(&self->posted) ? self->loop : NULL;
    if (unaware)
        weft__count_signaller(unaware, 1);
    weft__list_append(&self->posted, &message->node);
    message->posted = true;
    weft__os_lock_drop(&self->lock);
    return unaware;
}

void weft__inbox_signal(weft_loop *loop) {
    weft__loop_signal(loop);
    weft__count_signaller(loop, -1);
}

void weft__message_post(weft__message *message) {
    weft_loop *unaware = weft__message_post_quietly(message);
    if (unaware)
        weft__inbox_signal(unaware);
}

void weft__message_withdraw(weft__message *message) {
    inbox *self = message->inbox;
    if (!self)
        return;
    weft__check_fork(self->loop);
    weft__os_lock_take(&self->lock);
    if (message->posted)
        weft__list_remove(&message->node);
    weft__os_lock_drop(&self->lock);
    stop_expecting(self, message);
}
