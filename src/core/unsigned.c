#include "core/frame.h"
#include <weft/macros.h>

WEFT_FRAME(uint64_t, weft_unsigned) {
    weft__frame *call;
};

WEFT_BEGIN(weft_unsigned, f)
    uint64_t result;
    WEFT_AWAIT_TO(result, weft__call(f->call));
    WEFT_RETURN(result);
WEFT_END

void weft__capture_as_unsigned(void) {
    weft__frame *call = weft__this_thread.captured;
    weft__this_thread.captured = NULL;
    WEFT_START(weft_unsigned, call);
}
