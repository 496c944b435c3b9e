/* The tree of scopes, and the spread of cancellation through it. */
#ifndef WEFT_CORE_SCOPE_H
#define WEFT_CORE_SCOPE_H

#include "core/runtime.h"

/* Sets `scope` up as a child of `parent`, cancelled if that is. */
void weft__scope_attach(weft__scope *scope, weft__scope *parent);

/* The same under the running task's scope, and makes it the task's scope. `caller` is named if no
 * task is running. */
void weft__scope_enter(weft__scope *scope, const char *caller);

/* Stops the program, naming `caller`, unless `scope` is the running task's scope. */
void weft__scope_check_innermost(const weft__scope *scope, const char *caller);

/* Makes that check, and returns the running task to the parent scope. */
void weft__scope_leave(weft__scope *scope, const char *caller);

/* Cancels `top` and all below it that no shield holds off, in constant stack. */
void weft__scope_cancel(weft__scope *top);

#endif
