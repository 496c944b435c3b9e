#include "core/wait.h"

void weft__wake_all(weft__list *queue, int result) {
    for (weft__waiter *waiter; (waiter = weft__first_waiter(queue));)
        weft__wake(waiter, result);
}

void weft__wake_cancelled(weft__waiter *waiter) {
    weft__wake(waiter, -ECANCELED);
}
