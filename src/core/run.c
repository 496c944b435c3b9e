/* One call on a loop of its own. */
#include "core/frame.h"
#include "core/loop.h"
#include "core/scope.h"
#include <weft/macros.h>

typedef struct outcome {
    size_t unfinished;
    int result;
} outcome;

WEFT_FRAME(void, weft_run) {
    weft__frame *call;
    outcome *outcome;
    const weft__function *function;
};

WEFT_BEGIN(weft_run, f)
    uint64_t result;
    f->function = f->call->site->function;
    WEFT_AWAIT_TO(result, weft__call(f->call));
    f->outcome->result = weft__nearest_int(weft__status(f->function, result));
    f->outcome->unfinished = 0;
    weft__scope_cancel(&weft__current.loop->root.scope);
WEFT_END

/* No failure may keep the captured call from running. A hosted loop is not on the stack, so that it
 * is still there to report a `longjmp` out of it. */
int weft__run_alone(const weft_loop_options *options, weft__frame *call, int *result) {
    weft_loop on_stack;
    weft_loop *loop = &on_stack;
    while (WEFT__HOSTED && !(loop = weft__os_alloc(sizeof *loop, _Alignof(weft_loop))))
        weft__out_of_memory(sizeof *loop);
    outcome main = {.unfinished = 1};
    weft__loop_open(loop, options);
    weft__loop_spawn(loop, WEFT__CAPTURE_ANY("", WEFT_START(weft_run, call, &main)));
    int error = weft__loop_finish(loop, &main.unfinished, "weft_run");
    weft__loop_close(loop, "weft_run");
    if (WEFT__HOSTED)
        weft__os_free(loop);
    *result = main.result;
    return error;
}

int weft__run(const weft_loop_options *options, weft__frame *call) {
    int result;
    int error = weft__run_alone(options, call, &result);
    return error < 0 ? error : result;
}
