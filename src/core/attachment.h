/* The one way in which an upper layer keeps state in a loop, and takes part in its turns. */
#ifndef WEFT_CORE_ATTACHMENT_H
#define WEFT_CORE_ATTACHMENT_H

#include "core/runtime.h"

typedef enum weft__moment {
    WEFT__TURN_BEGINS,
    /* The task has left the ready queue, and is about to run. */
    WEFT__BEFORE_TASK,
    /* The task waits or is in the ready queue again. It is NULL if it has ended. */
    WEFT__AFTER_TASK,
    WEFT__TURN_ENDS,
} weft__moment;

/* Every hook but `free` may be NULL. */
typedef struct weft__attachment_kind {
    /* Runs once the loop's tasks have ended: for the reactor first, then newest first. */
    void (*free)(weft__attachment *self);

    /* Wakes all the tasks whose I/O has finished, waiting up to `timeout` nanoseconds for one or
     * for the loop's wake-up descriptor. It may return early. Only the loop's reactor has this
     * hook, and the loop idles in it whenever the reactor expects an event. */
    void (*poll)(weft__attachment *self, int64_t timeout);
    /* Whether the attachment holds requests that only the next poll hands to the kernel. */
    bool (*has_unsent)(const weft__attachment *self);
    /* Acts on expected events that have signalled the wake-up descriptor. False if none has. */
    bool (*collect)(weft__attachment *self);

    /* Called at once in the child of a fork. A reactor is then freed before its next use. */
    void (*in_child)(weft__attachment *self);
    /* Where the events come from, for the fatal message of a forked child that waits for one. */
    const char *source;

    /* Is called only while `observes` is set. */
    void (*observe)(weft__attachment *self, weft__moment moment, const weft__task *task);
} weft__attachment_kind;

/* The first member of the state that a layer keeps in a loop. */
struct weft__attachment {
    weft__attachment *next;
    const weft__attachment_kind *kind;
    /* Events that may yet come. With none, the loop neither polls nor collects. */
    size_t expected;
    /* How many of the expected events keep a virtual clock from jumping. */
    size_t holding_clock;
    /* How many of the expected events do not keep the loop from reporting a deadlock. */
    size_t passive;
    bool observes;
};

/* A freestanding loop has no attachments, so the compiler drops the body. */
#define WEFT__EACH_ATTACHMENT(each, loop)                                                          \
    for (weft__attachment *each = WEFT__HOSTED ? (loop)->attachments : NULL; each;                 \
         each = each->next)

/* The attachment of `loop` that is of `kind`, or NULL. */
static inline void *weft__attachment_find(const weft_loop *loop,
                                          const weft__attachment_kind *kind) {
    WEFT__EACH_ATTACHMENT(each, loop)
        if (each->kind == kind)
            return each;
    return NULL;
}

/* The reactor of `loop`, or NULL. It is kept first in the list, since all I/O looks for it. */
static inline weft__attachment *weft__attachment_that_polls(const weft_loop *loop) {
    weft__attachment *first = WEFT__HOSTED ? loop->attachments : NULL;
    return first && first->kind->poll ? first : NULL;
}

static inline void weft__attach(weft_loop *loop, weft__attachment *self,
                                const weft__attachment_kind *kind) {
    weft__attachment *first = weft__attachment_that_polls(loop);
    weft__attachment **link = first ? &first->next : &loop->attachments;
    *self = (weft__attachment){.next = *link, .kind = kind};
    *link = self;
}

static inline void weft__attachment_free_first(weft_loop *loop) {
    weft__attachment *first = loop->attachments;
    loop->attachments = first->next;
    first->kind->free(first);
}

/* Sets whether the scheduler calls the hooks of `self`. An unobserved loop runs a faster path. */
static inline void weft__attachment_observe(weft_loop *loop, weft__attachment *self, bool on) {
    loop->observers += (unsigned)on - self->observes;
    self->observes = on;
}

#endif
