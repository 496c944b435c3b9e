#include <weft/pipe.h>

#include "io/pipe.h"
#include <sys/ioctl.h>

bool weft_is_terminal(const weft_stream *stream) {
    const weft__pipe *self = weft__pipe_of((weft_stream *)stream);
    return self && self->is_terminal;
}

int weft_terminal_size(const weft_stream *stream, int *columns, int *rows) {
    if (!weft_is_terminal(stream))
        return -ENOTTY;
    struct winsize size;
    if (ioctl(stream->handle->fd, TIOCGWINSZ, &size) < 0)
        return -errno;
    *columns = size.ws_col;
    *rows = size.ws_row;
    return 0;
}

static struct termios settings_for(weft_terminal_mode mode, const struct termios *normal) {
    struct termios settings = *normal;
    if (mode != WEFT_TERMINAL_NORMAL)
        cfmakeraw(&settings);
    if (mode == WEFT_TERMINAL_RAW)
        settings.c_oflag = normal->c_oflag;
    return settings;
}

int weft_terminal_set_mode(weft_stream *stream, weft_terminal_mode mode) {
    if (!weft_is_terminal(stream))
        return -ENOTTY;
    if ((unsigned)mode > WEFT_TERMINAL_BINARY)
        return -EINVAL;
    weft__pipe *self = weft__pipe_of(stream);
    if (!self->mode_changed && mode == WEFT_TERMINAL_NORMAL)
        return 0;
    if (!self->mode_changed && tcgetattr(self->handle.fd, &self->normal) < 0)
        return -errno;
    struct termios settings = settings_for(mode, &self->normal);
    /* Waiting for the output to drain could block the thread for ever. */
    if (tcsetattr(self->handle.fd, TCSANOW, &settings) < 0)
        return -errno;
    self->mode_changed = mode != WEFT_TERMINAL_NORMAL;
    return 0;
}
