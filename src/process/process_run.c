/* Running a child to its end. Its pipes are all served at once, since it may block on any. */
#include "process/process.h"

#include "core/wait.h"
#include "stream/calls.h"
#include <stdlib.h>
#include <weft/buffered.h>
#include <weft/group.h>
#include <weft/race.h>
#include <weft/time.h>

enum {
    CHILD_INPUT,
    CHILD_OUTPUT,
    CHILD_ERRORS,
    DEFAULT_OUTPUT_LIMIT = 16 * 1024 * 1024
};

WEFT_FRAME(int, gather) {
    weft_stream *pipe;
    size_t limit;
    char **bytes;
    size_t *size;
};

static weft_async int gather(weft_stream *pipe, size_t limit, char **bytes, size_t *size) {
    return WEFT_START(gather, pipe, limit, bytes, size);
}

WEFT_BEGIN(gather, f)
    ssize_t count;
    if (!f->pipe) {
        *f->bytes = calloc(1, 1);
        WEFT_RETURN(*f->bytes ? 0 : -ENOMEM);
    }
    WEFT_AWAIT_TO(count, weft_read_all(f->pipe, f->bytes, f->limit));
    if (count < 0)
        WEFT_RETURN((int)count);
    *f->size = (size_t)count;
WEFT_END

WEFT_FRAME(int, collect) {
    weft_process *process;
    size_t limit;
    weft_process_result *result;
    weft_group group;
};

static weft_async int collect(weft_process *process, size_t limit, weft_process_result *result) {
    return WEFT_START(collect, process, limit, result);
}

WEFT_BEGIN(collect, f)
    int error;
    weft_group_begin_failfast(&f->group);
    weft_spawn(&f->group, gather(weft_process_pipe(f->process, CHILD_OUTPUT), f->limit,
                                 &f->result->out, &f->result->out_size));
    weft_spawn(&f->group, gather(weft_process_pipe(f->process, CHILD_ERRORS), f->limit,
                                 &f->result->err, &f->result->err_size));
    WEFT_AWAIT_TO(error, weft_join(&f->group));
    if (error == 0)
        WEFT_AWAIT_TO(error, weft_process_wait(f->process, &f->result->status));
    WEFT_RETURN(error);
    WEFT_CLEANUP
    WEFT_AWAIT(weft_group_end(&f->group));
WEFT_END

WEFT_FRAME(int, feed) {
    weft_stream *pipe;
    const void *input;
    size_t size;
};

/* Only fails or is cancelled: it is the output and the exit that end a run, also when a descendant
 * keeps the input open without reading it. */
static weft_async int feed(weft_stream *pipe, const void *input, size_t size) {
    return WEFT_START(feed, pipe, input, size);
}

WEFT_BEGIN(feed, f)
    int error = 0;
    if (f->size > 0)
        WEFT_AWAIT_TO(error, weft_write(f->pipe, f->input, f->size));
    if (error == 0 && f->pipe)
        WEFT_AWAIT_TO(error, weft_shutdown(f->pipe));
    if (error == 0 || error == -EPIPE)
        WEFT_AWAIT_TO(error, weft_sleep(WEFT_FOREVER));
    WEFT_RETURN(error);
WEFT_END

/* Ends a `gather` that did not get to the end, with what the stream and its pipe hold. It must not
 * wait, since a descendant may keep the pipe open. Returns false for lack of memory. */
static bool gather_rest(weft_stream *pipe, size_t limit, char **bytes, size_t *size) {
    if (*bytes)
        return true;
    weft__buffer *input = NULL;
    if (pipe) {
        input = pipe->input;
        pipe->input = NULL;
    }
    while (pipe && weft__buffer_held(input) < limit) {
        if (!weft__buffer_make_room(&input)) {
            weft__buffer_free(input);
            return false;
        }
        ssize_t count =
            weft__stream_try_read(pipe, input->bytes + input->end, input->capacity - input->end);
        if (count <= 0)
            break;
        input->end += (size_t)count;
    }
    *size = weft__smaller(weft__buffer_held(input), limit);
    if (input)
        input->end = input->start + *size;
    *bytes = weft__buffer_into_string(input);
    return *bytes != NULL;
}

WEFT_FRAME(void, salvage) {
    weft_process *process;
    size_t limit;
    weft_process_result *result;
    weft_process_result **partial;
    weft_stream *output;
    weft_stream *errors;
    weft_group group;
};

/* Frees the child of a run that has failed, and then completes `result` and hands it over. */
static weft_async void salvage(weft_process *process, size_t limit, weft_process_result *result,
                               weft_process_result **partial) {
    WEFT_START(salvage, process, limit, result, partial);
}

WEFT_BEGIN(salvage, f)
    f->output = weft_process_take_pipe(f->process, CHILD_OUTPUT);
    f->errors = weft_process_take_pipe(f->process, CHILD_ERRORS);
    /* A child may write more than a pipe holds while it stops. */
    weft_group_begin(&f->group);
    if (!f->result->out)
        weft_spawn(&f->group, gather(f->output, f->limit, &f->result->out, &f->result->out_size));
    if (!f->result->err)
        weft_spawn(&f->group, gather(f->errors, f->limit, &f->result->err, &f->result->err_size));
    WEFT_AWAIT(weft__process_free(f->process, &f->result->status));
    WEFT_AWAIT(weft_group_end(&f->group));
    /* A race's winner may have stored its own result there. */
    if (weft_race_may_clear(f->partial) &&
        gather_rest(f->output, f->limit, &f->result->out, &f->result->out_size) &&
        gather_rest(f->errors, f->limit, &f->result->err, &f->result->err_size))
        *f->partial = f->result;
    else
        weft_process_result_free(f->result);
    weft_close(f->output);
    weft_close(f->errors);
WEFT_END

static int pipe_by_default(int setting) {
    return setting != 0 ? setting : WEFT_STDIO_PIPE;
}

static weft_process_options with_defaults(const weft_process_options *given) {
    weft_process_options options = given ? *given : (weft_process_options){0};
    options.in = pipe_by_default(options.in);
    options.out = pipe_by_default(options.out);
    options.err = pipe_by_default(options.err);
    if (options.output_limit == 0)
        options.output_limit = DEFAULT_OUTPUT_LIMIT;
    return options;
}

static bool suits_a_run(const weft_process_options *options) {
    for (size_t i = 0; options->extra && i < options->extra_count; i++) {
        if (options->extra[i] == WEFT_STDIO_PIPE)
            return false;
    }
    return options->input_size == 0 || (options->input && options->in == WEFT_STDIO_PIPE);
}

WEFT_FRAME(int, weft_process_run) {
    weft_process_result **out;
    const char *const *argv;
    weft_process_options options;
    size_t input_size;
    weft_process *process;
    weft_process_result *result;
};

int weft_process_run(weft_process_result **out, const char *const *argv,
                     const weft_process_options *options) {
    return WEFT_START(weft_process_run, out, argv, with_defaults(options));
}

WEFT_BEGIN(weft_process_run, f)
    long error;
    *f->out = NULL;
    if (f->options.partial)
        *f->options.partial = NULL;
    f->result = calloc(1, sizeof *f->result);
    bool suits = suits_a_run(&f->options);
    /* A spawn feeds no input, so it refuses any. */
    f->input_size = f->options.input_size;
    f->options.input_size = 0;
    if (weft__cancelled())
        WEFT_AWAIT_TO(error, weft__finish(-ECANCELED));
    else if (!f->result || !suits)
        WEFT_AWAIT_TO(error, weft__finish(f->result ? -EINVAL : -ENOMEM));
    else
        WEFT_AWAIT_TO(error, weft_process_spawn(&f->process, f->argv, &f->options));
    if (error == 0)
        WEFT_AWAIT_TO(error,
                      weft_race(NULL, collect(f->process, f->options.output_limit, f->result),
                                feed(weft_process_pipe(f->process, CHILD_INPUT), f->options.input,
                                     f->input_size)));
    if (error == 0) {
        /* This tells the race, if there is one, where the result is. */
        weft_race_may_clear(f->out);
        *f->out = f->result;
        f->result = NULL;
    }
    WEFT_RETURN((int)error);
    WEFT_CLEANUP
    if (f->options.partial && f->process && f->result) {
        WEFT_AWAIT(salvage(f->process, f->options.output_limit, f->result, f->options.partial));
    } else {
        weft_process_result_free(f->result);
        WEFT_AWAIT(weft_process_free(f->process));
    }
WEFT_END

void weft_process_result_free(weft_process_result *result) {
    if (!result)
        return;
    free(result->out);
    free(result->err);
    free(result);
}
