/* The two symbols that the gdb commands look up. A shared library has them even if stripped. */
#include "core/wait.h"
#include "os/object_file.h"

/* Every program uses this variable, so a static link takes the table below along with it. */
WEFT__EXPORTED WEFT__PER_THREAD weft__context weft__current;

#ifndef WEFT_FREESTANDING

/* The order is that of `Layout` in gdb/weft_gdb/memory.py. A change to it needs a new name. */
WEFT__EXPORTED WEFT__KEPT const uint32_t weft__layout_v3[] = {
    sizeof(void *),
    offsetof(weft__thread, link),
    offsetof(weft__thread, task),
    offsetof(weft__thread, captured),
    offsetof(weft__context, loop),
    offsetof(weft__context, stack_top),
    offsetof(weft_loop, root.scope),
    offsetof(weft_loop, owned),
    offsetof(weft_loop, first_ready),
    offsetof(weft__scope, parent),
    offsetof(weft__scope, sibling),
    offsetof(weft__scope, children),
    offsetof(weft__scope, tasks),
    offsetof(weft__scope, kind),
    offsetof(weft__scope, cancelled),
    offsetof(weft__task, waiter.kind),
    offsetof(weft__task, next_ready),
    offsetof(weft__task, member),
    offsetof(weft__task, scope),
    offsetof(weft__wait_kind, name),
};

/* Has gdb load the commands for any program that links this object, if it trusts their folder. */
#ifdef WEFT_GDB_SCRIPT
WEFT__NAME_GDB_SCRIPT(WEFT_GDB_SCRIPT);
#endif

#endif
