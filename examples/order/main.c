/* Runs two orders against pretend services. The clock is virtual, so a day takes no time. */
#include "order.h"
#include <stdio.h>

static async int serve(const order *o, const char *what, int result) {
    int error = await weft_sleep(WEFT_SEC(1));
    error = error < 0 ? error : result;
    printf("%6lld s: order %d: %s: %s\n", (long long)(weft_now() / WEFT_SEC(1)), o->number, what,
           error < 0 ? weft_strerror(error) : "done");
    return error;
}

async int reserve_stock(const order *o) {
    return await serve(o, "reserve stock", 0);
}

async int release_stock(const order *o) {
    return await serve(o, "release stock", 0);
}

async int charge(const order *o) {
    bool bank_is_busy = weft_now() < WEFT_SEC(3);
    return await serve(o, "charge", bank_is_busy ? -EAGAIN : 0);
}

async int refund(const order *o) {
    return await serve(o, "refund", 0);
}

async int ship(const order *o) {
    return await serve(o, "ship", 0);
}

/* The first customer confirms after an hour, and the second never does. */
static async int run_shop(void) {
    order orders[] = {{.number = 1}, {.number = 2}};
    int results[2];
    WEFT_GROUP(tasks);
    for (int i = 0; i < 2; i++)
        weft_spawn_into(&tasks, &results[i], fulfil(&orders[i]));
    await weft_sleep(WEFT_SEC(60 * 60));
    weft_event_set(&orders[0].confirmed);
    await weft_join(&tasks);
    for (int i = 0; i < 2; i++)
        printf("order %d: %s\n", i + 1, results[i] < 0 ? weft_strerror(results[i]) : "shipped");
    return 0;
}

int main(void) {
    weft_loop_options options = {.virtual_clock = true};
    return weft_run_with(&options, run_shop()) < 0;
}
