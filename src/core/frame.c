/* The out-of-line half of the calling convention: frames, captures, the bounce, and misuse. */
#include "core/frame.h"

#include "core/copies.h"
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

void weft__link(weft__frame *frame, int why) {
    if (why < weft__unwinds) {
        if (weft__suspended())
            weft__unclaimed(frame->site->function->name);
        weft__suspend_for(why);
    }
    *weft__this_thread.link = frame;
    weft__this_thread.link = &frame->parent;
}

void *weft__link_new(const weft__site *site, int why) {
    weft__frame *frame = weft__frame_new(site);
    weft__link(frame, why);
    return frame;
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

void weft__went_on(void) {
    weft__fatal(suspended_function(), "suspended, but plain code went on with its result", "");
}

static bool is_same_text(const char *one, const char *other) {
    for (; *one == *other; one++, other++)
        if (*one == '\0')
            return true;
    return false;
}

bool weft__is_call_of(const weft__frame *frame, const char *function) {
    return is_same_text(frame->site->function->name, function);
}

weft__frame *weft__check_callee(weft__frame *call, const char *function) {
    const char *own = call ? call->site->function->name : suspended_function();
    const char *frameless = weft__this_thread.passed_on_by;
    if (!is_same_text(own, function) && !(frameless && is_same_text(frameless, function)))
        weft__fatal(function, "is not declared async, but made an async call to ", own);
    return call;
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
static void *bounce(weft__frame *call) {
    weft__running()->frame = call;
    weft__this_thread.pause = weft__bounces;
#ifndef WEFT_FREESTANDING
    weft__this_thread.passed_on = 0;
    weft__current.bounced_at = (uintptr_t)__builtin_dwarf_cfa();
#endif
    weft__suspend(&call->parent);
    return call;
}

/* A call has stopped at the gate outside a valid capture: the stack is deep, or this is misuse. */
static __attribute__((noinline)) void *bounce_or_fail(const weft__site *start) {
    const char *name = start->function->name;
    if (weft__suspended())
        weft__unclaimed(name);
    if (weft__this_thread.captured)
        weft__fatal(name, "is a second async call in the capture of ",
                    weft__this_thread.captured->site->function->name);
#ifndef WEFT_FREESTANDING
    if (weft__has_company())
        weft__check_copy(name);
#endif
    if (!weft__running())
        weft__fatal(name, "is async, but was called outside a task: use weft_run", "");
    return bounce(new_frame(start));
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

uint64_t weft__call(weft__frame *call) {
    /* Only the scheduler keeps a frame until its parent has read a large result. */
    if (weft__has_large_result(call->site->function)) {
        bounce(call);
        return 0;
    }
    int why = weft__resume(call, 0);
    if (why != weft__ends) {
        weft__link(call, why);
        return 0;
    }
    uint64_t result = weft__result_in(call);
    weft__frame_release(call);
    return result;
}

#ifdef WEFT_FREESTANDING
uint64_t weft__start(const weft__site *start, const void *locals, size_t size, size_t offset) {
    bool stops = weft__must_stop();
    weft__frame *frame = stops ? weft__stop(start) : new_frame(start);
    __builtin_memset(frame + 1, 0, offset - sizeof *frame);
    __builtin_memcpy((char *)frame + offset, locals, size);
    return stops ? 0 : weft__call(frame);
}
#endif

int64_t weft__status(const weft__function *function, uint64_t packed) {
    size_t size = function->result_size;
    if (size == 0)
        return 0;
    if (!function->result_is_signed)
        return packed > INT64_MAX ? INT64_MAX : (int64_t)packed;
    if (size == sizeof(int32_t))
        return (int32_t)packed;
    if (size == sizeof(int64_t))
        return (int64_t)packed;
    return size == sizeof(int16_t) ? (int16_t)packed
                                   : (int8_t)packed; /* NOLINT(*-signed-char-misuse,cert-str34-c) */
}
