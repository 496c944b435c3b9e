/*
 * Messages to a loop from any thread. The loop's thread expects a message before another may post
 * it, and keeps it in place until it is delivered or withdrawn. A loop that expects one idles
 * instead of reporting a deadlock.
 */
#ifndef WEFT_THREAD_INBOX_H
#define WEFT_THREAD_INBOX_H

#include "core/runtime.h"

typedef struct weft__message weft__message;

/* Runs on the loop's thread, outside any task. The message is no longer expected. */
typedef void weft__delivery(weft__message *message);

/* Starts zeroed. */
struct weft__message {
    weft__node node;
    /* NULL unless the message is expected. */
    struct weft__inbox *inbox;
    weft__delivery *deliver;
    /* A virtual clock stands still while the message is expected. Set this beforehand. */
    bool holds_clock;
    /* The loop may report a deadlock although the message is expected. Set this beforehand. */
    bool is_passive;
    bool posted;
};

/* Gives `loop` its inbox, unless it has one. Returns 0; -ENOTSUP for a coroutine's loop; -ENOMEM,
 * -EMFILE or -ENFILE. */
int weft__inbox_open(weft_loop *loop);

/* Opens the inbox first, and fails only if that does. */
int weft__message_expect(weft__message *message, weft_loop *loop, weft__delivery *deliver);

/* Changes `holds_clock` for an expected message, if it is the running loop's. */
void weft__message_hold_clock(weft__message *message, bool holds);

/* From any thread, once for each expect. The message and its loop may be gone on return. */
void weft__message_post(weft__message *message);

/* A post in two steps, for a caller that holds a lock which the woken loop will want. If the first
 * returns a loop, the second must follow, and that loop cannot end until it has. */
weft_loop *weft__message_post_quietly(weft__message *message);
void weft__inbox_signal(weft_loop *loop);

/* On the loop's thread: the message will not be delivered, even if it has been posted. The caller
 * has made sure that no post is still to come. One that is not expected is left alone. */
void weft__message_withdraw(weft__message *message);

#endif
