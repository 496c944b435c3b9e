/* os.h for machines with no operating system: it calls the user's hooks. */
#include <weft/freestanding.h>

#include "os/freestanding/memory.h"
#include "os/os.h"
#include <stdatomic.h>

enum {
    DEFAULT_STACK_BUDGET = 128 * sizeof(void *),
    /* With too little, a primitive that has bounced would bounce again, for ever. */
    LEAST_STACK_BUDGET = DEFAULT_STACK_BUDGET / 2,
};

static weft_platform hooks;

/* One flag stands for the wake-up descriptors of all loops. A signal that ends another loop's wait
 * is not lost: each loop checks its wakers before it idles, as `weft_loop_timeout` does. */
static atomic_bool is_signalled;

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

size_t weft__os_stack_budget(void) {
    return hooks.stack_budget;
}

int64_t weft__os_now(void) {
    if (!hooks.now)
        __builtin_trap();
    return hooks.now();
}

int64_t weft__os_rough_now(void) {
    return weft__os_now();
}

long weft__os_preemptions(void) {
    return 0;
}

int weft__wakeup_open(weft__wakeup *wakeup) {
    (void)wakeup;
    return 0;
}

void weft__wakeup_close(weft__wakeup *wakeup) {
    (void)wakeup;
}

void weft__wakeup_signal(const weft__wakeup *wakeup) {
    (void)wakeup;
    atomic_store(&is_signalled, true);
    if (hooks.wake)
        hooks.wake();
}

void weft__wakeup_clear(const weft__wakeup *wakeup) {
    (void)wakeup;
    atomic_store(&is_signalled, false);
}

bool weft_platform_woken(void) {
    return atomic_load(&is_signalled);
}

void weft__os_idle(const weft__wakeup *wakeup, int64_t timeout) {
    hooks.idle(timeout);
    weft__wakeup_clear(wakeup);
}

#undef weft__fatal
void weft__fatal(const char *function, const char *problem, const char *detail) {
    const char *const pieces[] = {"weft: ", function, ": ", problem, detail, "\n"};
    for (size_t i = 0; hooks.report && i < sizeof pieces / sizeof *pieces; i++)
        hooks.report(pieces[i]);
    __builtin_trap();
}

void weft__fatal_briefly(const char *function) {
    weft__fatal(function, "misuse; build without NDEBUG to see which", "");
}
