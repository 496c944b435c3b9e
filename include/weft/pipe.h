/**
 * @file
 * Streams of pipes, of descriptors that are open already, and of the standard streams; terminals.
 *
 * These calls need no task, and set their streams to NULL when they fail. Every stream's descriptor
 * is closed on exec, and no write raises SIGPIPE. A stream that goes only one way gives -ENOTSUP
 * for a call in the other. On a terminal, or anything else but a socket that goes both ways,
 * `weft_shutdown` only makes later writes give -EPIPE.
 */
#ifndef WEFT_PIPE_H
#define WEFT_PIPE_H

#include <stdbool.h>
#include <weft/stream.h>

/**
 * Makes a pipe: what is written to `*writer` can be read from `*reader`.
 *
 * Once the writer is closed or shut down, the reader gets the rest and then the end. Once the
 * reader is closed, writes give -EPIPE.
 *
 * @return 0; -EMFILE, -ENFILE or -ENOMEM.
 */
WEFT__API int weft_pipe(weft_stream **reader, weft_stream **writer);

/**
 * Makes a stream of `fd`: a connected socket, a pipe, a terminal, a file or a device, blocking or
 * not. The stream takes `fd` over, and may close it at once in favour of another number. Only 0, 1
 * and 2 stay open, also after `weft_close`. To show the reader of such a pipe its end, call
 * `weft_shutdown`, which flushes stdio too and makes later writes to that number fail.
 *
 * The flags that `fd` shares with its duplicates, such as `O_NONBLOCK`, stay as they are. A pipe or
 * terminal is opened anew where the system can do that. Otherwise Weft waits until `fd` is ready,
 * and the call that follows blocks the thread if another reader or writer gets in first.
 *
 * When the other side of a terminal closes, reads give the end and writes give -EPIPE.
 *
 * @return 0; -EBADF if `fd` is not open; -EMFILE or -ENOMEM, with `fd` still the caller's.
 */
WEFT__API int weft_stream_from_fd(weft_stream **out, int fd);

/**
 * Each is `weft_stream_from_fd` for descriptor 0, 1 or 2, and makes a new stream for the caller to
 * close. It does not know of what stdio has buffered.
 *
 * If the program was started without that descriptor, the stream is one of `/dev/null`. A
 * descriptor that is closed on exec counts as missing, since it has only come by a free number.
 *
 * @return 0; -EMFILE, -ENFILE or -ENOMEM.
 */
WEFT__API int weft_stdin(weft_stream **out);
WEFT__API int weft_stdout(weft_stream **out);
WEFT__API int weft_stderr(weft_stream **out);

/** @return whether `stream` is a terminal, or the master side of one. */
WEFT__API bool weft_is_terminal(const weft_stream *stream);

/**
 * Tells the present size of a terminal in characters, or zeros if nobody has set it.
 *
 * @return 0; -ENOTTY if `stream` is not a terminal; -EIO if it has hung up.
 */
WEFT__API int weft_terminal_size(const weft_stream *stream, int *columns, int *rows);

typedef enum weft_terminal_mode {
    /** The settings that the terminal had before any stream changed them. */
    WEFT_TERMINAL_NORMAL,
    /** Each key can be read at once, with no echo, editing or signals. Output is as normal. */
    WEFT_TERMINAL_RAW,
    /** Like raw, and output too passes unchanged: a newline does not return the cursor. */
    WEFT_TERMINAL_BINARY
} weft_terminal_mode;

/**
 * Sets the mode of a terminal at once, for every process that uses it. `weft_close` sets it back to
 * normal; a program that exits without that leaves it as it is.
 *
 * Several streams of one terminal, on any threads, may set modes and go back to normal in any
 * order. The terminal has the mode that was set last among those that are not normal, and its first
 * settings once all are.
 *
 * @return 0; -ENOTTY if `stream` is not a terminal; -EIO if it has hung up; -EINVAL for an unknown
 *         mode.
 */
WEFT__API int weft_terminal_set_mode(weft_stream *stream, weft_terminal_mode mode);

#endif
