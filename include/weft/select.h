/**
 * @file
 * Select: waits for the first of several operations, and does only that one.
 *
 *     weft_arm arms[] = {weft_on_recv(jobs, &job), weft_on_event(&stop)};
 *     size_t chosen;
 *     int error = await weft_select(&chosen, arms, 2);
 */
#ifndef WEFT_SELECT_H
#define WEFT_SELECT_H

#include <weft/channel.h>
#include <weft/event.h>

/**
 * One operation of a select. It can be copied, and used again by later selects, but only by one at
 * a time. An arm that is zeroed, or made for a NULL channel or event, is never chosen.
 */
typedef struct weft_arm {
    int64_t weft__private[13];
} weft_arm;

/** `weft_arm weft_on_send(chan, &item)`. The item is read when the arm is chosen. */
#define weft_on_send(chan, ...) weft__on_send(chan, WEFT__SIZED(__VA_ARGS__))

/** `weft_arm weft_on_recv(chan, &item)` */
#define weft_on_recv(chan, ...) weft__on_recv(chan, WEFT__SIZED(__VA_ARGS__))

/** Is ready while `event` is set. */
WEFT__API weft_arm weft_on_event(weft_event *event);

/** Is ready from `duration` after this call on. Using the arm again does not move that time. The
 *  first time that it is found ready, any other arm that is ready goes before it. */
WEFT__API weft_arm weft_on_deadline(int64_t duration);

/** `weft_on_deadline`, for a time on the clock of `weft_now`. */
WEFT__API weft_arm weft_on_deadline_at(int64_t time);

/** Is chosen if no other arm is ready at once. */
WEFT__API weft_arm weft_on_default(void);

/**
 * Waits until one of the `count` arms is ready, does it, and stores its index in `*chosen`, unless
 * that is NULL. The arms must not change meanwhile. No other arm has any effect. Among several that
 * are ready it picks at random, so none starves.
 *
 * If the stream, listener or other handle of an arm is closed before the select returns, that arm
 * is chosen with -EBADF, and an item that another arm had received is back in its channel. A send
 * that a receiver has taken cannot be put back: `*chosen` then names the send.
 *
 * @return 0, or the error of the chosen arm, such as -EPIPE for a closed channel or -EINVAL for an
 *         item of the wrong size. Otherwise nothing was done and `*chosen` is `count`: -ECANCELED;
 *         -EBUSY if another select is using the arms.
 */
WEFT__API weft_async int weft_select(size_t *chosen, weft_arm *arms, size_t count);

WEFT__API weft_arm weft__on_send(weft_chan *chan, const void *item, size_t size);
WEFT__API weft_arm weft__on_recv(weft_chan *chan, void *item, size_t size);

#endif
