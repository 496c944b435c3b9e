#include "fixture.h"

#include <stdlib.h>

enum {
    SEEDS = 8
};

typedef struct capture {
    FILE *file;
    char *text;
    size_t size;
} capture;

weft_sim *sim;
static uint64_t seed;
static capture printed_events;
static capture printed_report;

static FILE *begin_capture(capture *self) {
    self->file = open_memstream(&self->text, &self->size);
    assert_non_null(self->file);
    return self->file;
}

static void end_capture(capture *self) {
    if (self->file)
        fclose(self->file);
    free(self->text);
    *self = (capture){0};
}

static void finish(void) {
    weft_sim_free(sim);
    sim = NULL;
    end_capture(&printed_events);
    end_capture(&printed_report);
}

void start_over(weft_sim_options options) {
    finish();
    options.seed = seed;
    options.events = begin_capture(&printed_events);
    options.report = begin_capture(&printed_report);
    sim = weft_sim_new(&options);
}

void run_sim_test(void **state) {
    /* A test that failed has left its simulation in the middle of a run. */
    sim = NULL;
    for (seed = 1; seed <= SEEDS; seed++) {
        clear_trace();
        start_over((weft_sim_options){0});
        ((void (*)(void)) * state)();
        finish();
    }
}

const char *events(void) {
    fflush(printed_events.file);
    return printed_events.text;
}

const char *report(void) {
    fflush(printed_report.file);
    return printed_report.text;
}

void pass_time(int64_t duration) {
    assert_ok(ON("clock", weft_sleep(duration)));
}

weft_address address_from(const char *text) {
    weft_address address;
    assert_ok(weft_address_parse(&address, text));
    return address;
}

void assert_address(const weft_address *address, const char *expected) {
    char text[WEFT_ADDRESS_TEXT_SIZE];
    assert_string_equal(weft_address_format(address, text), expected);
}

line open_line(const weft_connect_options *options) {
    line self;
    assert_ok(ON("server", weft_listen(&self.listener, "0.0.0.0:80", NULL)));
    assert_ok(ON("client", weft_connect(&self.client, "server:80", options)));
    assert_ok(ON("server", weft_accept(self.listener, &self.server)));
    return self;
}

void close_line(const line *self) {
    weft_close(self->client);
    weft_close(self->server);
    weft_listener_close(self->listener);
}

async int put(weft_stream *stream, const char *text) {
    return await weft_write(stream, text, strlen(text));
}

async int expect(weft_stream *stream, const char *text) {
    char got[32] = "";
    int error = await weft_read_exact(stream, got, strlen(text));
    if (error == 0)
        assert_string_equal(got, text);
    return error;
}

async int expect_end(weft_stream *stream) {
    char byte;
    ssize_t count = await weft_read(stream, &byte, 1);
    return count > 0 ? -EBADMSG : (int)count;
}
