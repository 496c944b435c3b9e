/**
 * @file
 * Cancel tokens: the way to cancel a call from another thread.
 *
 * The child of a `fork` has none of the threads that would cancel a token which it inherited. It
 * may free the token, which does nothing; any other use stops it with a message.
 */
#ifndef WEFT_TOKEN_H
#define WEFT_TOKEN_H

#include <weft/keywords.h>

/** It belongs to no loop. Any number of calls, on any threads, may run under one token. */
typedef struct weft_token weft_token;

/** @return a token that is not cancelled, or NULL for lack of memory. */
WEFT__API weft_token *weft_token_new(void);

/**
 * Cancels the calls under `token`, later ones too, for good. Each is cancelled by its own loop, at
 * that loop's next turn. Safe from any thread, though not from a signal handler, and also when the
 * calls have ended or their loops are gone.
 */
WEFT__API void weft_token_cancel(weft_token *token);

/**
 * Frees `token`, from any thread. Calls that are running under it go on, and still get a cancel
 * that came before. None may start afterwards. NULL does nothing.
 */
WEFT__API void weft_token_free(weft_token *token);

/**
 * `await weft_with_token(token, CALL)` runs CALL in a scope that `token` cancels. CALL always runs
 * to its end, so a result that it had already won is kept. Meanwhile the loop idles instead of
 * reporting a deadlock.
 *
 * @return the result of CALL, with its type, or `int` for a narrower one. A `void` CALL counts as
 *         returning an `int`: -ECANCELED if it ended cancelled, else 0. If the loop cannot listen
 *         to other threads, CALL runs cancelled, and its -ECANCELED becomes -ENOMEM, -EMFILE or
 *         -ENFILE, or -ENOTSUP in a coroutine.
 */
#define weft_with_token(...) WEFT__WRAP(weft__with_token, #__VA_ARGS__, __VA_ARGS__)

WEFT__API weft_async int64_t weft__with_token(weft_token *token, weft__frame *call);
WEFT__FOR_EACH_RESULT(weft__with_token, weft_token *)

#endif
