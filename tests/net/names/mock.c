#include "mock.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* From RFC 1035 and RFC 3596. */
enum {
    HEADER_SIZE = 12,
    LARGEST_DATAGRAM = 512,
    A_TYPE = 1,
    CNAME_TYPE = 5,
    PTR_TYPE = 12,
    AAAA_TYPE = 28,
    INTERNET_CLASS = 1,
    RESPONSE_FLAGS = 0x8180,
    TRUNCATED = 0x0200,
    SERVER_FAILURE = 2,
    NO_SUCH_NAME = 3,
    POINTER_TO_QUESTION = 0xc000 | HEADER_SIZE,
};

typedef struct question {
    char name[NAME_SIZE];
    unsigned type;
    unsigned kind;
    /* The offset of what follows it. */
    size_t end;
} question;

typedef struct reply {
    unsigned char bytes[8192];
    size_t size;
} reply;

static question question_of(const query *from) {
    question self = {0};
    size_t at = HEADER_SIZE;
    char *end = self.name;
    for (int length; (length = from->bytes[at++]) > 0; at += (size_t)length)
        end += sprintf(end, "%s%.*s", end == self.name ? "" : ".", length, &from->bytes[at]);
    self.type = from->bytes[at + 1];
    self.kind = self.type == A_TYPE ? A : self.type == AAAA_TYPE ? AAAA : PTR;
    self.end = at + 4;
    return self;
}

static bool is_in(const question *asked, const char *domain) {
    size_t length = strlen(asked->name);
    return domain && length >= strlen(domain) &&
           strcasecmp(asked->name + length - strlen(domain), domain) == 0;
}

static void put(reply *self, const void *bytes, size_t size) {
    assert_true(size <= sizeof self->bytes - self->size);
    memcpy(self->bytes + self->size, bytes, size);
    self->size += size;
}

static void set_number(unsigned char *at, size_t number) {
    at[0] = (unsigned char)(number >> 8);
    at[1] = (unsigned char)number;
}

static void put_number(reply *self, size_t number) {
    unsigned char bytes[2];
    set_number(bytes, number);
    put(self, bytes, sizeof bytes);
}

static void put_name(reply *self, const char *name) {
    while (*name) {
        unsigned char length = (unsigned char)strcspn(name, ".");
        put(self, &length, 1);
        put(self, name, length);
        name += length + (name[length] == '.');
    }
    put(self, "", 1);
}

static unsigned type_of(const record *entry, unsigned char host[16]) {
    if (inet_pton(AF_INET, entry->value, host) == 1)
        return A_TYPE;
    if (inet_pton(AF_INET6, entry->value, host) == 1)
        return AAAA_TYPE;
    return strstr(entry->name, ".arpa") ? PTR_TYPE : CNAME_TYPE;
}

/* Returns the record's type if it belongs in the answer, and otherwise 0. */
static unsigned put_record(reply *self, const record *entry, const question *asked) {
    unsigned char host[16];
    unsigned type = type_of(entry, host);
    if (type != asked->type && type != CNAME_TYPE)
        return 0;
    if (strcasecmp(entry->name, asked->name) == 0)
        put_number(self, POINTER_TO_QUESTION);
    else
        put_name(self, entry->name);
    put_number(self, type);
    put_number(self, INTERNET_CLASS);
    /* An hour to live, which a cache would make use of. */
    put_number(self, 0);
    put_number(self, 3600);
    put_number(self, 0);
    size_t start = self->size;
    if (type == A_TYPE || type == AAAA_TYPE)
        put(self, host, type == A_TYPE ? 4 : 16);
    else
        put_name(self, entry->value);
    set_number(&self->bytes[start - 2], self->size - start);
    return type;
}

/* Returns how many it put, or -1 if there is no such name. An alias precedes what it stands for. */
static int put_records(reply *out, const mock *self, const question *asked) {
    const char *name = asked->name;
    bool exists = false;
    int count = 0;
    for (const record *entry = self->records; entry < self->records + self->record_count; entry++) {
        if (strcasecmp(entry->name, name) != 0)
            continue;
        exists = true;
        unsigned type = put_record(out, entry, asked);
        count += type != 0;
        if (type == CNAME_TYPE)
            name = entry->value;
    }
    return exists ? count : -1;
}

static void make_reply(reply *out, const mock *self, const query *to, bool over_udp) {
    question asked = question_of(to);
    out->size = 0;
    put(out, to->bytes, asked.end);
    int count = put_records(out, self, &asked);
    unsigned flags = count < 0 ? NO_SUCH_NAME : 0;
    if (self->fails & asked.kind || is_in(&asked, self->broken_domain))
        flags = SERVER_FAILURE;
    else if (over_udp && (self->truncates || out->size > LARGEST_DATAGRAM))
        flags = TRUNCATED;
    if (flags != 0)
        out->size = asked.end;
    else if (self->garbles & asked.kind && count > 0)
        out->size -= 3;
    set_number(&out->bytes[2], RESPONSE_FLAGS | flags);
    set_number(&out->bytes[6], flags == 0 ? (size_t)count : 0);
    memset(&out->bytes[8], 0, 4);
}

static void answer(const mock *self, const query *to) {
    reply out;
    make_reply(&out, self, to, true);
    assert_int_equal(sendto(self->udp, out.bytes, out.size, 0, (const struct sockaddr *)&to->sender,
                            to->sender_size),
                     out.size);
}

static void count_query(mock *self, const query *received) {
    if (self->asked++ == 0)
        self->first_kind = question_of(received).kind;
    weft_event_set(&self->was_asked);
}

static void take_datagrams(mock *self) {
    for (;;) {
        query received = {.sender_size = sizeof received.sender};
        ssize_t size = recvfrom(self->udp, received.bytes, sizeof received.bytes, MSG_DONTWAIT,
                                (struct sockaddr *)&received.sender, &received.sender_size);
        if (size < 0)
            return;
        received.size = (size_t)size;
        count_query(self, &received);
        question asked = question_of(&received);
        if (is_in(&asked, self->silent_domain))
            continue;
        if (self->holds & asked.kind) {
            assert_true(self->held_count < MOST_HELD);
            self->held[self->held_count++] = received;
        } else {
            answer(self, &received);
        }
    }
}

static async void serve_udp(mock *self) {
    while (await weft_wait_readable(self->udp) != -ECANCELED)
        take_datagrams(self);
}

static async bool fill(weft_stream *client, unsigned char *bytes, size_t size) {
    for (size_t filled = 0; filled < size;) {
        ssize_t count = await weft_read(client, bytes + filled, size - filled);
        if (count <= 0)
            return false;
        filled += (size_t)count;
    }
    return true;
}

static async void serve_client(mock *self, weft_stream *client) {
    defer weft_close(client);
    query received;
    while (await fill(client, received.bytes, 2)) {
        received.size = (size_t)(received.bytes[0] << 8 | received.bytes[1]);
        assert_true(received.size <= sizeof received.bytes);
        if (!await fill(client, received.bytes, received.size))
            return;
        self->asked_over_tcp++;
        count_query(self, &received);
        if (self->hangs_up)
            return;
        reply out;
        make_reply(&out, self, &received, false);
        /* One write, so that the length and the message share one event. */
        unsigned char framed[2 + sizeof out.bytes];
        set_number(framed, out.size);
        memcpy(framed + 2, out.bytes, out.size);
        if (await weft_write(client, framed, 2 + out.size) < 0)
            return;
    }
}

static async void serve_tcp(mock *self) {
    weft_stream *client;
    while (await weft_accept(self->tcp, &client) == 0)
        weft_spawn(self->tasks, serve_client(self, client));
}

async void open_mock(mock *self, const char *address) {
    memset(self, 0, sizeof *self);
    weft_address parsed;
    assert_int_equal(weft_address_parse(&parsed, address), 0);
    size_t size;
    const struct sockaddr *local = weft_address_sockaddr(&parsed, &size);
    self->udp = socket(local->sa_family, SOCK_DGRAM, 0);
    assert_int_equal(bind(self->udp, local, (socklen_t)size), 0);
    assert_int_equal(await weft_listen(&self->tcp, address, NULL), 0);
    self->tasks = weft_group_new();
    weft_spawn(self->tasks, serve_udp(self));
    weft_spawn(self->tasks, serve_tcp(self));
    await poll_once();
}

async void close_mock(mock *self) {
    await weft_group_free(self->tasks);
    release(self);
    take_datagrams(self);
    close(self->udp);
    weft_listener_close(self->tcp);
}

void add_record(mock *self, const char *name, const char *value) {
    assert_true(self->record_count < MOST_RECORDS);
    record *entry = &self->records[self->record_count++];
    entry->name = name;
    snprintf(entry->value, sizeof entry->value, "%s", value);
}

async void wait_until_asked(mock *self, int count) {
    while (self->asked < count) {
        weft_event_clear(&self->was_asked);
        assert_int_equal(await weft_event_wait(&self->was_asked), 0);
    }
}

void release(mock *self) {
    self->holds = 0;
    for (size_t i = 0; i < self->held_count; i++)
        answer(self, &self->held[i]);
    self->held_count = 0;
}
