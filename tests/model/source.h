/* Sources: the things that a program waits for, each with the model of what it holds. */
#ifndef WEFT_TESTS_MODEL_SOURCE_H
#define WEFT_TESTS_MODEL_SOURCE_H

#include "model/peer.h"

#define PATIENCE WEFT_SEC(SECONDS_OF_PATIENCE)

enum {
    LONGEST_LINE = 64,
    /* Takes several system calls to read, and still fits in the kernel's buffers. */
    LONGEST_READ = 20000,
    /* The most connections or sent items in the life of a source. */
    MOST_ENTRIES = 100
};

typedef enum operation {
    READ,
    READ_LINE,
    READ_EXACT,
    READ_ALL,
    RECEIVE,
    SEND,
    ACQUIRE,
    ACCEPT,
    CONNECT,
    /* The rest have no source. This one is a sleep, or the deadline arm of a select. */
    PAUSE,
    SELECT,
    RACE,
    TIMEOUT,
    OPERATION_COUNT
} operation;

typedef enum ending {
    STILL_OPEN,
    ENDED,
    WAS_RESET
} ending;

typedef struct call call;
typedef struct source source;

/* A kind may leave out `feed`, `audit` and `close`. Tasks that it needs go in `helpers`. */
typedef struct source_kind {
    /* Its operations are those from `first` to `last`. */
    operation first;
    operation last;
    async void (*open)(source *self);
    /* Gives it a little input, which need not be enough for any call. */
    void (*feed)(source *self, weft_group *helpers);
    /* Sees to it that `wanting` can end. Returns whether its whole input has arrived already. */
    bool (*supply)(const call *wanting, weft_group *helpers);
    /* Checks what `winner` gave against the model, and takes that out of the model. */
    void (*take)(const call *winner, long result);
    /* Compares it with the model, while no task runs. */
    void (*audit)(source *self);
    /* Closes its handle, and checks that this takes effect at once. */
    void (*close)(source *self);
    /* Takes all that the model says is left, checks that there is no more, and frees it. */
    async void (*finish)(source *self);
} source_kind;

struct source {
    const source_kind *kind;
    size_t number;
    /* How many bytes, items, permits or connections have gone in, and have come out. */
    size_t given;
    size_t taken;
    bool is_closed;

    /* Streams, listeners and servers. */
    transport way;
    weft_stream *stream;
    ending ending;
    weft_listener *listener;
    weft_address address;
    int peer;
    int clients[MOST_ENTRIES];

    /* Channels. At most one helper works at the far end, until it has moved what is owed. */
    weft_chan *chan;
    size_t owed;
    size_t sent_items[MOST_ENTRIES];
    size_t received_items[MOST_ENTRIES];

    weft_semaphore permits;
};

/* streams.c */
extern const source_kind stream_kind;
/* Fills `bytes` with what the stream with this number carries from `offset` on. None is zero. */
void fill_bytes(char *bytes, size_t number, size_t offset, size_t size);
/* Each does nothing unless the stream is still open. Only TCP can be reset. */
void end_stream(source *self);
async void reset_stream(source *self, weft_group *helpers);

/* channels.c. The program receives from an inbox, and sends to an outbox. */
extern const source_kind inbox_kind;
extern const source_kind outbox_kind;

/* semaphores.c */
extern const source_kind semaphore_kind;

/* listeners.c. The program accepts from a listener, and connects to a server. */
extern const source_kind listener_kind;
extern const source_kind server_kind;

#endif
