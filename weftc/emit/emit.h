/* The emit stage: the expanded file again, with the lowered functions in place of the originals. */
#ifndef WEFTC_EMIT_H
#define WEFTC_EMIT_H

#include "tree.h"

typedef struct emit_options {
    bool without_line_markers;
    /* The code is for a debugger and will not be optimised, so it may do more to help one. */
    bool for_debugging;
} emit_options;

/* Reports what it cannot write. */
text emit(const expansion *source, functions all, emit_options options);

/* The C type of an async function's frame. */
const char *frame_type(const function *fn);

#endif
