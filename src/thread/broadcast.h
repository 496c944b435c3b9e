/* The state that the threads of a broadcast or a watch share, apart from the ways to wait on it. */
#ifndef WEFT_THREAD_BROADCAST_H
#define WEFT_THREAD_BROADCAST_H

#include "thread/inbox.h"
#include <weft/broadcast.h>

/* A subscriber's place. The calls below are for the one thread that has the subscriber. */
typedef struct weft__cursor {
    weft_broadcast *broadcast;
    /* The number of the next item to read. Items are numbered from 0. */
    uint64_t next;
    uint64_t missed;
    /* Tells a listening cursor that there is an item, or a close. */
    weft__message news;
    /* The loop that expects `news`, or NULL. */
    weft_loop *loop;
    /* Under the broadcast's lock. `next` is NULL unless the node is in a list. */
    weft__node node;
} weft__cursor;

/* The broadcast that `watch` is. */
static inline weft_broadcast *weft__broadcast_of(weft_watch *watch) {
    return (weft_broadcast *)(void *)watch;
}

/* An open cursor keeps its broadcast in memory. It must not be listening when it is closed. */
void weft__cursor_open(weft__cursor *cursor, weft_broadcast *broadcast);
void weft__cursor_close(weft__cursor *cursor);

/* As `weft_subscriber_try_recv`. */
int weft__cursor_read(weft__cursor *cursor, void *item, size_t size);

/* Has `deliver` called once on the thread of `loop`, never from in here, when a read need not wait.
 * Returns 0, or the error of `weft__message_expect`. */
int weft__cursor_listen(weft__cursor *cursor, weft_loop *loop, weft__delivery *deliver);

/* Must follow a listen, with or without a delivery. It may be repeated. */
void weft__cursor_stop_listening(weft__cursor *cursor);

#endif
