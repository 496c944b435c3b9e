/* The kind of stream for what can be polled but is no socket: pipes, terminals and devices. */
#ifndef WEFT_PROCESS_PIPE_H
#define WEFT_PROCESS_PIPE_H

#include "stream/stream.h"
#include <termios.h>
#include <weft/pipe.h>

/* What a stream has asked of its terminal. It starts zeroed, and only terminal.c uses it. */
typedef struct weft__terminal_claim {
    /* The rest counts only while this is not the normal mode. */
    weft_terminal_mode mode;
    weft__node node;
    uint64_t terminal;
    /* The settings from before the first claim on the terminal. */
    struct termios normal;
} weft__terminal_claim;

typedef struct weft__pipe {
    weft_stream stream;
    weft__handle handle;
    bool goes[WEFT__DIRECTIONS];
    bool shut;
    /* Others have the same open file, so its flags are theirs and it may be blocking. */
    bool shared;
    /* It makes a call only once `poll` has said that it is ready. */
    bool polls_first;
    bool is_terminal;
    weft__terminal_claim claim;
} weft__pipe;

/* Takes over a non-blocking end of a pipe: the reading one for WEFT__INPUT. Returns NULL for lack
 * of memory, and then leaves `fd` open. */
weft_stream *weft__pipe_new(int fd, weft__direction direction);

/* NULL for a stream of another kind. */
weft__pipe *weft__pipe_of(weft_stream *stream);

#endif
