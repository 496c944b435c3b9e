/* Short busy waits for another thread, where they cost less than going to sleep. */
#ifndef WEFT_THREAD_SPIN_H
#define WEFT_THREAD_SPIN_H

#include "core/runtime.h"
#include <stdatomic.h>

/* Whether the running task should spin before it parks. Each call counts as one wait. */
bool weft__spin_may_pay(void);

/* Waits until `*flag` is false, for some tens of microseconds at most. It orders no memory. */
void weft__spin_while(const atomic_bool *flag);

/* Keeps off a lock for a moment, so that its holder does several operations while the memory is in
 * its cache. */
void weft__back_off(void);

#endif
