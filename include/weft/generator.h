/**
 * @file
 * Generators: an async function hands items to a consumer, one at a time and only on demand.
 *
 * The function runs as a task of its own, so it may await anything between items, and its deadlines
 * and shields never reach the consumer. Nor does a cancel of the consumer reach it: freeing it
 * does.
 */
#ifndef WEFT_GENERATOR_H
#define WEFT_GENERATOR_H

#include <weft/keywords.h>

typedef struct weft_generator weft_generator;

/**
 * `await weft_emit(&item)` gives a copy of an item to the consumer, and waits until that is done
 * with it and the next one is wanted. The function of a generator or a coroutine may call it at any
 * depth, and so may the tasks of the groups that it declares. It rests until then whatever its own
 * scopes do, so the item may point into its locals. If the consumer stops instead, the task goes on
 * cancelled.
 *
 * @return 0 if the consumer has the item; otherwise it is still the caller's: -ECANCELED; -EINVAL
 * if it has the wrong size; -EPERM outside a generator or coroutine.
 */
#define weft_emit(...) weft__emit(WEFT__SIZED(__VA_ARGS__))

/**
 * `weft_generator *weft_generator_new(item_size, CALL)` evaluates the arguments of CALL now. The
 * call starts at the first `weft_generator_next`, on that caller's loop. Never NULL: its memory is
 * a frame's.
 */
#define weft_generator_new(...)                                                                    \
    WEFT__HAND_TO(weft__generator_new)(WEFT__CAPTURE_LAST(#__VA_ARGS__, __VA_ARGS__))

/**
 * `WEFT_GENERATOR(name, type, CALL)` declares `weft_generator *name`, for items of `type`, and
 * frees it at the end of the block.
 */
#define WEFT_GENERATOR(name, type, ...)                                                            \
    weft_generator *const name = WEFT__HAND_TO(weft__generator_new)(                               \
        sizeof(type), WEFT__CAPTURE(#__VA_ARGS__, __VA_ARGS__));                                   \
    weft_defer weft_await weft_generator_free(name)

/**
 * `await weft_generator_next(generator, &item)` runs the generator until it emits an item.
 *
 * An item that could hold a pointer is lent, so what it points to stays intact: other
 * consumers wait until the calling task asks for the next, calls `weft_generator_release` or ends.
 * A task that it is waiting for in `weft_join` may go on in its stead.
 *
 * @return 0; -EPIPE once CALL has ended, whatever `weft_generator_result` is; -ECANCELED, with
 *         nothing taken, so the next call gets the item; -EINVAL if the item has the wrong size;
 *         -EDEADLK if the caller is the generator itself.
 */
#define weft_generator_next(generator, ...)                                                        \
    weft__generator_next(generator, WEFT__SIZED(__VA_ARGS__))

/** Ends the calling task's loan of an item, so that other consumers can work alongside it. */
WEFT__API void weft_generator_release(weft_generator *generator);

/** @return the result of CALL as the nearest `long`; 0 if it is `void` or has not ended. */
WEFT__API long weft_generator_result(const weft_generator *generator);

/**
 * Cancels the generator, waits without limit until its call has ended, and frees it. A call that
 * had not started runs too, cancelled, so its defers always do. NULL does nothing.
 */
WEFT__API weft_async void weft_generator_free(weft_generator *generator);

WEFT__HOT weft_async int weft__emit(const void *item, size_t size);
WEFT__API weft_generator *weft__generator_new(size_t item_size, weft__frame *call);
WEFT__HOT weft_async int weft__generator_next(weft_generator *generator, void *item, size_t size);

#ifndef WEFT_FREESTANDING
WEFT__HOT int weft__generator_next4(weft_generator *generator, void *item);
WEFT__HOT int weft__generator_next8(weft_generator *generator, void *item);

WEFT__INLINE int weft__direct_generator_next(weft_generator *generator, void *item, size_t size) {
    if (item != NULL && (size == 4 || size == 8))
        return (size == 4 ? weft__generator_next4 : weft__generator_next8)(generator, item);
    return weft__direct(WEFT__MACRO_AWAIT(weft__generator_next(generator, item, size)));
}

WEFT__INLINE int weft__direct_emit(const void *item, size_t size) {
    if (__builtin_expect(weft__this_thread.wanted == 1 + size, 1)) {
        weft__this_thread.item = item;
        return weft__emits;
    }
    return weft__direct(WEFT__MACRO_AWAIT(weft__emit(item, size)));
}
#endif

#endif
