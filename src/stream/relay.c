/* Copying in both directions, with a task for each. */
#include "core/scope.h"
#include "stream/calls.h"
#include "stream/copy.h"
#include <weft/buffered.h>
#include <weft/group.h>
#include <weft/scope.h>

typedef struct relay {
    weft__progress progress;
    int64_t idle;
    weft_scope deadline;
    /* How many directions have been carried to their end. */
    int ended;
} relay;

static void put_off_deadline(weft__progress *progress) {
    relay *self = WEFT__CONTAINER(progress, relay, progress);
    weft_deadline_reset(&self->deadline, self->idle);
}

WEFT_FRAME(int, carry) {
    relay *self;
    weft_stream *to;
    weft_stream *from;
    size_t *copied;
    char byte;
};

static weft_async int carry(relay *self, weft_stream *to, weft_stream *from, size_t *copied) {
    return WEFT_START(carry, self, to, from, copied);
}

WEFT_BEGIN(carry, f)
    ssize_t result;
    if (f->to->write_error == -EPIPE) {
        /* An earlier relay may have ended this direction, which is no error if no input is left. */
        WEFT_AWAIT_TO(result, weft_peek(f->from, &f->byte, 1, 1));
        if (result > 0)
            result = -EPIPE;
    } else {
        WEFT_AWAIT_TO(result, weft__copy(f->to, f->from, f->copied, &f->self->progress));
        if (result >= 0) {
            put_off_deadline(&f->self->progress);
            WEFT_AWAIT_TO(result, weft_shutdown(f->to));
        }
    }
    if (result < 0)
        WEFT_RETURN((int)result);
    f->self->ended++;
WEFT_END

WEFT_FRAME(int, weft_relay) {
    weft_stream *first;
    weft_stream *second;
    size_t *copied;
    relay self;
    int result;
    /* A close has to reach a task that has yet to start, or is between two calls. */
    weft__scope scope;
    weft__close_guard guards[2];
    weft_group group;
};

int weft_relay(weft_stream *first, weft_stream *second, int64_t idle, size_t copied[2]) {
    return WEFT_START(weft_relay, first, second, copied,
                      {.progress = {put_off_deadline}, .idle = idle});
}

WEFT_BEGIN(weft_relay, f)
    if (f->copied)
        f->copied[0] = f->copied[1] = 0;
    if (f->first == f->second) {
        WEFT_AWAIT_TO(f->result, weft__finish(weft__cancelled() ? -ECANCELED : -EINVAL));
        WEFT_RETURN(f->result);
    }
    weft__call_begin(&f->first->lifetime);
    weft__call_begin(&f->second->lifetime);
    weft__scope_enter(&f->scope, "weft_relay");
    weft__stream_guard(f->first, &f->guards[0], &f->scope);
    weft__stream_guard(f->second, &f->guards[1], &f->scope);
    weft_deadline_begin(&f->self.deadline, f->self.idle);

    weft_group_begin_failfast(&f->group);
    weft_spawn(&f->group, carry(&f->self, f->second, f->first, f->copied));
    weft_spawn(&f->group, carry(&f->self, f->first, f->second, f->copied ? f->copied + 1 : NULL));
    WEFT_AWAIT_TO(f->result, weft_join(&f->group));
    WEFT_AWAIT(weft_group_end(&f->group));

    weft_scope_end(&f->self.deadline);
    weft__guard_remove(&f->guards[1].guard);
    weft__guard_remove(&f->guards[0].guard);
    weft__scope_leave(&f->scope, "weft_relay");
    if (f->self.ended == 2)
        f->result = 0;
    if (f->result == -ECANCELED && weft_scope_expired(&f->self.deadline) && !weft__cancelled())
        f->result = -ETIMEDOUT;
    WEFT_RETURN((int)weft__stream_end_call(f->first, weft__stream_end_call(f->second, f->result)));
WEFT_END
