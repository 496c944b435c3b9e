/* The tree of scopes, and the spread of cancellation through it. */
#ifndef WEFT_CORE_SCOPE_H
#define WEFT_CORE_SCOPE_H

#include "core/runtime.h"

/* Sets `scope` up as a child of `parent`. It starts cancelled if the parent is. */
void weft__scope_attach(weft__scope *scope, weft__scope *parent);

/* Takes a scope with no tasks and no children out of the tree. */
void weft__scope_detach(weft__scope *scope);

/* The object that was declared for a scope that a task stands in. */
static inline const void *weft__scope_place(const weft__scope *scope) {
    if (scope->kind == WEFT__BLOCK_SCOPE)
        return WEFT__CONTAINER(scope, weft__held_group, block)->holder;
    return scope;
}

/* Whether the running task is in `scope`, at any depth. */
bool weft__scope_holds_caller(const weft__scope *scope);

/* Attaches `scope` under the running task's scope, and makes it the task's scope. `caller` is named
 * if no task is running. */
void weft__scope_enter(weft__scope *scope, const char *caller);

/* Returns the running task to the parent scope. `caller` is named if `scope` is not the task's. */
void weft__scope_leave(weft__scope *scope, const char *caller);

/* Cancels `top` and all below it that no shield holds off, in constant stack. */
void weft__scope_cancel(weft__scope *top);

#endif
