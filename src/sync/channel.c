/*
 * A waiter's data is its item, which whoever ends the wait copies. So an item is always in exactly
 * one place: with its sender, in the buffer, or with a receiver whose wait has succeeded.
 */
#include <weft/channel.h>

#include "sync/select.h"

/* An item that a select had received and has put back. The buffer may have no room for it. */
typedef struct returned {
    struct returned *next;
    char item[];
} returned;

struct weft_chan {
    weft__lifetime lifetime;
    /* Items that were put back, which receivers get before those in the buffer. */
    returned *returned;
    weft__list senders;
    weft__list receivers;
    size_t item_size;
    size_t capacity;
    size_t count;
    size_t oldest;
    bool closed;
    char items[];
};

static const weft__wait_kind sending = {.name = "weft_chan_send", .cancel = weft__wake_cancelled};
static const weft__wait_kind receiving = {.name = "weft_chan_recv", .cancel = weft__wake_cancelled};

weft_chan *weft_chan_new(size_t item_size, size_t capacity) {
    size_t size;
    if (__builtin_mul_overflow(item_size, capacity, &size) ||
        size > PTRDIFF_MAX - sizeof(weft_chan))
        return NULL;
    weft_chan *chan = weft__os_alloc(sizeof(weft_chan) + size, _Alignof(weft_chan));
    if (chan)
        *chan = (weft_chan){.item_size = item_size, .capacity = capacity};
    return chan;
}

void weft_chan_close(weft_chan *chan) {
    chan->closed = true;
    weft__wake_all(&chan->senders, -EPIPE);
    weft__wake_all(&chan->receivers, -EPIPE);
}

static void drop_returned(weft_chan *chan) {
    returned *first = chan->returned;
    chan->returned = first->next;
    weft__os_free(first);
}

void weft_chan_free(weft_chan *chan) {
    if (!chan)
        return;
    if (!(weft__list_empty(&chan->senders) && weft__list_empty(&chan->receivers)))
        weft__fatal("weft_chan_free", "a task is waiting on the channel: join its users first", "");
    weft__lifetime_close(&chan->lifetime);
    while (chan->returned)
        drop_returned(chan);
    weft__os_free(chan);
}

static void put(weft_chan *chan, const void *item) {
    size_t index = chan->oldest + chan->count++;
    index -= index >= chan->capacity ? chan->capacity : 0;
    weft__copy_item(chan->items + index * chan->item_size, item, chan->item_size);
}

static void take(weft_chan *chan, void *item) {
    weft__copy_item(item, chan->items + chan->oldest * chan->item_size, chan->item_size);
    chan->oldest = chan->oldest + 1 < chan->capacity ? chan->oldest + 1 : 0;
    chan->count--;
}

/* Returns whether a receiver was waiting. */
static inline bool hand_over(weft_chan *chan, const void *item) {
    weft__waiter *receiver = weft__next_to_serve(&chan->receivers);
    if (!receiver)
        return false;
    weft__copy_item(receiver->data, item, chan->item_size);
    weft__wake(receiver, 0);
    return true;
}

static inline int try_send(weft_chan *chan, const void *item, size_t size) {
    if (size != chan->item_size)
        return -EINVAL;
    if (chan->closed)
        return -EPIPE;
    if (hand_over(chan, item))
        return 0;
    if (chan->count == chan->capacity)
        return -EAGAIN;
    put(chan, item);
    return 0;
}

static inline int try_recv(weft_chan *chan, void *item, size_t size) {
    if (size != chan->item_size)
        return -EINVAL;
    if (WEFT__RARELY(chan->returned)) {
        weft__copy_item(item, chan->returned->item, size);
        drop_returned(chan);
        return 0;
    }
    weft__waiter *sender = weft__next_to_serve(&chan->senders);
    if (chan->count > 0) {
        take(chan, item);
        if (sender)
            put(chan, sender->data);
    } else if (sender) {
        weft__copy_item(item, sender->data, size);
    } else {
        return chan->closed ? -EPIPE : -EAGAIN;
    }
    if (sender)
        weft__wake(sender, 0);
    return 0;
}

/* Whether a receive would end without waiting. */
static inline bool has_answer(const weft_chan *chan, size_t size) {
    /* One branch costs less than four. */
    return (chan->count | (uintptr_t)chan->returned | (uintptr_t)weft__list_first(&chan->senders) |
            (size ^ chan->item_size)) != 0 ||
           chan->closed;
}

int weft__chan_try_send(weft_chan *chan, const void *item, size_t size) {
    return try_send(chan, item, size);
}

int weft__chan_try_recv(weft_chan *chan, void *item, size_t size) {
    return try_recv(chan, item, size);
}

WEFT_FRAME(int, weft_chan_send) {
    weft_chan *chan;
    const void *item;
    size_t size;
};

WEFT__HOT_RETRY(weft_chan_send, weft__chan_send(f->chan, f->item, f->size),
                (weft_chan * chan, const void *item, size_t size), (chan, item, size))

int weft__chan_send(weft_chan *chan, const void *item, size_t size) {
    if (weft__must_stop())
        return weft_chan_send_stopped(chan, item, size);
    if (weft__running()->is_racer)
        return weft__select_as_racer(weft__on_send(chan, item, size));
    int result = weft__cancelled() ? -ECANCELED : try_send(chan, item, size);
    return weft__finish_or_park(result, &chan->senders, &sending, (void *)item);
}

WEFT_FRAME(int, weft_chan_recv) {
    weft_chan *chan;
    void *item;
    size_t size;
};

WEFT__HOT_RETRY(weft_chan_recv, weft__chan_recv(f->chan, f->item, f->size),
                (weft_chan * chan, void *item, size_t size), (chan, item, size))

int weft__chan_recv(weft_chan *chan, void *item, size_t size) {
    if (weft__must_stop())
        return weft_chan_recv_stopped(chan, item, size);
    if (weft__running()->is_racer)
        return weft__select_as_racer(weft__on_recv(chan, item, size));
    int result = weft__cancelled() ? -ECANCELED : try_recv(chan, item, size);
    return weft__finish_or_park(result, &chan->receivers, &receiving, item);
}

#ifndef WEFT_FREESTANDING
static __attribute__((noinline)) int send_slowly(weft_chan *chan, const void *item, size_t size) {
    return weft__direct(weft__chan_send(chan, item, size));
}

/* Giving a word to a waiting task of the same loop makes no call, and so saves no registers. */
static inline int send_directly(weft_chan *chan, const void *item, size_t size) {
    const weft__task *sender = weft__running();
    weft__waiter *receiver = weft__first_waiter(&chan->receivers);
    if (WEFT__RARELY(chan->item_size != size) || WEFT__RARELY(!receiver) ||
        WEFT__RARELY(receiver->kind != &receiving) || WEFT__RARELY(sender->scope->cancelled) ||
        WEFT__RARELY(sender->is_racer))
        return send_slowly(chan, item, size);
    weft_loop *loop = sender->scope->loop;
    if (WEFT__RARELY(weft__task_of(receiver)->scope->loop != loop))
        return send_slowly(chan, item, size);
    __builtin_memmove(receiver->data, item, size);
    weft__wake_in(loop, receiver, 0);
    return weft__finish_directly();
}

int weft__chan_send4(weft_chan *chan, const void *item) {
    return send_directly(chan, item, 4);
}

int weft__chan_send8(weft_chan *chan, const void *item) {
    return send_directly(chan, item, 8);
}

static __attribute__((noinline)) int recv_slowly(weft_chan *chan, void *item, size_t size) {
    return weft__direct(weft__chan_recv(chan, item, size));
}

int weft__direct_chan_recv(weft_chan *chan, void *item, size_t size) {
    if (WEFT__RARELY(has_answer(chan, size)) || WEFT__RARELY(weft__cancelled()) ||
        WEFT__RARELY(weft__running()->is_racer))
        return recv_slowly(chan, item, size);
    weft__join_queue(&chan->receivers, &receiving, item);
    return weft__waits;
}
#endif

static bool can_send(const weft__arm *arm) {
    const weft_chan *chan = arm->object;
    return chan->count < chan->capacity || !weft__list_empty(&chan->receivers) || chan->closed ||
           arm->item_size != chan->item_size;
}

static bool can_recv(const weft__arm *arm) {
    return has_answer(arm->object, arm->item_size);
}

static int perform_send(const weft__arm *arm) {
    return try_send(arm->object, arm->waiter.data, arm->item_size);
}

static int perform_recv(const weft__arm *arm) {
    return try_recv(arm->object, arm->waiter.data, arm->item_size);
}

static bool put_back(const weft__arm *arm) {
    weft_chan *chan = arm->object;
    if (hand_over(chan, arm->waiter.data))
        return true;
    returned *first = weft__os_alloc(sizeof *first + chan->item_size, _Alignof(returned));
    if (!first)
        return false;
    weft__copy_item(first->item, arm->waiter.data, chan->item_size);
    first->next = chan->returned;
    chan->returned = first;
    return true;
}

static weft__lifetime *lifetime_of(const weft__arm *arm) {
    return &((weft_chan *)arm->object)->lifetime;
}

static weft__list *senders_of(const weft__arm *arm) {
    return &((weft_chan *)arm->object)->senders;
}

static weft__list *receivers_of(const weft__arm *arm) {
    return &((weft_chan *)arm->object)->receivers;
}

weft_arm weft__on_send(weft_chan *chan, const void *item, size_t size) {
    static const weft__arm_kind kind = {
        .is_ready = can_send, .perform = perform_send, .queue = senders_of};
    return weft__arm_new(&kind, chan, (void *)item, size);
}

weft_arm weft__on_recv(weft_chan *chan, void *item, size_t size) {
    static const weft__arm_kind kind = {.is_ready = can_recv,
                                        .perform = perform_recv,
                                        .queue = receivers_of,
                                        .undo = put_back,
                                        .lifetime = lifetime_of};
    return weft__arm_new(&kind, chan, item, size);
}
