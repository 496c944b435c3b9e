/**
 * @file
 * weft-uv: tasks inside a libuv loop. They run in its check phase, on its thread, so they may call
 * libuv, and libuv's callbacks may make any call of Weft that is not async.
 */
#ifndef WEFT_UV_H
#define WEFT_UV_H

/* libuv has a parameter and a member of this name. */
#pragma push_macro("async")
#undef async
#include <uv.h>
#pragma pop_macro("async")

#include <weft/embed.h>

/** A Weft loop, and the four libuv handles that drive it. Only `weft_uv_close` may close those. */
typedef struct weft_uv weft_uv;

/**
 * Makes a Weft loop that runs whenever `host` does. It keeps `uv_run` going while it has tasks, and
 * only then. Call it on the thread that runs `host`. `options` may be NULL.
 *
 * @return 0; or, with `*out` NULL and `host` as it was: -EMFILE, -ENFILE, -ENOMEM or -ENOSPC;
 *         -ENOTSUP if there is no back end.
 */
WEFT__API int weft_uv_open(weft_uv **out, uv_loop_t *host, const weft_loop_options *options);

/** @return the Weft loop, for calls such as `weft_notify`. Do not run, step or free it. */
WEFT__API weft_loop *weft_uv_loop(const weft_uv *uv);

/**
 * `void weft_uv_spawn(uv, CALL)` evaluates the arguments of CALL now and queues it as a task, from
 * anywhere on the thread, inside `uv_run` or not. The task's result is dropped.
 */
#define weft_uv_spawn(uv, ...)                                                                     \
    __extension__({                                                                                \
        weft_uv *const weft__uv = (uv);                                                            \
        weft_loop_spawn(weft_uv_loop(weft__uv), __VA_ARGS__);                                      \
        weft_uv_refresh(weft__uv);                                                                 \
    })

/**
 * Tells libuv what the Weft loop now waits for. That happens by itself in each prepare and check
 * phase, which is too early or too late only for:
 *
 * - a prepare callback that was started before `weft_uv_open`, and wakes or cancels a task;
 * - a spawn by other means than `weft_uv_spawn`, when nothing else keeps `uv_run` going.
 */
WEFT__API void weft_uv_refresh(weft_uv *uv);

typedef void weft_uv_closed(void *argument);

/**
 * Cancels the tasks as `weft_loop_cancel` does, and returns at once. `uv_run` goes on while they
 * clean up, so they can still await libuv. Once the last has ended, it closes the handles, frees
 * `uv` and calls `closed(argument)`, unless that is NULL.
 *
 * Until then `uv` may be used: a new task starts cancelled, and a second close does nothing. A task
 * may call this too. NULL does nothing.
 */
WEFT__API void weft_uv_close(weft_uv *uv, weft_uv_closed *closed, void *argument);

#endif
