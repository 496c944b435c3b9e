/* Pipes, the standard streams and terminals. */
#include <weft/pipe.h>

#include "backend/inherited.h"
#include "fs/file.h"
#include "stream/handle_stream.h"

int weft_pipe(weft_stream **reader, weft_stream **writer) {
    return weft__handle_stream_pair(reader, writer, WEFT__PIPE);
}

int weft_stream_from_fd(weft_stream **out, int fd) {
    weft__handle handle;
    *out = NULL;
    int error = weft__adoption_begin(&handle, fd);
    if (error < 0)
        return error;
    error = weft__stream_for(out, &handle);
    weft__adoption_end(&handle, fd, error);
    return error;
}

static int open_standard(weft_stream **out, int fd) {
    weft__handle handle;
    *out = NULL;
    int error = weft__adopt_standard(&handle, fd);
    if (error == 0 && (error = weft__stream_for(out, &handle)) < 0)
        weft__handle_close(&handle);
    return error;
}

int weft_stdin(weft_stream **out) {
    return open_standard(out, 0);
}

int weft_stdout(weft_stream **out) {
    return open_standard(out, 1);
}

int weft_stderr(weft_stream **out) {
    return open_standard(out, 2);
}

bool weft_is_terminal(const weft_stream *stream) {
    return stream->handle && weft__handle_has(stream->handle, WEFT__IS_TERMINAL) &&
           weft__handle_is_usable(stream->handle);
}

int weft_terminal_size(const weft_stream *stream, int *columns, int *rows) {
    return weft_is_terminal(stream) ? weft__terminal_size(stream->handle, columns, rows) : -ENOTTY;
}

int weft_terminal_set_mode(weft_stream *stream, weft_terminal_mode mode) {
    if (!weft_is_terminal(stream))
        return -ENOTTY;
    return (unsigned)mode > WEFT_TERMINAL_BINARY ? -EINVAL
                                                 : weft__terminal_set_mode(stream->handle, mode);
}
