#include "support/clock.h"

#include "os/os.h"
#include <weft/time.h>

int64_t __real_weft__os_now(void);
int64_t __real_weft__os_rough_now(void);
void __real_weft__os_idle(const weft__wakeup *wakeup, int64_t timeout);

static bool is_virtual;
static int64_t virtual_now;
static int64_t longest_idle;
static int64_t start;
static _Thread_local size_t idles;

int64_t __wrap_weft__os_now(void) {
    return is_virtual ? virtual_now : __real_weft__os_now();
}

int64_t __wrap_weft__os_rough_now(void) {
    return is_virtual ? virtual_now : __real_weft__os_rough_now();
}

void __wrap_weft__os_idle(const weft__wakeup *wakeup, int64_t timeout) {
    idles++;
    if (is_virtual && timeout != WEFT_FOREVER)
        spend_time(timeout < longest_idle ? timeout : longest_idle);
    else
        __real_weft__os_idle(wakeup, timeout);
}

static void restart(void) {
    start = weft_now();
    idles = 0;
}

void use_virtual_clock(void) {
    is_virtual = true;
    /* Not zero, so that mistaking a duration for a time shows. */
    virtual_now = WEFT_SEC(1000);
    longest_idle = WEFT_FOREVER;
    restart();
}

void use_real_clock(void) {
    is_virtual = false;
    restart();
}

int64_t elapsed(void) {
    return weft_now() - start;
}

size_t idle_count(void) {
    return idles;
}

void spend_time(int64_t duration) {
    virtual_now += duration;
}

void interrupt_idling_every(int64_t interval) {
    longest_idle = interval;
}
