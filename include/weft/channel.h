/**
 * @file
 * Channels: queues of items between the tasks of one thread.
 *
 * Items are copied. Any number of tasks may send and receive, and are served in the order in which
 * they came. Each call takes the address of an item, and checks the size of its type.
 */
#ifndef WEFT_CHANNEL_H
#define WEFT_CHANNEL_H

#include <weft/keywords.h>

typedef struct weft_chan weft_chan;

/**
 * Makes a channel that holds up to `capacity` items. With none, a send waits for its receive.
 *
 * @return the channel, or NULL for lack of memory.
 */
WEFT__API weft_chan *weft_chan_new(size_t item_size, size_t capacity);

/**
 * `await weft_chan_send(chan, &item)` adds an item, waiting until there is room.
 *
 * @return 0; otherwise the item is still the caller's: -EPIPE if the channel is closed; -ECANCELED;
 *         -EINVAL if the item has the wrong size.
 */
#define weft_chan_send(chan, ...) weft__chan_send(chan, WEFT__SIZED(__VA_ARGS__))

/**
 * `await weft_chan_recv(chan, &item)` takes the oldest item, waiting until there is one.
 *
 * @return 0; -EPIPE once the channel is closed and empty; -ECANCELED, with nothing taken; -EINVAL
 *         if the item has the wrong size.
 */
#define weft_chan_recv(chan, ...) weft__chan_recv(chan, WEFT__SIZED(__VA_ARGS__))

/**
 * The same as plain functions, which give -EAGAIN instead of waiting. They need no task and take no
 * notice of cancellation, so cleanup code can empty a channel with them.
 */
#define weft_chan_try_send(chan, ...) weft__chan_try_send(chan, WEFT__SIZED(__VA_ARGS__))
#define weft_chan_try_recv(chan, ...) weft__chan_try_recv(chan, WEFT__SIZED(__VA_ARGS__))

/**
 * Closes `chan`. Waiting and later sends give -EPIPE; receives do once the items that it holds have
 * been taken. Closing it again does nothing.
 */
WEFT__API void weft_chan_close(weft_chan *chan);

/**
 * Frees `chan` and drops its items. NULL does nothing. Closing is not enough to make that safe:
 * every task that uses it must have ended or be done with it. One that is still waiting stops the
 * program.
 */
WEFT__API void weft_chan_free(weft_chan *chan);

WEFT__HOT weft_async int weft__chan_send(weft_chan *chan, const void *item, size_t size);
WEFT__HOT weft_async int weft__chan_recv(weft_chan *chan, void *item, size_t size);
WEFT__API int weft__chan_try_send(weft_chan *chan, const void *item, size_t size);
WEFT__API int weft__chan_try_recv(weft_chan *chan, void *item, size_t size);

#ifndef WEFT_FREESTANDING
WEFT__HOT int weft__chan_send4(weft_chan *chan, const void *item);
WEFT__HOT int weft__chan_send8(weft_chan *chan, const void *item);

WEFT__INLINE int weft__direct_chan_send(weft_chan *chan, const void *item, size_t size) {
    if (size == 4 || size == 8)
        return size == 4 ? weft__chan_send4(chan, item) : weft__chan_send8(chan, item);
    return weft__direct(WEFT__MACRO_AWAIT(weft__chan_send(chan, item, size)));
}

WEFT__HOT int weft__direct_chan_recv(weft_chan *chan, void *item, size_t size);
#endif

#endif
