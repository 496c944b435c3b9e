#include "inspect/backtrace.h"

#include "core/locals.h"
#include "core/wait.h"
#include <string.h>

static bool is_library(const weft__frame *frame) {
    return strcmp(frame->site->file, WEFT__LIBRARY_FILE) == 0;
}

static bool is_public(const char *name) {
    const size_t length = strlen("weft_");
    return strncmp(name, "weft_", length) == 0 && name[length] != '_';
}

/* The library's functions that only run a captured call. gdb/weft_gdb/calls.py has the same list.
 */
static const char *const wrappers[] = {
    "weft_generator",  "weft_race_call", "weft_run",      "weft_sim_spawn",
    "weft_spawn_into", "weft_timeout",   "weft_unsigned", "weft_with_token",
};

static const char *name_of(const weft__frame *frame) {
    return frame->site->function->name;
}

static bool is_wrapper(const weft__frame *frame) {
    if (!is_library(frame))
        return false;
    for (size_t i = 0; i < sizeof wrappers / sizeof *wrappers; i++)
        if (strcmp(name_of(frame), wrappers[i]) == 0)
            return true;
    return false;
}

static const weft__frame *wrapped_call(const weft__frame *wrapper) {
    return *(const weft__frame *const *)weft__locals_of(wrapper);
}

/* A call is linked to its task only once it suspends, so until then a wrapper hides it. */
static const weft__frame *innermost(const weft__task *task) {
    const weft__frame *frame = task->frame;
    while (weft__task_is_new(task) && is_wrapper(frame))
        frame = wrapped_call(frame);
    return frame;
}

const weft__frame *weft__program_frame(const weft__frame *frame) {
    while (frame && is_library(frame))
        frame = frame->parent;
    return frame;
}

const weft__frame *weft__task_program_frame(const weft__task *task) {
    return weft__program_frame(innermost(task));
}

const weft__site *weft__task_site(const weft__task *task) {
    const weft__frame *frame = weft__task_program_frame(task);
    return (frame ? frame : innermost(task))->site;
}

const char *weft__task_name(const weft__task *task, size_t most_frames) {
    const weft__frame *chosen = innermost(task);
    for (const weft__frame *frame = chosen->parent; frame && most_frames-- > 0;
         frame = frame->parent)
        if (!is_library(frame) || (is_library(chosen) && !is_wrapper(frame)))
            chosen = frame;
    return name_of(chosen);
}

const char *weft__task_wait(const weft__task *task) {
    if (!task->waiter.kind)
        return NULL;
    /* The call that the program made says more than the wait that it is built on. */
    const char *wait = task->waiter.kind->name;
    for (const weft__frame *frame = task->frame; frame && is_library(frame) && !is_wrapper(frame);
         frame = frame->parent)
        if (is_public(name_of(frame)))
            wait = name_of(frame);
    return wait;
}
