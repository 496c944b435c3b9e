/*
 * No wake-up is lost, because one mutex covers both sides: the loop blocks only after it has found
 * the inbox empty, and a post that finds it empty rings the bell. Ringing before the unlock also
 * means that the loop cannot see the message, end and close its bell while the poster needs that.
 */
#include "thread/inbox.h"

#include "core/fork.h"
#include <pthread.h>
#include <stdlib.h>

typedef struct weft__inbox {
    weft__extension extension;
    weft__mail mail;
    weft_loop *loop;
    pthread_mutex_t lock;
    weft__list posted;
} inbox;

static void stop_expecting(inbox *self, weft__message *message) {
    self->mail.expected--;
    self->mail.holding_clock -= message->holds_clock;
    self->mail.passive -= message->is_passive;
    message->inbox = NULL;
    message->posted = false;
}

static bool deliver_all(weft__mail *mail) {
    inbox *self = WEFT__CONTAINER(mail, inbox, mail);
    weft__list batch = {0};
    pthread_mutex_lock(&self->lock);
    weft__list_move(&batch, &self->posted);
    pthread_mutex_unlock(&self->lock);

    bool had_mail = !weft__list_empty(&batch);
    /* One delivery may withdraw a later message of the batch. */
    for (weft__node *node; (node = weft__list_first(&batch));) {
        weft__message *message = WEFT__CONTAINER(node, weft__message, node);
        weft__list_remove(node);
        stop_expecting(self, message);
        message->deliver(message);
    }
    return had_mail;
}

static void free_inbox(weft__extension *extension) {
    inbox *self = (inbox *)extension;
    self->loop->mail = NULL;
    pthread_mutex_destroy(&self->lock);
    free(self);
}

int weft__inbox_open(weft_loop *loop) {
    weft__check_fork(loop);
    if (loop->mail)
        return 0;
    if (loop->by_hand)
        return -ENOTSUP;
    int error = weft__loop_open_wakeup(loop);
    if (error < 0)
        return error;
    inbox *self = calloc(1, sizeof *self);
    if (!self || pthread_mutex_init(&self->lock, NULL) != 0) {
        free(self);
        return -ENOMEM;
    }
    self->mail.deliver = deliver_all;
    self->loop = loop;
    loop->mail = &self->mail;
    weft__extension_add(loop, &self->extension, free_inbox);
    return 0;
}

int weft__message_expect(weft__message *message, weft_loop *loop, weft__delivery *deliver) {
    int error = weft__inbox_open(loop);
    if (error < 0)
        return error;
    message->inbox = WEFT__CONTAINER(loop->mail, inbox, mail);
    message->deliver = deliver;
    loop->mail->expected++;
    loop->mail->holding_clock += message->holds_clock;
    loop->mail->passive += message->is_passive;
    return 0;
}

void weft__message_post(weft__message *message) {
    inbox *self = message->inbox;
    pthread_mutex_lock(&self->lock);
    if (weft__list_empty(&self->posted))
        weft__wakeup_signal(&self->loop->wakeup);
    weft__list_append(&self->posted, &message->node);
    message->posted = true;
    pthread_mutex_unlock(&self->lock);
}

void weft__message_withdraw(weft__message *message) {
    inbox *self = message->inbox;
    if (!self)
        return;
    weft__check_fork(self->loop);
    pthread_mutex_lock(&self->lock);
    if (message->posted)
        weft__list_remove(&message->node);
    pthread_mutex_unlock(&self->lock);
    stop_expecting(self, message);
}
