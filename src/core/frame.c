/* The out-of-line half of the calling convention: frames, captures, the bounce, and misuse. */
#include "core/frame.h"

#include "core/wait.h"

WEFT__PER_THREAD weft__thread weft__this_thread = {.gate = UINTPTR_MAX, .open_gate = UINTPTR_MAX};

static inline weft__frame *set_up(weft__frame *frame, const weft__site *site) {
    frame->site = site;
    frame->parent = NULL;
    return frame;
}

static __attribute__((noinline)) weft__frame *new_frame(const weft__site *site) {
    const weft__function *function = site->function;
    return set_up(weft__alloc_slowly(function->frame_size, function->frame_alignment), site);
}

void *weft__frame_new(const weft__site *site) {
    weft__frame *frame = weft__alloc_quickly(site->function->frame_size);
    return frame ? set_up(frame, site) : new_frame(site);
}

void weft__frame_free(weft__frame *frame) {
    weft__frame_release(frame);
}

/* The outermost function of the suspension under way. */
static const char *suspended_function(void) {
    weft__task *task = weft__running();
    if (weft__this_thread.link != &task->frame)
        return WEFT__CONTAINER(weft__this_thread.link, weft__frame, parent)->site->function->name;
    return task->waiter.kind ? task->waiter.kind->name : "weft_yield, or a call that gave way";
}

void weft__unclaimed(const char *function) {
    weft__fatal(suspended_function(), "suspended, but no await claimed it before ", function);
}

void weft__await_in_switch(const weft__frame *frame) {
    weft__fatal(frame->site->function->name,
                "WEFT_AWAIT cannot stand inside a switch: use if and else", "");
}

void weft__bad_capture(const char *call) {
    if (!weft__this_thread.captured)
        weft__fatal(call, "was to be captured, but it called no async function", "");
    weft__fatal(weft__this_thread.captured->site->function->name,
                "was captured, but more than the call is written in its capture", "");
}

/* The callers unwind as for any suspension, and the call starts again on an empty stack. */
static void *bounce(const weft__site *start) {
    weft__task *task = weft__running();
    task->frame = new_frame(start);
    weft__this_thread.pause = WEFT__BOUNCE;
    weft__suspend(&task->frame->parent);
    return task->frame;
}

/* A call has stopped at the gate outside a valid capture: the stack is deep, or this is misuse. */
static __attribute__((noinline)) void *bounce_or_fail(const weft__site *start) {
    const char *name = start->function->name;
    if (weft__this_thread.resumed)
        weft__fatal(weft__this_thread.resumed->site->function->name,
                    "cannot be resumed, because its symbol leads to another definition", "");
    if (weft__suspended())
        weft__unclaimed(name);
    if (weft__this_thread.captured)
        weft__fatal(name, "is a second async call in the capture of ",
                    weft__this_thread.captured->site->function->name);
    if (!weft__running())
        weft__fatal(name, "is async, but was called outside a task: use weft_run", "");
    return bounce(start);
}

static __attribute__((noinline)) void *capture_slowly(const weft__site *start) {
    return weft__this_thread.captured = new_frame(start);
}

void *weft__stop(const weft__site *start) {
    weft__thread *thread = &weft__this_thread;
    if (WEFT__RARELY(thread->capture_depth == 0) ||
        WEFT__RARELY((uintptr_t)thread->captured | (uintptr_t)thread->link))
        return bounce_or_fail(start);
    weft__frame *frame = weft__alloc_quickly(start->function->frame_size);
    if (!frame)
        return capture_slowly(start);
    return thread->captured = set_up(frame, start);
}

void weft__call(weft__frame *call) {
    const weft__function *function = call->site->function;
    weft__this_thread.gate = UINTPTR_MAX;
    function->resume(call);
    if (weft__suspended())
        return;
    weft__current.ended = function;
    weft__frame_release(call);
}
