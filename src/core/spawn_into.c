#include "core/frame.h"
#include "core/group.h"
#include "core/task.h"
#include <weft/macros.h>

WEFT_FRAME(int64_t, weft_spawn_into) {
    weft__frame *call;
    void *result;
    size_t size;
    size_t value_bits;
    const weft__function *function;
};

/* The nearest value to an integer result that has `value_bits` and, unless they fill its bytes or
 * it is a `bool`, a sign. */
static uint64_t nearest(const weft__function *function, uint64_t packed, size_t value_bits) {
    int64_t status = weft__status(function, packed);
    uint64_t most = UINT64_MAX >> (64 - value_bits);
    if (status < 0 && value_bits % 8 == 7)
        return (uint64_t)status < ~most ? ~most : (uint64_t)status;
    if (status < 0)
        return value_bits == 1;
    uint64_t value = status == INT64_MAX ? packed : (uint64_t)status;
    return value < most ? value : most;
}

WEFT_BEGIN(weft_spawn_into, f)
    uint64_t packed;
    WEFT_AWAIT_TO(packed, weft__call(f->call));
    weft__unpack(f->result, f->size,
                 f->value_bits ? nearest(f->function, packed, f->value_bits) : packed);
    WEFT_RETURN(f->value_bits ? weft__status(f->function, packed) : 0);
WEFT_END

void weft__spawn_into(weft_group *handle, void *result, size_t size, size_t value_bits,
                      weft__frame *call) {
    weft__task_start(weft__group_tasks(handle, "weft_spawn_into"),
                     WEFT__CAPTURE_ANY("", WEFT_START(weft_spawn_into, call, result, size,
                                                      value_bits, call->site->function)));
}
