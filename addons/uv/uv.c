/*
 * The prepare handle sets the timer before libuv blocks, the timer and the poll handle end that
 * wait, and the check handle steps the loop. Only the poll handle ever keeps libuv alive.
 */
#include <weft/uv.h>

#include <stdlib.h>
#include <weft/error.h>

enum {
    HANDLES = 4
};

struct weft_uv {
    weft_loop *loop;
    uv_poll_t poll;
    uv_timer_t timer;
    uv_prepare_t prepare;
    uv_check_t check;
    /* Those whose close callbacks are still to come. */
    int closing_handles;
    /* As of the last step. */
    bool has_tasks;
    /* There is a reason to step that the loop's timeout does not show. */
    bool must_step;
    bool is_closing;
    weft_uv_closed *closed;
    void *argument;
};

static void on_timer(uv_timer_t *timer) {
    (void)timer;
}

void weft_uv_refresh(weft_uv *self) {
    if (self->closing_handles > 0)
        return;
    int timeout = self->must_step ? 0 : weft_loop_timeout_ms(self->loop);
    if (timeout < 0)
        uv_timer_stop(&self->timer);
    else
        uv_timer_start(&self->timer, on_timer, (uint64_t)timeout, 0);
    if (self->has_tasks || timeout == 0)
        uv_ref((uv_handle_t *)&self->poll);
    else
        uv_unref((uv_handle_t *)&self->poll);
}

static void on_prepare(uv_prepare_t *prepare) {
    weft_uv_refresh(prepare->data);
}

static void on_readable(uv_poll_t *poll, int status, int events) {
    (void)status;
    (void)events;
    ((weft_uv *)poll->data)->must_step = true;
}

static void close_handles(weft_uv *self);

static void on_check(uv_check_t *check) {
    weft_uv *self = check->data;
    if (!self->must_step && weft_loop_timeout(self->loop) > 0)
        return;
    self->must_step = false;
    self->has_tasks = weft_loop_step(self->loop);
    if (self->is_closing && !self->has_tasks)
        close_handles(self);
    else
        weft_uv_refresh(self);
}

static void adopt(weft_uv *self, void *handle) {
    uv_handle_set_data(handle, self);
    uv_unref(handle);
}

/* Only the first call of libuv can fail, so a failure leaves no handle to close. */
static int open_handles(weft_uv *self, uv_loop_t *host) {
    int fd = weft_loop_fd(self->loop);
    int error = fd < 0 ? fd : uv_poll_init(host, &self->poll, fd);
    if (error < 0)
        return error;
    uv_timer_init(host, &self->timer);
    uv_prepare_init(host, &self->prepare);
    uv_check_init(host, &self->check);
    adopt(self, &self->poll);
    adopt(self, &self->timer);
    adopt(self, &self->prepare);
    adopt(self, &self->check);
    uv_poll_start(&self->poll, UV_READABLE, on_readable);
    uv_prepare_start(&self->prepare, on_prepare);
    uv_check_start(&self->check, on_check);
    return 0;
}

static void on_handle_closed(uv_handle_t *handle) {
    weft_uv *self = handle->data;
    if (--self->closing_handles > 0)
        return;
    /* A callback has spawned since the last step, and that task too may need libuv to end. */
    if (weft_loop_timeout(self->loop) == 0 && open_handles(self, handle->loop) == 0) {
        weft_uv_refresh(self);
        return;
    }
    weft_uv_closed *closed = self->closed;
    void *argument = self->argument;
    weft_loop_free(self->loop);
    free(self);
    if (closed)
        closed(argument);
}

static void close_handles(weft_uv *self) {
    self->closing_handles = HANDLES;
    uv_close((uv_handle_t *)&self->poll, on_handle_closed);
    uv_close((uv_handle_t *)&self->timer, on_handle_closed);
    uv_close((uv_handle_t *)&self->prepare, on_handle_closed);
    uv_close((uv_handle_t *)&self->check, on_handle_closed);
}

int weft_uv_open(weft_uv **out, uv_loop_t *host, const weft_loop_options *options) {
    *out = NULL;
    weft_uv *self = calloc(1, sizeof *self);
    if (!self)
        return -ENOMEM;
    self->loop = weft_loop_new(options);
    int error = self->loop ? open_handles(self, host) : -ENOMEM;
    if (error < 0) {
        weft_loop_free(self->loop);
        free(self);
        return error;
    }
    *out = self;
    return 0;
}

weft_loop *weft_uv_loop(const weft_uv *self) {
    return self->loop;
}

void weft_uv_close(weft_uv *self, weft_uv_closed *closed, void *argument) {
    if (!self || self->is_closing)
        return;
    self->is_closing = true;
    self->closed = closed;
    self->argument = argument;
    self->must_step = true;
    weft_loop_cancel(self->loop);
    weft_uv_refresh(self);
}
