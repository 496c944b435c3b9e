#ifndef WEFT_FREESTANDING
#include "core/copies.h"

#include "core/runtime.h"

/* The gate of a task that stands aside. It is closed, but differs from that outside a task. */
#define ASIDE (UINTPTR_MAX - 1)

static bool is_active(void) {
    return weft__this_thread.open_gate < ASIDE || weft__this_thread.capture_depth > 0;
}

/* The task stays the running one, since plain code may still spawn, wake and cancel for it. */
static void stand_aside(weft__aside *saved) {
    weft__thread *thread = &weft__this_thread;
    *saved = (weft__aside){{thread->gate, thread->open_gate, thread->capture_depth}};
    thread->gate = thread->open_gate = thread->open_gate < ASIDE ? ASIDE : thread->open_gate;
    thread->capture_depth = 0;
}

static void come_back(const weft__aside *saved) {
    weft__this_thread.gate = saved->words[0];
    weft__this_thread.open_gate = saved->words[1];
    weft__this_thread.capture_depth = (unsigned)saved->words[2];
}

static bool greet(weft__copy *other) {
    atomic_store(&other->has_company, true);
    atomic_store(&weft__own_copy.has_company, true);
    return false;
}

__attribute__((constructor)) static void arrive(void) {
    weft__own_copy.is_active = is_active;
    weft__own_copy.stand_aside = stand_aside;
    weft__own_copy.come_back = come_back;
    atomic_store(&weft__own_copy.is_ready, true);
    weft__find_copy(greet);
}

__attribute__((destructor)) static void depart(void) {
    atomic_store(&weft__own_copy.is_ready, false);
}

static bool is_active_here(weft__copy *other) {
    return other->is_active();
}

void weft__displace_copy(weft__outer_copy *outer) {
    outer->copy = is_active() ? NULL : weft__find_copy(is_active_here);
    if (outer->copy)
        outer->copy->stand_aside(&outer->saved);
}

void weft__check_copy(const char *function) {
    if (is_active())
        return;
    if (weft__this_thread.open_gate == ASIDE || weft__find_copy(is_active_here))
        weft__fatal(function, "was awaited or spawned by another copy of libweft: ",
                    "link the shared libweft everywhere");
}
#else
typedef int weft__firmware_has_one_copy;
#endif
