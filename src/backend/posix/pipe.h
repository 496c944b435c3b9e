/* The native system's calls on a WEFT__PIPE. */
#ifndef WEFT_BACKEND_POSIX_PIPE_H
#define WEFT_BACKEND_POSIX_PIPE_H

#include "backend/op.h"

int weft__pipe_attempt(const weft__op *op);
int weft__pipe_shutdown(weft__handle *pipe);

#ifndef __APPLE__
typedef struct weft__sigpipe_hold {
    bool was_blocked;
    bool was_pending;
} weft__sigpipe_hold;

/* These two go round a call that has no MSG_NOSIGNAL. With `may_be_raised`, the second drops
 * the call's signal, and returns whether there was one. */
weft__sigpipe_hold weft__hold_sigpipe(void);
bool weft__release_sigpipe(weft__sigpipe_hold hold, bool may_be_raised);
#endif

#endif
