/* What the tests of buffers share: streams whose every step a test decides, and failing calls. */
#ifndef WEFT_TESTS_BUFFER_SOURCES_H
#define WEFT_TESTS_BUFFER_SOURCES_H

#include "backend/fixture.h"

/* A stream in memory. It starts zeroed, and its members may change at any time. */
typedef struct puppet {
    /* What reads have yet to give. With none left they wait, unless it `ends`. */
    const char *input;
    size_t input_size;
    bool ends;
    /* What a read gives in place of the end. */
    int error;
    /* Where writes go, and how many more bytes they take before they wait. */
    char *output;
    size_t written;
    size_t room;
    /* The most bytes that one call moves, or 0 for any number. */
    size_t step;
    /* Set it after a change that a waiting call should see. */
    weft_event changed;
    int reads;
    int waiting;
    int shutdowns;
    int closes;
    int frees;
} puppet;

extern const weft_stream_methods puppet_methods;

weft_stream *open_puppet(puppet *self);

/* Replaces the input, which must all have been read. */
void feed(puppet *self, const char *text);
void make_room(puppet *self, size_t size);

/* A file that holds `size` bytes, is open at their start, and has no name. */
async weft_stream *open_file_with(const char *bytes, size_t size);

/* Reads exactly `text`. */
async void expect_input(weft_stream *stream, const char *text);

/* Checks that the peer gets `text` next. */
async void expect_at_peer(const pair *ours, const char *text);

/* Checks that nothing is on its way to the peer, which a Unix socket can tell. */
void expect_nothing_at_peer(const pair *ours);

/* Writes zeros until the connection takes no more, and returns how many. */
size_t fill_connection(const pair *ours);

async void flush_into(int *result, weft_stream *stream);

/* Makes the `number`th allocation from now on fail, or none for 0. */
void fail_allocation(int number);

extern int gathering_sends;

#endif
