/* Putting bytes back in front of a stream's input. */
#include <weft/buffered.h>

#include "stream/calls.h"
#include <string.h>

size_t weft_buffered(const weft_stream *stream) {
    return weft__input_held(stream);
}

/* Leaves as much spare room as there are bytes to move, which keeps the cost of a series linear. */
static bool make_room_in_front(weft_stream *stream, size_t size) {
    weft__buffer *old = stream->input;
    if (old && old->start >= size)
        return true;
    size_t held = weft__buffer_held(old);
    if (held > SIZE_MAX / 8 || size > SIZE_MAX / 4)
        return false;
    weft__buffer *larger = weft__buffer_new(size + 2 * held);
    if (!larger)
        return false;
    larger->end = larger->capacity;
    larger->start = larger->end - held;
    if (old)
        memcpy(weft__buffer_first(larger), weft__buffer_first(old), held);
    weft__buffer_free(old);
    stream->input = larger;
    return true;
}

int weft_unread(weft_stream *stream, const void *bytes, size_t size) {
    if (stream->reading.taken)
        return -EBUSY;
    if (size == 0)
        return 0;
    if (!make_room_in_front(stream, size))
        return -ENOMEM;
    weft__buffer *input = stream->input;
    input->start -= size;
    input->searched = 0;
    memcpy(weft__buffer_first(input), bytes, size);
    if (stream->kind->put_back)
        stream->kind->put_back(stream, size);
    return 0;
}
