/**
 * @file
 * Scopes: stretches of a task that can be cancelled, by a timer or by other code, or that are
 * shielded from that. docs/cancellation.md gives the rules.
 */
#ifndef WEFT_SCOPE_H
#define WEFT_SCOPE_H

#include <stdbool.h>
#include <weft/keywords.h>

/** It starts zeroed, may begin again once it has ended, and must not move in between. */
typedef struct weft_scope {
    int64_t weft__private[24];
} weft_scope;

/** Declares a scope, from here to the end of the block, that `weft_scope_cancel` can cancel. */
#define WEFT_SCOPE(name)                                                                           \
    weft_scope name = {{0}};                                                                       \
    weft_scope_begin(&(name));                                                                     \
    weft_defer weft_scope_end(&(name))

/** `WEFT_DEADLINE(name, duration)` is a `WEFT_SCOPE` that is cancelled once that has passed. */
#define WEFT_DEADLINE(name, ...)                                                                   \
    weft_scope name = {{0}};                                                                       \
    weft_deadline_begin(&(name), __VA_ARGS__);                                                     \
    weft_defer weft_scope_end(&(name))

/** `WEFT_DEADLINE_AT(name, time)` is the same, for a time on the clock of `weft_now`. */
#define WEFT_DEADLINE_AT(name, ...)                                                                \
    weft_scope name = {{0}};                                                                       \
    weft_deadline_begin_at(&(name), __VA_ARGS__);                                                  \
    weft_defer weft_scope_end(&(name))

/**
 * `WEFT_SHIELD(name, grace)` is a `WEFT_SCOPE` that a cancel from outside reaches only `grace`
 * later. If the task is cancelled already, the grace starts here. `WEFT_FOREVER` keeps cancels out
 * for good.
 */
#define WEFT_SHIELD(name, ...)                                                                     \
    weft_scope name = {{0}};                                                                       \
    weft_shield_begin(&(name), __VA_ARGS__);                                                       \
    weft_defer weft_scope_end(&(name))

/**
 * Cancels `scope`, for good. Any code on the loop's thread may call it. A zeroed scope will begin
 * cancelled, so a task can be cancelled before it has started. An ended scope is left alone.
 */
WEFT__API void weft_scope_cancel(weft_scope *scope);

/**
 * Moves the deadline of `scope` to `duration` from now, or gives it one. It comes too late for a
 * scope that is cancelled or has ended, which is left alone. A shield has no deadline to move.
 */
WEFT__API void weft_deadline_reset(weft_scope *scope, int64_t duration);

/** `weft_deadline_reset`, to a time on the clock of `weft_now`. */
WEFT__API void weft_deadline_reset_at(weft_scope *scope, int64_t time);

/**
 * @return whether `scope` was cancelled because its own deadline or grace ran out, and not by
 *         something earlier. It holds after the end.
 */
WEFT__API bool weft_scope_expired(const weft_scope *scope);

/** @return whether `scope` is cancelled, from whatever cause. It holds after the end. */
WEFT__API bool weft_scope_cancelled(const weft_scope *scope);

/** @return whether the running task's operations give -ECANCELED. False outside a task. */
WEFT__API bool weft_cancelled(void);

/** What the block macros start with, for the macro form. Only a task may call them. */
WEFT__API void weft_scope_begin(weft_scope *scope);
WEFT__API void weft_deadline_begin(weft_scope *scope, int64_t duration);
WEFT__API void weft_deadline_begin_at(weft_scope *scope, int64_t time);
WEFT__API void weft_shield_begin(weft_scope *scope, int64_t grace);

/**
 * Ends `scope`. A task ends its scopes and groups in the reverse of the order in which it began
 * them. A zeroed or ended scope is left alone.
 */
WEFT__API void weft_scope_end(weft_scope *scope);

/**
 * `await weft_timeout(duration, CALL)` runs CALL and cancels it once `duration` has passed. CALL
 * always runs to its end, so a result that it had already won is kept.
 *
 * @return the result of CALL, with its type, or `int` for a narrower one. -ECANCELED becomes
 *         -ETIMEDOUT if this timer fired and the caller is not cancelled itself; an unsigned result
 *         is never changed. A `void` CALL counts as returning an `int`: -ECANCELED if it ended
 *         cancelled, else 0.
 */
#define weft_timeout(...) WEFT__WRAP(weft__timeout, #__VA_ARGS__, __VA_ARGS__)

WEFT__HOT weft_async int64_t weft__timeout(int64_t duration, weft__frame *call);
WEFT__FOR_EACH_RESULT(weft__timeout, int64_t)

#endif
