/* A name server on the test's own loop, over UDP and TCP. */
#ifndef WEFT_TESTS_NAMES_MOCK_H
#define WEFT_TESTS_NAMES_MOCK_H

#include "backend/fixture.h"

#include <sys/socket.h>

/* Kinds of query, as bits. */
enum {
    A = 1,
    AAAA = 2,
    PTR = 4,
    ANY = A | AAAA | PTR
};

enum {
    MOST_RECORDS = 128,
    MOST_HELD = 64,
    NAME_SIZE = 256
};

typedef struct query {
    unsigned char bytes[512];
    size_t size;
    struct sockaddr_storage sender;
    socklen_t sender_size;
} query;

typedef struct record {
    const char *name;
    char value[NAME_SIZE];
} record;

typedef struct mock {
    /* The kinds of query that wait for `release`, that get SERVFAIL, and whose answer stops in the
     * middle of its last record. */
    unsigned holds;
    unsigned fails;
    unsigned garbles;
    /* If set, names that end in these get SERVFAIL, and no answer at all. */
    const char *broken_domain;
    const char *silent_domain;
    /* Sends every client on to TCP. */
    bool truncates;
    /* Closes a TCP connection in place of answering. */
    bool hangs_up;

    /* How many queries have come in all, how many of them over TCP, and the kind of the first. */
    int asked;
    int asked_over_tcp;
    unsigned first_kind;

    record records[MOST_RECORDS];
    size_t record_count;
    query held[MOST_HELD];
    size_t held_count;
    weft_event was_asked;
    int udp;
    weft_listener *tcp;
    weft_group *tasks;
} mock;

async void open_mock(mock *self, const char *address);

/* Answers what is held, so that no thread goes on waiting for it. */
async void close_mock(mock *self);

/* `value` is an IPv4 or IPv6 host, or else a name: that of a PTR record under `.arpa`, and of a
 * CNAME elsewhere. `name` is not copied. */
void add_record(mock *self, const char *name, const char *value);

async void wait_until_asked(mock *self, int count);

/* Answers the queries that are held, and holds no more. */
void release(mock *self);

#endif
