#include "core/wait.h"

void weft__wake_all(weft__list *queue, int result) {
    for (weft__node *node = weft__list_first(queue), *next; node; node = next) {
        next = weft__list_next(queue, node);
        weft__wake((weft__waiter *)node, result);
    }
}

void weft__wake_cancelled(weft__waiter *waiter) {
    weft__wake(waiter, -ECANCELED);
}
