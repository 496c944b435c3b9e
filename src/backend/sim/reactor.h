/* The reactor of a simulated host, which the network tells when a handle becomes ready. */
#ifndef WEFT_BACKEND_SIM_REACTOR_H
#define WEFT_BACKEND_SIM_REACTOR_H

#include "backend/reactor.h"

/* The start of the `object` of every simulated handle that can be watched. It starts zeroed. */
typedef struct weft__sim_source {
    /* NULL unless the handle is attached, and so stays in place. */
    weft__handle *handle;
    /* In one of its reactor's lists, while it is attached. */
    weft__node node;
    bool has_news[WEFT__DIRECTIONS];
} weft__sim_source;

typedef struct weft__sim_reactor {
    weft__reactor reactor;
    weft__backend backend;
    weft__list quiet;
    weft__list with_news;
} weft__sim_reactor;

/* `self` starts zeroed, and outlives `loop`. It takes the handles of `system`. */
void weft__sim_reactor_install(weft_loop *loop, weft__sim_reactor *self,
                               const weft__system *system);

/* Whether a poll could wake a task. */
static inline bool weft__sim_reactor_has_news(const weft__sim_reactor *self) {
    return self->reactor.attachment.expected > 0 && !weft__list_empty(&self->with_news);
}

/* Reports every handle as ready, now. */
void weft__sim_reactor_report_all(weft__sim_reactor *self);

/* Must follow whenever an attempt that would have had to wait might no longer. From any host, or
 * from none: the report comes in the next turn of the handle's own. */
void weft__sim_notify(weft__sim_source *source, weft__direction direction);

#endif
