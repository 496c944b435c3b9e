#include "core/wait.h"

void weft__wake_all(weft__list *queue, int result) {
    /* Waking one arm of a select takes the others off their queues, perhaps off this one. */
    while (!weft__list_empty(queue))
        weft__wake(weft__first_waiter(queue), result);
}

void weft__wake_cancelled(weft__waiter *waiter) {
    weft__wake(waiter, -ECANCELED);
}

void weft__undo_nothing(weft__task *task) {
    (void)task;
}
