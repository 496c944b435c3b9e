/* Semaphores, whose permits the program takes and never gives back. */
#include "model/wait.h"

static async void open_semaphore(source *self) {
    note("  source %zu is a semaphore", self->number);
}

static void feed(source *self, weft_group *helpers) {
    (void)helpers;
    size_t count = 1 + below(2);
    weft_semaphore_release(&self->permits, count);
    self->given += count;
}

static bool supply(const call *wanting, weft_group *helpers) {
    if (wanting->source->given == wanting->source->taken)
        feed(wanting->source, helpers);
    return true;
}

static void take(const call *winner, long result) {
    require(result == 0, ERRORS "%s gave %ld", name_of(winner), result);
    winner->source->taken++;
}

static void audit(source *self) {
    size_t left = weft_semaphore_available(&self->permits);
    require(self->taken + left == self->given,
            LOSERS "of %zu permits, winners took %zu and %zu are left", self->given, self->taken,
            left);
}

static async void finish(source *self) {
    audit(self);
}

const source_kind semaphore_kind = {.first = ACQUIRE,
                                    .last = ACQUIRE,
                                    .open = open_semaphore,
                                    .feed = feed,
                                    .supply = supply,
                                    .take = take,
                                    .audit = audit,
                                    .finish = finish};
