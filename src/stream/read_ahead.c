/*
 * Only a read can tell when a stream with no handle is ready, so for a select a task does one, into
 * the stream's buffer. Once no arm waits, a timer cancels the read after the turn. The delay keeps
 * the read for a select that comes straight back, lets a select that never waits make progress, and
 * keeps `withdraw` away from the tree of scopes.
 */
#include "stream/calls.h"

#include "core/scope.h"
#include "core/task.h"
#include "stream/background.h"

typedef struct weft__read_ahead {
    weft_stream *stream;
    weft__scope scope;
    weft__timer timer;
} read_ahead;

static void cancel_unless_wanted(weft__timer *timer) {
    read_ahead *self = WEFT__CONTAINER(timer, read_ahead, timer);
    const weft__waiter *next = weft__first_waiter(&self->stream->reading.waiters);
    bool is_arm = next && next->kind->wake;
    if (!is_arm)
        weft__scope_cancel(&self->scope);
}

void weft__read_ahead_review(weft_stream *stream) {
    read_ahead *self = stream->read_ahead;
    if (!self || weft__timer_running(&self->timer))
        return;
    weft_loop *loop = self->scope.loop;
    weft__timer_start(&loop->timers, &self->timer, weft__deadline_after(loop, 0),
                      cancel_unless_wanted);
}

WEFT_FRAME(void, read_for_select) {
    read_ahead self;
};

WEFT_BEGIN(read_for_select, f)
    int outcome;
    weft__scope_enter(&f->self.scope, "weft_on_read");
    f->self.stream->read_ahead = &f->self;
    weft__read_ahead_review(f->self.stream);
    WEFT_AWAIT_TO(outcome, weft__input_fill(f->self.stream));

    weft_stream *stream = f->self.stream;
    if (outcome != -ECANCELED || !weft__cancelled())
        stream->read_outcome = (int16_t)outcome;
    stream->read_ahead = NULL;
    stream->is_reading_ahead = false;
    weft__timer_stop(&f->self.scope.loop->timers, &f->self.timer);
    weft__scope_leave(&f->self.scope, "weft_on_read");
    weft__stream_end_locked_call(stream, &stream->reading, 0);
WEFT_END

int weft__read_ahead_start(weft_stream *stream, weft_loop *loop) {
    weft__background *background = weft__background_of(loop);
    if (!background || background->tasks.scope.cancelled)
        return background ? -ECANCELED : -ENOMEM;
    stream->lifetime.calls++;
    stream->is_reading_ahead = true;
    weft__task_start(&background->tasks,
                     WEFT__CAPTURE_ANY("", WEFT_START(read_for_select, {.stream = stream})));
    return 0;
}
