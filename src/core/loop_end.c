/* Cancelling a loop's tasks, and freeing it. */
#include "core/loop.h"

#include "core/allocator.h"
#include "core/attachment.h"
#include "core/fork.h"
#include "core/scope.h"
#include "core/wait.h"
#include "core/waker.h"

void weft__loop_cancel_owned(weft_loop *loop) {
    const weft__list *groups = &loop->owned.children;
    weft__scope_cancel(&loop->owned);
    for (weft__node *node = weft__list_first(groups); node; node = weft__list_next(groups, node)) {
        weft__group *group = WEFT__CONTAINER(node, weft__group, scope.sibling);
        if (group->stop)
            group->stop(group);
    }
}

static void cancel_owned(weft__waiter *joiner, int result) {
    (void)result;
    weft__loop_cancel_owned(WEFT__CONTAINER(joiner, weft_loop, root_joiner));
}

void weft_loop_cancel(weft_loop *loop) {
    static const weft__wait_kind joining = {.name = "weft_loop_cancel", .wake = cancel_owned};
    weft__check_thread(loop, "weft_loop_cancel");
    if (loop->root.scope.cancelled)
        return;
    weft__scope_cancel(&loop->root.scope);
    if (loop->root.running == 0) {
        weft__loop_cancel_owned(loop);
        return;
    }
    loop->root_joiner.kind = &joining;
    weft__list_append(&loop->root.joiners, &loop->root_joiner.node);
}

void weft__loop_close(weft_loop *loop, const char *caller) {
    weft__check_thread(loop, caller);
    /* Nobody is left to move a paused clock, so a cleanup's grace would never run out. */
    loop->clock_is_paused = false;
    /* The tasks of objects go last, since the cleanup of the others may need them. */
    weft__scope_cancel(&loop->root.scope);
    weft__loop_run_while(loop, &loop->root.running, caller);
    weft__loop_cancel_owned(loop);
    if (weft__loop_finish(loop, &loop->task_count, caller) < 0)
        weft__fatal(caller, "a cancelled task waits for something that cannot happen", "");
    /* These are groups and generators that their owners have not freed yet. */
    for (weft__node *node; (node = weft__list_first(&loop->owned.children));)
        weft__scope_detach(WEFT__CONTAINER(node, weft__scope, sibling));
    while (WEFT__HOSTED && loop->attachments)
        weft__attachment_free_first(loop);
    weft__wakers_close(loop);
    weft__loop_close_wakeup(loop);
    weft__allocator_trim();
}

void weft_loop_free(weft_loop *loop) {
    if (!loop)
        return;
    weft__loop_close(loop, "weft_loop_free");
    weft__os_free(loop);
}
