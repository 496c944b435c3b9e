/* Lands an interrupt on each instruction from before a wait until after the processor sleeps. */
#include "check.h"

enum {
    /* A tick is 40 ns, and the test has QEMU take 64 ns for an instruction. */
    LONGEST_DELAY = 3000,
    /* It runs on the processor's clock, and interrupts. */
    TICKER_RUNS = 7,
    FORGET_TICK = 1 << 25,
};

typedef struct ticker {
    uint32_t control, reload, value;
} ticker;

#define SYSTICK ((volatile ticker *)0xe000e010)
#define INTERRUPT_CONTROL (*(volatile uint32_t *)0xe000ed04)

static weft_waker ticked;

void on_tick(void) {
    SYSTICK->control = 0;
    /* After a short delay it has come round again, and that would make up for a lost wake-up. */
    INTERRUPT_CONTROL = FORGET_TICK;
    weft_waker_set(&ticked);
}

async int main(void) {
    for (uint32_t delay = 1; delay <= LONGEST_DELAY; delay++) {
        /* This clears a ring from the round before, which would keep the processor awake. */
        await weft_sleep(WEFT_MS(1));
        int64_t start = weft_now();
        SYSTICK->reload = delay;
        SYSTICK->value = 0;
        SYSTICK->control = TICKER_RUNS;
        CHECK(await weft_waker_wait(&ticked) == 0);
        bool woke_at_once = weft_now() - start < WEFT_SEC(1);
        CHECK(woke_at_once);
    }
    return 0;
}
