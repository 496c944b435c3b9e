/* Numbers for simulated handles: those of the tests' peers, and those that Weft's objects own. */
#include "on_sim.h"

#include "backend/sim/flow.h"
#include <stdlib.h>
#include <string.h>

enum {
    /* Above Linux's limit for real ones. */
    FIRST_NUMBER = 1 << 30
};

int __real_weft__handle_descriptor(const weft__handle *handle);

static descriptor *table;
static size_t count;
static size_t capacity;

int add_descriptor(weft__handle handle, const weft__sim_host *host, bool blocks) {
    if (count == capacity) {
        capacity = 2 * capacity + 16;
        descriptor *wider = weft__sim_alloc(capacity * sizeof *wider);
        if (count > 0)
            memcpy(wider, table, count * sizeof *wider);
        free(table);
        table = wider;
    }
    table[count] = (descriptor){handle, host, blocks};
    return FIRST_NUMBER + (int)count++;
}

descriptor *find_descriptor(int fd) {
    size_t index = (size_t)fd - FIRST_NUMBER;
    if (index < count && table[index].handle.is_open)
        return &table[index];
    errno = EBADF;
    return NULL;
}

int close_descriptor(int fd) {
    descriptor *self = find_descriptor(fd);
    if (!self)
        return -1;
    self->handle.system->close(&self->handle);
    self->handle.is_open = false;
    return 0;
}

void forget_descriptors(void) {
    free(table);
    table = NULL;
    count = capacity = 0;
}

/* A program gets -ENOTSUP from `weft_stream_fd` and its like, and so does a test for a pipe that
 * has been shut. The number must not be used once its owner has closed. */
int __wrap_weft__handle_descriptor(const weft__handle *handle) {
    int result = __real_weft__handle_descriptor(handle);
    if (!weft__simulated || result != -ENOTSUP)
        return result;
    const weft__sim_end *end = handle->object;
    if (weft__handle_is(handle, WEFT__PIPE) && end->has_sent_fin)
        return result;
    weft__handle copy = {.system = handle->system,
                         .object = handle->object,
                         .kind = handle->kind,
                         .traits = handle->traits,
                         .is_open = handle->is_open};
    return add_descriptor(copy, near_host, false);
}
