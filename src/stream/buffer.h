/* Blocks of bytes on their way through a stream. They belong to no loop, but each loop keeps a few
 * spare ones. */
#ifndef WEFT_STREAM_BUFFER_H
#define WEFT_STREAM_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

enum {
    WEFT__BUFFER_SIZE = 16 * 1024,
    WEFT__LONGEST_DELIMITER = 128,
};

typedef struct weft__buffer {
    struct weft__buffer *next;
    /* The buffer holds the bytes from `start` up to `end`. */
    size_t start;
    size_t end;
    size_t capacity;
    /* The delimiter of the last search starts at none of the first `searched` bytes held. */
    size_t searched;
    size_t delimiter_size;
    char delimiter[WEFT__LONGEST_DELIMITER];
    _Alignas(max_align_t) char bytes[];
} weft__buffer;

/* Returns an empty buffer with room for `size` bytes, and for WEFT__BUFFER_SIZE at least; NULL for
 * lack of memory. */
weft__buffer *weft__buffer_new(size_t size);

/* NULL does nothing. */
void weft__buffer_free(weft__buffer *buffer);

/* NULL counts as empty. */
static inline size_t weft__buffer_held(const weft__buffer *buffer) {
    return buffer ? buffer->end - buffer->start : 0;
}

static inline char *weft__buffer_first(weft__buffer *buffer) {
    return buffer->bytes + buffer->start;
}

/* Moves the bytes held to the start of `bytes`. */
void weft__buffer_compact(weft__buffer *buffer);

/* Makes room after the end of `*buffer`, which may be NULL and may move, in amortised constant time
 * a byte. Returns false for lack of memory, with nothing changed. */
bool weft__buffer_make_room(weft__buffer **buffer);

/* Returns the offset of the first `delimiter` that lies within the first `window` bytes held, or
 * SIZE_MAX. It goes on from where the last search for the same delimiter stopped. */
size_t weft__buffer_find(weft__buffer *buffer, size_t window, const void *delimiter, size_t size);

/* Turns `buffer` into a block for `free` with its bytes and a NUL. Only for a NULL buffer can that
 * lack memory, and return NULL. */
char *weft__buffer_into_string(weft__buffer *buffer);

static inline size_t weft__smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

#endif
