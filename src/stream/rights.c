#include "stream/rights.h"

#include "stream/calls.h"
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    /* More than any system passes at once, with credentials too: not all close what does not fit.
     */
    CONTROL_SIZE = 4096,
    /* A peer must not fill the table of descriptors with the pieces of one long line. */
    MOST_KEPT = 4 * WEFT_FDS_MAX,
};

/* The kernel ends a read after bytes that carry descriptors, and does not say where they began. */
typedef struct weft__rights {
    struct weft__rights *next;
    /* The bytes of that read, by their places in the buffer. */
    size_t start;
    size_t end;
    bool is_whole;
    size_t count;
    int fds[];
} rights;

typedef struct receipt {
    int fds[CONTROL_SIZE / sizeof(int)];
    size_t count;
    bool is_whole;
} receipt;

static void close_all(const int *fds, size_t count) {
    for (size_t i = 0; i < count; i++)
        close(fds[i]);
}

static int receive(weft__socket *socket, void *buffer, size_t size, receipt *got) {
    union {
        struct cmsghdr header;
        char bytes[CONTROL_SIZE];
    } control;
    struct msghdr message = {.msg_iov = &(struct iovec){buffer, size},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    weft__op op = {.kind = WEFT__RECEIVE_MESSAGE, .handle = &socket->handle, .message = &message};
    int result = weft__op_attempt(&op);
    got->count = 0;
    got->is_whole = result <= 0 || !(message.msg_flags & MSG_CTRUNC);
    for (struct cmsghdr *part = result > 0 ? CMSG_FIRSTHDR(&message) : NULL; part;
         part = CMSG_NXTHDR(&message, part)) {
        if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS)
            continue;
        size_t count = (part->cmsg_len - CMSG_LEN(0)) / sizeof(int);
        memcpy(got->fds + got->count, CMSG_DATA(part), count * sizeof(int));
        got->count += count;
    }
#ifndef MSG_CMSG_CLOEXEC
    for (size_t i = 0; i < got->count; i++)
        fcntl(got->fds[i], F_SETFD, FD_CLOEXEC);
#endif
    return result;
}

/* Returns false for lack of memory. Past the limit, the last entry grows to cover the loss. */
static bool keep(weft__socket *socket, size_t size, const receipt *got) {
    size_t start = weft__input_held(&socket->stream);
    size_t kept = 0;
    rights *last = NULL;
    for (rights *each = socket->rights; each; last = each, each = each->next)
        kept += each->count + 1;
    if (last && kept + got->count > MOST_KEPT) {
        close_all(got->fds, got->count);
        last->end = start + size;
        last->is_whole = false;
        return true;
    }
    rights *fresh = malloc(sizeof *fresh + got->count * sizeof(int));
    if (!fresh)
        return false;
    *fresh = (rights){NULL, start, start + size, got->is_whole, got->count};
    memcpy(fresh->fds, got->fds, got->count * sizeof(int));
    *(last ? &last->next : &socket->rights) = fresh;
    return true;
}

ssize_t weft__rights_fill(weft__socket *socket, void *buffer, size_t size) {
    receipt got;
    int count = receive(socket, buffer, size, &got);
    if ((got.count == 0 && got.is_whole) || keep(socket, (size_t)count, &got))
        return count;
    close_all(got.fds, got.count);
    socket->stream.read_outcome = -ENOMEM;
    return count;
}

static bool deliver(const int *fds, size_t count, bool is_whole, int *into, size_t room) {
    if (!is_whole || count > room) {
        close_all(fds, count);
        return false;
    }
    if (count > 0)
        memcpy(into, fds, count * sizeof(int));
    return true;
}

ssize_t weft__rights_read(weft__socket *socket, void *buffer, size_t size, int *fds, size_t room,
                          size_t *count) {
    if (!weft__input_is_ready(&socket->stream)) {
        receipt got;
        int result = receive(socket, buffer, size, &got);
        if (!deliver(got.fds, got.count, got.is_whole, fds, room))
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

void weft__rights_pass(weft__socket *socket, size_t count) {
    for (rights *first; (first = socket->rights) && first->end <= count;) {
        socket->rights = first->next;
        close_all(first->fds, first->count);
        free(first);
    }
    for (rights *each = socket->rights; each; each = each->next) {
        each->start -= weft__smaller(count, each->start);
        each->end -= count;
    }
}
