/* The out-of-line half of the calling convention: frames, captures, the bounce, and misuse. */
#include "core/frame.h"

#include "core/wait.h"

WEFT__PER_THREAD weft__thread weft__thread_v1 = {.gate = UINTPTR_MAX};
WEFT__PER_THREAD weft__context weft__current = {.task_gate = UINTPTR_MAX};

static weft__frame *new_frame(const weft__site *site) {
    weft__frame *frame = weft__alloc(site->function->frame_size, site->function->frame_alignment);
    *frame = (weft__frame){.site = site};
    return frame;
}

void *weft__frame_new(const weft__site *site) {
    return new_frame(site);
}

void weft__frame_free(weft__frame *frame) {
    weft__frame_release(frame);
}

/* The outermost function of the suspension under way. */
static const char *suspended_function(void) {
    weft__task *task = weft__current.task;
    if (weft__thread_v1.link != &task->frame)
        return WEFT__CONTAINER(weft__thread_v1.link, weft__frame, parent)->site->function->name;
    return task->waiter.kind ? task->waiter.kind->name : "weft_yield, or a call that gave way";
}

void weft__unclaimed(const char *function) {
    weft__port_fatal(suspended_function(), "suspended, but no await claimed it before ", function);
}

void weft__await_in_switch(const weft__frame *frame) {
    weft__port_fatal(frame->site->function->name,
                     "WEFT_AWAIT cannot stand inside a switch: use if and else", "");
}

static void *capture(const weft__site *start) {
    if (weft__current.captured)
        weft__port_fatal(start->function->name, "is a second async call in the capture of ",
                         weft__current.captured->site->function->name);
    weft__current.captured = new_frame(start);
    return weft__current.captured;
}

/* The callers unwind as for any suspension, and the call starts again on an empty stack. */
static void *bounce(const weft__site *start) {
    weft__task *task = weft__current.task;
    task->frame = new_frame(start);
    weft__current.bounced = true;
    weft__suspend(&task->frame->parent);
    return task->frame;
}

void *weft__stop(const weft__site *start) {
    if (weft__thread_v1.reentry)
        weft__port_fatal(weft__thread_v1.reentry->frame->site->function->name,
                         "cannot be resumed, because its symbol leads to another definition", "");
    if (weft__suspended())
        weft__unclaimed(start->function->name);
    if (weft__current.capture_depth > 0)
        return capture(start);
    if (!weft__current.task)
        weft__port_fatal(start->function->name,
                         "is async, but was called outside a task: use weft_run", "");
    return bounce(start);
}

void weft__capture_begin(void) {
    if (weft__current.captured)
        weft__port_fatal(weft__current.captured->site->function->name,
                         "was captured, but more than the call is written in its capture", "");
    weft__current.capture_depth++;
    weft__thread_v1.gate = UINTPTR_MAX;
}

weft__frame *weft__capture_end(const char *call) {
    weft__frame *frame = weft__current.captured;
    if (!frame)
        weft__port_fatal(call, "was to be captured, but it called no async function", "");
    weft__current.captured = NULL;
    if (--weft__current.capture_depth == 0 && !weft__suspended())
        weft__thread_v1.gate = weft__current.task_gate;
    return frame;
}

typedef struct call_frame {
    weft__frame header;
    size_t result_size;
    long result;
} call_frame;

static void *widen_result(weft__frame *header, const void *awaited) {
    call_frame *frame = (call_frame *)header;
    frame->result = weft__result_value(awaited, frame->result_size);
    return &frame->result;
}

long weft__call(weft__frame *call) {
    static const weft__function function = {widen_result, "weft__call", sizeof(call_frame),
                                            _Alignof(call_frame), sizeof(long)};
    static const weft__site site = {&function, __FILE__, __LINE__, 1};

    size_t result_size = call->site->function->result_size;
    const void *result = call->site->function->resume(call, NULL);
    if (result) {
        long value = weft__result_value(result, result_size);
        weft__frame_release(call);
        return value;
    }
    /* Only a result of another width needs a frame between the call and its parent. */
    if (result_size != sizeof(long)) {
        call_frame *frame = (call_frame *)new_frame(&site);
        frame->result_size = result_size;
        weft__link(&frame->header, &site);
    }
    return 0;
}
