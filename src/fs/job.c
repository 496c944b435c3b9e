#include "fs/job.h"

#include "thread/pool.h"
#include <weft/macros.h>

static long job(void *op) {
    return weft__file_op_call(op);
}

static long run_on_pool(weft__file_op *op) {
    op->was_called = false;
    return op->kind == WEFT__FILE_CLOSE ? weft__offload_uncancellable(WEFT__FILE_JOBS, job, op)
                                        : weft__offload(WEFT__FILE_JOBS, job, op);
}

WEFT_FRAME(int, weft__file_perform) {
    weft__file_op *op;
};

int weft__file_perform(weft__file_op *op) {
    return WEFT_START(weft__file_perform, op);
}

WEFT_BEGIN(weft__file_perform, f)
    long result;
    WEFT_AWAIT_TO(result, run_on_pool(f->op));
    WEFT_RETURN((int)result);
WEFT_END
