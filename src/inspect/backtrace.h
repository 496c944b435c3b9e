/* What the frames of a task say about it. The task must not be the running one. */
#ifndef WEFT_INSPECT_BACKTRACE_H
#define WEFT_INSPECT_BACKTRACE_H

#include "core/runtime.h"

/* The first frame from `frame` outwards that is not libweft's or an add-on's, or NULL. */
const weft__frame *weft__program_frame(const weft__frame *frame);

/* The task's innermost frame that is the program's, or NULL. */
const weft__frame *weft__task_program_frame(const weft__task *task);

/* The program's innermost site, or failing that the library's. */
const weft__site *weft__task_site(const weft__task *task);

/* The program's outermost function among the first `most_frames`, or failing that the library's. */
const char *weft__task_name(const weft__task *task, size_t most_frames);

/* What the task waits for, or NULL if it is ready. */
const char *weft__task_wait(const weft__task *task);

/* Whether the task has yet to run. */
static inline bool weft__task_is_new(const weft__task *task) {
    return task->frame->site->state == 0 && !task->frame->parent;
}

#endif
