#include "inspect/backtrace.h"

#include "core/locals.h"
#include "core/wait.h"
#include <string.h>

/* An add-on's sites give its name as their file: "libweft-tls", with no folder and no suffix. */
static bool is_addon(const weft__frame *frame) {
    const char *file = frame->site->file;
    return strncmp(file, WEFT__LIBRARY_FILE "-", strlen(WEFT__LIBRARY_FILE "-")) == 0 &&
           file[strcspn(file, "./")] == '\0';
}

static bool is_library(const weft__frame *frame) {
    return strcmp(frame->site->file, WEFT__LIBRARY_FILE) == 0 || is_addon(frame);
}

static bool is_public(const char *name) {
    return strncmp(name, "weft_", strlen("weft_")) == 0 && !strstr(name, "__");
}

/* The library's functions that only run a captured call. gdb/weft_gdb/calls.py has the same list.
 */
static const char *const wrappers[] = {
    "weft_generator",  "weft_limited_task", "weft_race_call", "weft_run",        "weft_sim_spawn",
    "weft_spawn_into", "weft_timeout",      "weft_unsigned",  "weft_with_token",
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
    /* The call that the program made says more than the wait that it is built on. After a tail
     * await that call has no frame, and then the add-on's name must do. */
    const char *wait = task->waiter.kind->name;
    bool is_wrapped = false;
    for (const weft__frame *frame = task->frame; frame && is_library(frame);
         frame = frame->parent) {
        is_wrapped |= is_wrapper(frame);
        if (is_addon(frame))
            wait = is_public(name_of(frame)) ? name_of(frame) : frame->site->file;
        else if (!is_wrapped && is_public(name_of(frame)))
            wait = name_of(frame);
    }
    return wait;
}
