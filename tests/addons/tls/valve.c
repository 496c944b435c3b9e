#include "valve.h"

static async ssize_t read_valve(void *state, void *buffer, size_t size) {
    valve *self = state;
    while (self->allowance == 0) {
        weft_event_set(&self->starved);
        if (self->impatient)
            weft_scope_cancel(self->impatient);
        weft_event_clear(&self->opened);
        int error = await weft_event_wait(&self->opened);
        if (error < 0)
            return error;
    }
    ssize_t count =
        await weft_read(self->below, buffer, size < self->allowance ? size : self->allowance);
    if (count <= 0)
        return count;
    self->allowance -= (size_t)count;
    if (self->corrupts)
        ((unsigned char *)buffer)[count - 1] ^= 1;
    return count;
}

static async ssize_t write_valve(void *state, const void *buffer, size_t size) {
    valve *self = state;
    if (self->cancelled_by_writes)
        weft_scope_cancel(self->cancelled_by_writes);
    return await weft_write_some(self->below, buffer, size);
}

static void free_valve(void *state) {
    valve *self = state;
    weft_close(self->below);
}

weft_stream *add_valve(valve *self, weft_stream *below) {
    static const weft_stream_methods methods = {
        .read = read_valve, .write = write_valve, .free = free_valve};
    *self = (valve){.below = below, .allowance = SIZE_MAX};
    return weft_stream_new(&methods, self);
}

void allow(valve *self, size_t allowance) {
    self->allowance = allowance;
    weft_event_clear(&self->starved);
    weft_event_set(&self->opened);
}
