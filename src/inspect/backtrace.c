#include "inspect/backtrace.h"

#include "core/wait.h"
#include <string.h>

static bool is_library(const weft__frame *frame) {
    return strcmp(frame->site->file, WEFT__LIBRARY_FILE) == 0;
}

static bool is_public(const char *name) {
    const size_t length = strlen("weft_");
    return strncmp(name, "weft_", length) == 0 && name[length] != '_';
}

const weft__frame *weft__program_frame(const weft__frame *frame) {
    while (frame && is_library(frame))
        frame = frame->parent;
    return frame;
}

const weft__site *weft__task_site(const weft__task *task) {
    const weft__frame *frame = weft__program_frame(task->frame);
    return (frame ? frame : task->frame)->site;
}

const char *weft__task_name(const weft__task *task, size_t most_frames) {
    const weft__frame *chosen = task->frame;
    for (const weft__frame *frame = chosen->parent; frame && most_frames-- > 0;
         frame = frame->parent)
        if (!is_library(frame) || is_library(chosen))
            chosen = frame;
    return chosen->site->function->name;
}

const char *weft__task_wait(const weft__task *task) {
    if (!task->waiter.kind)
        return NULL;
    /* A wait that many calls share, such as for a descriptor, takes the name of the call. */
    const char *wait = task->waiter.kind->name;
    const char *call = task->frame->site->function->name;
    return !is_public(wait) && is_library(task->frame) && is_public(call) ? call : wait;
}
