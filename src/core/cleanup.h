/*
 * Deferred code that awaits runs inside a shield. Such code may end a scope or a group that was
 * begun outside it; the shield is then lifted while that happens.
 */
#ifndef WEFT_CORE_CLEANUP_H
#define WEFT_CORE_CLEANUP_H

#include "core/runtime.h"

/* Lifts the running task's cleanup shield if `scope` lies directly outside it, and says whether it
 * did. `weft__cleanup_begin` puts it back. */
bool weft__cleanup_lift(const weft__scope *scope);

#endif
