/* Tells a call that an object which it names is being closed. */
#ifndef WEFT_CORE_GUARD_H
#define WEFT_CORE_GUARD_H

#include "core/list.h"

/* A zeroed guard is in no list. */
typedef struct weft__guard {
    weft__node node;
    /* Called while the object is still whole, once the guard has left its list. */
    void (*closing)(struct weft__guard *guard);
} weft__guard;

static inline void weft__guard_add(weft__list *guards, weft__guard *guard,
                                   void (*closing)(weft__guard *)) {
    guard->closing = closing;
    weft__list_append(guards, &guard->node);
}

/* Returns whether the guard was in a list. */
static inline bool weft__guard_remove(weft__guard *guard) {
    if (!guard->node.next)
        return false;
    weft__list_remove(&guard->node);
    guard->node.next = NULL;
    return true;
}

/* Calls the newest guard first, so that items which guards put back regain their order. */
static inline void weft__guards_tell(weft__list *guards) {
    while (!weft__list_empty(guards)) {
        weft__guard *guard = (weft__guard *)guards->ends.previous;
        weft__guard_remove(guard);
        guard->closing(guard);
    }
}

static inline void weft__guards_forget(weft__list *guards) {
    while (!weft__list_empty(guards))
        weft__guard_remove((weft__guard *)weft__list_first(guards));
}

#endif
