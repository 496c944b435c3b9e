#include "thread/callback.h"

#include "core/fork.h"
#include "core/scope.h"
#include "core/simulation.h"
#include "core/wait.h"

typedef struct running_callback {
    weft__node node;
    const weft__job *job;
    /* Tells the callback's own tasks from the others of its task's scope. */
    weft__scope scope;
} running_callback;

/* Oldest first. It holds at most one for each job that has a thread. */
static WEFT__PER_THREAD weft__list under_way;

long weft_blocking_await(weft_blocking_callback *callback, void *argument) {
    if (weft__simulated)
        return -ENOTSUP;
    if (!weft__in_job())
        return -EPERM;
    weft__callback request = {
        .function = callback, .argument = argument, .has_news = WEFT__CONDITION_INITIALIZER};
    weft__job_ask(&request);
    weft__condition_destroy(&request.has_news);
    return request.result;
}

weft__callback *weft__callback_around(const weft_pool *pool) {
    weft__callback *innermost = NULL;
    for (weft__node *node = weft__list_first(&under_way); node;
         node = weft__list_next(&under_way, node)) {
        const running_callback *each = WEFT__CONTAINER(node, running_callback, node);
        if (each->job->pool == pool && each->job->generation == weft__generation &&
            weft__scope_holds_caller(&each->scope))
            innermost = each->job->callback;
    }
    return innermost;
}

WEFT_FRAME(void, weft__callback_run) {
    running_callback self;
};

void weft__callback_run(const weft__job *job) {
    WEFT_START(weft__callback_run, {.job = job});
}

WEFT_BEGIN(weft__callback_run, f)
    weft__callback *callback = f->self.job->callback;
    long result;
    weft__job_begin_callback(f->self.job);
    weft__scope_enter(&f->self.scope, "weft_blocking_await");
    weft__list_append(&under_way, &f->self.node);
    WEFT_AWAIT_TO(result, callback->function(callback->argument));
    weft__list_remove(&f->self.node);
    weft__scope_leave(&f->self.scope, "weft_blocking_await");
    f->self.job->callback->result = result;
WEFT_END
