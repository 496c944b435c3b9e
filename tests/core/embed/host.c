#include "host.h"

#include <poll.h>

enum {
    PATIENCE_MS = 30 * 1000,
    MOST_STEPS_TO_SETTLE = 100,
};

host open_host(const weft_loop_options *options) {
    host self = {.loop = weft_loop_new(options)};
    assert_non_null(self.loop);
    self.fd = weft_loop_fd(self.loop);
    assert_true(self.fd >= 0);
    return self;
}

static bool poll_for(const host *self, int milliseconds) {
    struct pollfd watch = {.fd = self->fd, .events = POLLIN};
    int count;
    while ((count = poll(&watch, 1, milliseconds)) < 0)
        assert_int_equal(errno, EINTR);
    return count > 0;
}

bool is_readable(const host *self) {
    return poll_for(self, 0);
}

void wait_for_work(const host *self) {
    int timeout = weft_loop_timeout_ms(self->loop);
    if (timeout >= 0 && timeout < PATIENCE_MS)
        poll_for(self, timeout);
    else
        assert_true(poll_for(self, PATIENCE_MS));
}

void settle(const host *self) {
    for (int steps = 0; weft_loop_timeout(self->loop) == 0 || is_readable(self); steps++) {
        assert_true(steps < MOST_STEPS_TO_SETTLE);
        weft_loop_step(self->loop);
    }
}

int run_to_end(const host *self) {
    for (int turns = 1;; turns++) {
        wait_for_work(self);
        if (!weft_loop_step(self->loop))
            return turns;
    }
}
