#include "stream/rights.h"

#include "backend/inherited.h"
#include "stream/calls.h"
#include <stdlib.h>
#include <string.h>

enum {
    /* A peer must not fill the table of descriptors with the pieces of one long line. */
    MOST_KEPT = 4 * WEFT_FDS_MAX,
};

/* The kernel ends a read after bytes that carry descriptors, and does not say where they began. */
typedef struct weft__rights {
    struct weft__rights *next;
    /* Where the bytes of one such read lie in the stream's buffer. */
    size_t start;
    size_t end;
    bool is_whole;
    size_t count;
    int fds[];
} rights;

static int receive(weft__handle_stream *socket, void *buffer, size_t size, weft__descriptors *got) {
    return weft__op_attempt(&(weft__op){.kind = WEFT__READ_DESCRIPTORS,
                                        .handle = &socket->handle,
                                        .into = buffer,
                                        .size = size,
                                        .descriptors = got});
}

/* Returns false for lack of memory. Past the limit, the last entry grows to cover the loss. */
static bool keep(weft__handle_stream *socket, size_t size, const weft__descriptors *got) {
    size_t start = weft__input_held(&socket->stream);
    size_t kept = 0;
    rights *last = NULL;
    for (rights *each = socket->rights; each; last = each, each = each->next)
        kept += each->count + 1;
    if (last && kept + got->count > MOST_KEPT) {
        weft__descriptors_close(got->fds, got->count);
        last->end = start + size;
        last->is_whole = false;
        return true;
    }
    rights *fresh = malloc(sizeof *fresh + got->count * sizeof(int));
    if (!fresh)
        return false;
    *fresh = (rights){NULL, start, start + size, !got->is_cut, got->count};
    memcpy(fresh->fds, got->fds, got->count * sizeof(int));
    *(last ? &last->next : &socket->rights) = fresh;
    return true;
}

ssize_t weft__rights_fill(weft__handle_stream *socket, void *buffer, size_t size) {
    int room[WEFT__MOST_RECEIVED];
    weft__descriptors got = {.fds = room};
    int count = receive(socket, buffer, size, &got);
    if ((got.count == 0 && !got.is_cut) || keep(socket, (size_t)count, &got))
        return count;
    weft__descriptors_close(got.fds, got.count);
    socket->stream.read_outcome = -ENOMEM;
    return count;
}

static bool deliver(const int *fds, size_t count, bool is_whole, int *into, size_t room) {
    if (!is_whole || count > room) {
        weft__descriptors_close(fds, count);
        return false;
    }
    if (count > 0)
        memcpy(into, fds, count * sizeof(int));
    return true;
}

ssize_t weft__rights_read(weft__handle_stream *socket, void *buffer, size_t size, int *fds,
                          size_t room, size_t *count) {
    if (!weft__input_is_ready(&socket->stream)) {
        int received[WEFT__MOST_RECEIVED];
        weft__descriptors got = {.fds = received};
        int result = receive(socket, buffer, size, &got);
        if (!deliver(got.fds, got.count, !got.is_cut, fds, room))
            return -EBADMSG;
        *count = got.count;
        return result;
    }
    rights *first = socket->rights;
    if (!first || first->start >= size)
        return weft__input_take(&socket->stream, buffer, size);
    socket->rights = first->next;
    ssize_t result = weft__input_take(&socket->stream, buffer, weft__smaller(size, first->end));
    if (deliver(first->fds, first->count, first->is_whole, fds, room))
        *count = first->count;
    else
        result = -EBADMSG;
    free(first);
    return result;
}

void weft__rights_pass(weft__handle_stream *socket, size_t count) {
    for (rights *first; (first = socket->rights) && first->end <= count;) {
        socket->rights = first->next;
        weft__descriptors_close(first->fds, first->count);
        free(first);
    }
    for (rights *each = socket->rights; each; each = each->next) {
        each->start -= weft__smaller(count, each->start);
        each->end -= count;
    }
}

void weft__rights_shift(weft_stream *socket, size_t count) {
    for (rights *each = ((weft__handle_stream *)socket)->rights; each; each = each->next) {
        each->start += count;
        each->end += count;
    }
}
