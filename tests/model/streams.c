/* Streams that the program reads. Their bytes follow from their offsets, so counts model them. */
#include "model/wait.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static char byte_at(size_t number, size_t offset) {
    uint64_t bits = scramble((uint64_t)number << 32 | offset);
    if (bits % 24 == 0 || offset % LONGEST_LINE == LONGEST_LINE - 1)
        return '\n';
    return (char)('!' + (bits >> 8) % 94);
}

void fill_bytes(char *bytes, size_t number, size_t offset, size_t size) {
    for (size_t i = 0; i < size; i++)
        bytes[i] = byte_at(number, offset + i);
}

/* The offset just after the first newline from `offset` on. */
static size_t end_of_line(const source *self, size_t offset) {
    while (byte_at(self->number, offset) != '\n')
        offset++;
    return offset + 1;
}

static async void open_stream(source *self) {
    self->peer = await open_connection(self->way, true, &self->stream);
    note("  source %zu is a %s stream", self->number, transport_name(self->way));
}

/* Has the peer send the bytes up to offset `total`, and waits until they have arrived. */
static void send_up_to(source *self, size_t total) {
    if (self->ending != STILL_OPEN || total <= self->given)
        return;
    char bytes[LONGEST_READ];
    size_t size = total - self->given;
    fill_bytes(bytes, self->number, self->given, size);
    require(sys.write(self->peer, bytes, size) == (ssize_t)size, SETUP "a peer could not write");
    self->given = total;
    if (self->way == BY_TCP)
        wait_for_bytes(weft_stream_fd(self->stream), total);
}

static void feed(source *self, weft_group *helpers) {
    (void)helpers;
    send_up_to(self, self->given + 1 + below(60));
}

void end_stream(source *self) {
    if (self->ending != STILL_OPEN)
        return;
    note("  end source %zu", self->number);
    if (self->way == BY_PIPE) {
        /* An unfinished last line means one thing on a pipe, and another on a connection. */
        send_up_to(self, end_of_line(self, self->given));
        sys.close(self->peer);
        self->peer = -1;
    } else {
        require(sys.shutdown(self->peer, SHUT_WR) == 0, SETUP "a peer could not shut down");
    }
    self->ending = ENDED;
    if (self->way == BY_TCP)
        wait_for_end(weft_stream_fd(self->stream));
}

/* Writes until that fails. The peer never reads, so it soon has to wait. */
static async void flood(source *self) {
    static const char bytes[1 << 16];
    int error = 0;
    while (error == 0 && !self->is_closed)
        error = await weft_write(self->stream, bytes, sizeof bytes);
}

/* A writer may be waiting when the reset comes, or come upon it before any reader does. */
async void reset_stream(source *self, weft_group *helpers) {
    if (self->way != BY_TCP || self->ending != STILL_OPEN)
        return;
    count_use(RESETS);
    size_t writer = below(4);
    note("  reset source %zu, with writer %zu", self->number, writer);
    int fd = weft_stream_fd(self->stream);
    if (writer == 0) {
        sys.setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){4096}, sizeof(int));
        weft_spawn(helpers, flood(self));
        for (size_t left = below(6); left > 0; left--)
            await weft_yield();
    }
    peer_abort(self->peer);
    self->peer = -1;
    self->ending = WAS_RESET;
    wait_for_end(fd);
    if (writer == 1) {
        weft_spawn(helpers, flood(self));
    } else if (writer == 2) {
        int error = await weft_write(self->stream, "?", 1);
        require(error == -ECONNRESET || error == -EPIPE, ERRORS "weft_write gave %d after a reset",
                error);
    }
}

/* The offset up to which `reader` needs bytes. */
static size_t needed_by(const call *reader) {
    const source *self = reader->source;
    if (reader->operation == READ_LINE)
        return end_of_line(self, self->taken);
    return self->taken + (reader->operation == READ_EXACT ? reader->size : 1);
}

static bool supply(const call *wanting, weft_group *helpers) {
    (void)helpers;
    send_up_to(wanting->source, needed_by(wanting));
    if (wanting->operation == READ_ALL)
        end_stream(wanting->source);
    return true;
}

static void take_bytes(const call *reader, const char *bytes, size_t size) {
    source *self = reader->source;
    require(self->taken + size <= self->given, ONCE "%s gave more bytes than were sent",
            name_of(reader));
    for (size_t i = 0; i < size; i++, self->taken++)
        require(bytes[i] == byte_at(self->number, self->taken),
                ONCE "%s gave a wrong byte for offset %zu", name_of(reader), self->taken);
}

static void check_end(const call *reader, long result) {
    const source *self = reader->source;
    const char *name = name_of(reader);
    require(self->ending != WAS_RESET, ERRORS "%s gave an end (%ld) after a reset", name, result);
    require(self->ending == ENDED, ONCE "%s gave an end (%ld) that was not sent", name, result);
    if (result == -EBADMSG)
        require(self->taken < self->given && needed_by(reader) > self->given,
                ONCE "%s gave -EBADMSG, though no record was cut off", name);
    else
        require(self->taken == self->given, ONCE "%s gave the end with %zu bytes missing", name,
                self->given - self->taken);
}

static void take_text(const call *reader, long result) {
    char *text = *reader->into.text;
    require(text, LOSERS "weft_read_all succeeded, yet its pointer is NULL");
    take_bytes(reader, text, (size_t)result);
    free(text);
    check_end(reader, result);
}

static void take_line(const call *reader, size_t length) {
    source *self = reader->source;
    size_t end = needed_by(reader);
    take_bytes(reader, reader->into.bytes, length);
    require(self->taken + 1 == end && end <= self->given && reader->into.bytes[length] == '\0',
            ONCE "weft_read_line ended its line in the wrong place");
    self->taken = end;
}

static void take(const call *winner, long result) {
    operation what = winner->operation;
    if (result == -ECONNRESET && winner->source->ending == WAS_RESET)
        return;
    if (what == READ ? result == 0 : what != READ_ALL && (result == -EPIPE || result == -EBADMSG))
        check_end(winner, result);
    else if (result < 0)
        violated(ERRORS "%s gave %s", name_of(winner), weft_strerror((int)result));
    else if (what == READ_ALL)
        take_text(winner, result);
    else if (what == READ_LINE)
        take_line(winner, (size_t)result);
    else
        take_bytes(winner, winner->into.bytes, what == READ ? (size_t)result : winner->size);
}

static void close_stream(source *self) {
    weft_close(self->stream);
    require(self->peer < 0 || peer_sees_close(self->peer),
            CLOSING "the peer of a %s stream does not see its close", transport_name(self->way));
}

static async void read_the_rest(source *self) {
    char bytes[1024];
    call reader = {.operation = READ, .source = self, .size = sizeof bytes, .into.bytes = bytes};
    end_stream(self);
    ssize_t count;
    do {
        count = await weft_timeout(PATIENCE, weft_read(self->stream, bytes, sizeof bytes));
        take(&reader, count);
    } while (count > 0);
}

static async void finish(source *self) {
    if (!self->is_closed)
        await read_the_rest(self);
    if (self->peer >= 0)
        peer_abort(self->peer);
    if (!self->is_closed)
        weft_close(self->stream);
}

const source_kind stream_kind = {.first = READ,
                                 .last = READ_ALL,
                                 .open = open_stream,
                                 .feed = feed,
                                 .supply = supply,
                                 .take = take,
                                 .close = close_stream,
                                 .finish = finish};
