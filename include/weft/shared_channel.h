/**
 * @file
 * Shared channels: queues of items between threads.
 *
 * They work as the channels of weft/channel.h do, but any number of tasks on any loops, and plain
 * threads too, may use one at once. What a sender wrote before its send is visible to the receiver.
 * No call here is safe in a signal handler.
 *
 * While a task waits on one, its loop idles instead of reporting a deadlock. An async call or an
 * arm that has to wait can also give, with nothing done: -ENOMEM, -EMFILE or -ENFILE if the loop
 * cannot listen to other threads; -ENOTSUP in a coroutine.
 *
 * The child of a `fork` has none of the threads at the other end of a channel which it inherited.
 * It may close or free the channel, which does nothing; any other use stops it with a message.
 */
#ifndef WEFT_SHARED_CHANNEL_H
#define WEFT_SHARED_CHANNEL_H

#include <weft/select.h>

typedef struct weft_shared_chan weft_shared_chan;

/**
 * Makes a channel that holds up to `capacity` items. With none, a send waits for its receive.
 *
 * @return the channel, or NULL for lack of memory.
 */
WEFT__API weft_shared_chan *weft_shared_chan_new(size_t item_size, size_t capacity);

/**
 * `await weft_shared_chan_send(chan, &item)` adds an item, waiting until there is room.
 *
 * @return 0; otherwise the item is still the caller's: -EPIPE if the channel is closed; -ECANCELED;
 *         -EINVAL if the item has the wrong size; -EBADF if the channel was freed meanwhile.
 */
#define weft_shared_chan_send(chan, ...) weft__shared_chan_send(chan, WEFT__SIZED(__VA_ARGS__))

/**
 * `await weft_shared_chan_recv(chan, &item)` takes the oldest item, waiting until there is one.
 *
 * @return 0; -EPIPE once the channel is closed and empty; -ECANCELED, with nothing taken; -EINVAL
 *         if the item has the wrong size; -EBADF if the channel was freed meanwhile.
 */
#define weft_shared_chan_recv(chan, ...) weft__shared_chan_recv(chan, WEFT__SIZED(__VA_ARGS__))

/**
 * The same as plain functions, which give -EAGAIN instead of waiting. An item or a free place that
 * a waiting select has been offered does not count, until that select takes it or passes it on.
 */
#define weft_shared_chan_try_send(chan, ...)                                                       \
    weft__shared_chan_try_send(chan, WEFT__SIZED(__VA_ARGS__))
#define weft_shared_chan_try_recv(chan, ...)                                                       \
    weft__shared_chan_try_recv(chan, WEFT__SIZED(__VA_ARGS__))

/**
 * The same as plain functions that block the thread, for threads with no loop and for a pool's
 * jobs. In a job whose task is cancelled, before or during the call, they give -ECANCELED with
 * nothing sent or taken. To end another thread's wait, close the channel.
 */
#define weft_shared_chan_blocking_send(chan, ...)                                                  \
    weft__shared_chan_blocking_send(chan, WEFT__SIZED(__VA_ARGS__))
#define weft_shared_chan_blocking_recv(chan, ...)                                                  \
    weft__shared_chan_blocking_recv(chan, WEFT__SIZED(__VA_ARGS__))

/**
 * `weft_arm weft_on_shared_send(chan, &item)` and `weft_on_shared_recv(chan, &item)`, with the
 * results of the calls above. An arm for a NULL channel is never chosen.
 *
 * A channel with no capacity needs a sender that is bound to go through with it. There the sending
 * arm is chosen at once with -ENOTSUP, and a try to send does not reach a receiving arm.
 */
#define weft_on_shared_send(chan, ...) weft__on_shared_send(chan, WEFT__SIZED(__VA_ARGS__))
#define weft_on_shared_recv(chan, ...) weft__on_shared_recv(chan, WEFT__SIZED(__VA_ARGS__))

/**
 * Closes `chan`, from any thread. Waiting and later sends give -EPIPE; receives do once the items
 * that it holds have been taken. Closing it again does nothing.
 */
WEFT__API void weft_shared_chan_close(weft_shared_chan *chan);

/**
 * Frees `chan` and drops its items, from any thread. NULL does nothing. Calls that are waiting give
 * -EBADF, but no thread may still be about to make one. A call whose effect the caller has seen,
 * such as the send of the item that it has just received, need not have returned.
 */
WEFT__API void weft_shared_chan_free(weft_shared_chan *chan);

WEFT__API weft_async int weft__shared_chan_send(weft_shared_chan *chan, const void *item,
                                                size_t size);
WEFT__API weft_async int weft__shared_chan_recv(weft_shared_chan *chan, void *item, size_t size);
WEFT__API int weft__shared_chan_try_send(weft_shared_chan *chan, const void *item, size_t size);
WEFT__API int weft__shared_chan_try_recv(weft_shared_chan *chan, void *item, size_t size);
WEFT__API int weft__shared_chan_blocking_send(weft_shared_chan *chan, const void *item,
                                              size_t size);
WEFT__API int weft__shared_chan_blocking_recv(weft_shared_chan *chan, void *item, size_t size);
WEFT__API weft_arm weft__on_shared_send(weft_shared_chan *chan, const void *item, size_t size);
WEFT__API weft_arm weft__on_shared_recv(weft_shared_chan *chan, void *item, size_t size);

#endif
