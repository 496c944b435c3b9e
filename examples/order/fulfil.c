/* A business workflow, top to bottom. Each step is followed by the defer that undoes it, so every
 * failure and every cancel unwinds the same way. */
#include "order.h"

enum {
    CHARGE_ATTEMPTS = 4
};

static async int charge_with_retries(const order *o) {
    int64_t pause = WEFT_SEC(1);
    for (int attempt = 1;; attempt++, pause *= 2) {
        int error = await weft_timeout(WEFT_SEC(30), charge(o));
        if ((error != -EAGAIN && error != -ETIMEDOUT) || attempt == CHARGE_ATTEMPTS)
            return error;
        error = await weft_sleep(pause);
        if (error < 0)
            return error;
    }
}

async int fulfil(order *o) {
    bool shipped = false;

    int error = await reserve_stock(o);
    if (error < 0)
        return error;
    defer if (!shipped) await release_stock(o);

    error = await charge_with_retries(o);
    if (error < 0)
        return error;
    defer if (!shipped) await refund(o);

    error = await weft_timeout(WEFT_SEC(24 * 60 * 60), weft_event_wait(&o->confirmed));
    if (error < 0)
        return error;

    error = await ship(o);
    shipped = error == 0;
    return error;
}
