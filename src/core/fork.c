#include "core/fork.h"

#ifndef WEFT_FREESTANDING
#include "core/attachment.h"
#include "core/simulation.h"
#include <stdatomic.h>

unsigned weft__generation = 1;

/* Only the thread that forks goes on in the child. */
static WEFT__PER_THREAD weft__list loops_with_wakeups;

/* Only closes descriptors and leaves a mark, since most children go on to exec. The closing cannot
 * be put off: a daemon may close all its descriptors, and reuse their numbers. */
static void in_child(void) {
    weft__generation++;
    for (weft__node *node; (node = weft__list_first(&loops_with_wakeups));) {
        weft_loop *loop = WEFT__CONTAINER(node, weft_loop, with_wakeup);
        WEFT__EACH_ATTACHMENT(each, loop)
            if (each->kind->in_child)
                each->kind->in_child(each);
        weft__loop_close_wakeup(loop);
        loop->signallers = 0;
        loop->is_forked = true;
    }
}

/* Two threads that race here both register `in_child`, which is safe to run twice. */
int weft__follow_forks(void) {
    static atomic_bool is_registered;
    int error = is_registered ? 0 : weft__os_on_fork(in_child);
    if (error == 0)
        is_registered = true;
    return error;
}

static int open_wakeup(weft_loop *loop) {
    int error = weft__follow_forks();
    if (error == 0)
        error = weft__wakeup_open(&loop->wakeup);
    if (error < 0)
        return error;
    weft__list_append(&loops_with_wakeups, &loop->with_wakeup);
    weft__time_turn();
    return 0;
}

int weft__loop_open_wakeup(weft_loop *loop) {
    weft__check_fork(loop);
    return loop->wakeup.open || weft__simulated ? 0 : open_wakeup(loop);
}

void weft__loop_close_wakeup(weft_loop *loop) {
    if (loop->wakeup.open)
        weft__list_remove(&loop->with_wakeup);
    weft__wakeup_close(&loop->wakeup);
}

void weft__renew_after_fork(weft_loop *loop) {
    WEFT__EACH_ATTACHMENT(each, loop)
        if (each->expected > each->passive)
            weft__fatal("fork", "a task in the child waits for ", each->kind->source);
    if (loop->has_host)
        weft__fatal("fork", "the descriptor from weft_loop_fd stays with the parent", "");
    loop->is_forked = false;
    loop->catch_up = (weft__catch_up){0};
    if (weft__attachment_that_polls(loop))
        weft__attachment_free_first(loop);
    int error = open_wakeup(loop);
    if (error < 0)
        weft__fatal("fork", "the child's loop cannot go on: ", weft_strerror(error));
}
#endif
