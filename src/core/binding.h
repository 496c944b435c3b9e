/* What a scope inherits from those round it. */
#ifndef WEFT_CORE_BINDING_H
#define WEFT_CORE_BINDING_H

#include "core/runtime.h"

/* The outermost group at or above `scope`: the loop's root, or one that an object owns. */
static inline weft__group *weft__outermost(const weft__scope *scope) {
    return scope->outermost;
}

#endif
