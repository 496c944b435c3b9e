/*
 * Deferred code that awaits runs inside a shield. Such code may end a scope or a group that was
 * begun outside it; the shield is then lifted while that happens.
 */
#ifndef WEFT_CORE_CLEANUP_H
#define WEFT_CORE_CLEANUP_H

#include "core/runtime.h"

/* Ends the running task's cleanup shield if that is its innermost scope, and says whether it did.
 * `weft__cleanup_begin` puts it back. */
bool weft__cleanup_lift(void);

/* `weft__scope_leave`, for a scope that may lie just outside a cleanup shield. */
void weft__cleanup_leave(weft__scope *scope, const char *caller);

#endif
