/* Finding the other copies of libweft in the process. They share no symbol with this one. */
#ifndef WEFT_OS_COPIES_H
#define WEFT_OS_COPIES_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* What a copy stores while it stands aside. Only that copy knows the meaning. */
typedef struct weft__aside {
    uintptr_t words[4];
} weft__aside;

/* Copies of different releases read this, so a change needs a new `NOTE_TYPE` in posix/copies.c. */
typedef struct weft__copy {
    /* While this is clear, the copy is being loaded or unloaded, and the rest is not to be used. */
    atomic_bool is_ready;
    /* The process has held another copy. */
    atomic_bool has_company;
    /* Whether the calling thread is in a task or a capture of this copy, which is not standing
     * aside. At most one copy is active on a thread. */
    bool (*is_active)(void);
    /* Until `come_back`, any async call of this copy on the calling thread stops the program. */
    void (*stand_aside)(weft__aside *saved);
    void (*come_back)(const weft__aside *saved);
} weft__copy;

extern weft__copy weft__own_copy;

static inline bool weft__has_company(void) {
    return atomic_load_explicit(&weft__own_copy.has_company, memory_order_relaxed);
}

/* Gives the first other copy that is ready and that `matches`, or NULL. No copy is unloaded during
 * the search. On a system without ELF it finds none. */
weft__copy *weft__find_copy(bool (*matches)(weft__copy *other));

#endif
