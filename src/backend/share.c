/* Giving a host loop the descriptor of a loop's back end. */
#include <weft/embed.h>

#include "backend/reactor.h"
#include "core/fork.h"
#include <stdatomic.h>

int weft_loop_fd(weft_loop *loop) {
    weft__check_thread(loop, "weft_loop_fd");
    int error = weft__simulated ? -ENOTSUP : weft__loop_open_wakeup(loop);
    if (error < 0)
        return error;
    /* The first signal makes up for calls of `weft_loop_wake` that came before there was a host. */
    if (!atomic_exchange(&loop->has_host, true))
        weft__wakeup_signal(&loop->wakeup);
    error = weft__reactor_open(loop);
    if (error < 0)
        return error;
    weft__reactor *reactor = weft__reactor_of(loop);
    return reactor->backend->share(reactor);
}
