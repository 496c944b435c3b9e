/* One call on a loop of its own. */
#include "core/frame.h"
#include "core/loop.h"
#include "core/scope.h"
#include <weft/macros.h>

typedef struct outcome {
    size_t unfinished;
    long result;
} outcome;

WEFT_FRAME(void, weft_run) {
    weft__frame *call;
    outcome *outcome;
};

WEFT_BEGIN(weft_run, f)
    WEFT_AWAIT(weft__call(f->call));
    f->outcome->result = weft__call_result();
    f->outcome->unfinished = 0;
    weft__scope_cancel(&weft__current.loop->root.scope);
WEFT_END

/* The loop is on the stack, so that no failure can keep the captured call from running. */
int weft__run_alone(const weft_loop_options *options, weft__frame *call, int *result) {
    weft_loop loop;
    outcome main = {.unfinished = 1};
    weft__loop_open(&loop, options);
    weft_loop_spawn(&loop, WEFT_START(weft_run, call, &main));
    int error = weft__loop_finish(&loop, &main.unfinished, "weft_run");
    weft__loop_close(&loop, "weft_run");
    *result = weft__nearest_int(main.result);
    return error;
}

int weft__run(const weft_loop_options *options, weft__frame *call) {
    int result;
    int error = weft__run_alone(options, call, &result);
    return error < 0 ? error : result;
}
