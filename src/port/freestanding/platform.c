/* The port for systems with no operating system: it calls the user's hooks. */
#include <weft/freestanding.h>

#include "core/port.h"
#include "port/freestanding/memory.h"
#include <stdatomic.h>

enum {
    DEFAULT_STACK_BUDGET = 128 * sizeof(void *),
    /* With too little, a primitive that has bounced would bounce again, for ever. */
    LEAST_STACK_BUDGET = DEFAULT_STACK_BUDGET / 2,
};

static weft_platform hooks;

/* All loops share one bell. A ring that ends another loop's wait is not lost, since each loop looks
 * at its wakers before it idles, and so does `weft_loop_timeout`. */
static atomic_bool rung;

int weft_platform_init(const weft_platform *platform) {
    if (!platform || !platform->now || !platform->idle)
        return -EINVAL;
    size_t stack_budget = platform->stack_budget ? platform->stack_budget : DEFAULT_STACK_BUDGET;
    if (stack_budget < LEAST_STACK_BUDGET)
        return -EINVAL;
    int error = weft__memory_init(platform->memory, platform->memory_size);
    if (error < 0)
        return error;
    hooks = *platform;
    hooks.stack_budget = stack_budget;
    return 0;
}

size_t weft__port_stack_budget(void) {
    return hooks.stack_budget;
}

int64_t weft__port_now(void) {
    if (!hooks.now)
        __builtin_trap();
    return hooks.now();
}

int64_t weft__port_rough_now(void) {
    return weft__port_now();
}

long weft__port_preemptions(void) {
    return 0;
}

int weft__port_bell_open(weft__bell *bell) {
    (void)bell;
    return 0;
}

void weft__port_bell_close(weft__bell *bell) {
    (void)bell;
}

void weft__port_bell_ring(const weft__bell *bell) {
    (void)bell;
    atomic_store(&rung, true);
    if (hooks.wake)
        hooks.wake();
}

void weft__port_bell_silence(const weft__bell *bell) {
    (void)bell;
    atomic_store(&rung, false);
}

bool weft_platform_woken(void) {
    return atomic_load(&rung);
}

void weft__port_idle(const weft__bell *bell, int64_t timeout) {
    hooks.idle(timeout);
    weft__port_bell_silence(bell);
}

#undef weft__port_fatal
void weft__port_fatal(const char *function, const char *problem, const char *detail) {
    const char *const pieces[] = {"weft: ", function, ": ", problem, detail, "\n"};
    for (size_t i = 0; hooks.report && i < sizeof pieces / sizeof *pieces; i++)
        hooks.report(pieces[i]);
    __builtin_trap();
}

void weft__port_fatal_briefly(const char *function) {
    weft__port_fatal(function, "misuse; build without NDEBUG to see which", "");
}
