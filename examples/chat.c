/*
 * A chat server: `chat 127.0.0.1:7000`. Each line that a client sends goes to all the others.
 * SIGINT or SIGTERM stops it.
 */
#include <stdio.h>
#include <string.h>
#include <sys/queue.h>
#include <weft.h>

enum {
    LONGEST_LINE = 1000,
    /* A member is dropped when this many bytes wait for it, besides those that the system holds. */
    MOST_BEHIND = 1024 * 1024
};

typedef struct member {
    LIST_ENTRY(member) link;
    unsigned number;
    weft_stream *stream;
    weft_event has_output;
    weft_scope scope;
} member;

static LIST_HEAD(, member) members;

/* It never waits, so no member can hold up another. */
static void tell(member *to, const char *text, size_t size) {
    if (weft_scope_cancelled(&to->scope))
        return;
    if (weft_unflushed(to->stream) > MOST_BEHIND || weft_append(to->stream, text, size) < 0)
        weft_scope_cancel(&to->scope);
    weft_event_set(&to->has_output);
}

static void tell_all(const member *except, const char *text, size_t size) {
    for (member *each = LIST_FIRST(&members); each; each = LIST_NEXT(each, link))
        if (each != except)
            tell(each, text, size);
}

static void tell_news(const member *subject, const char *news) {
    char text[64];
    tell_all(NULL, text, (size_t)snprintf(text, sizeof text, "* %u %s\n", subject->number, news));
}

static async void send_output(member *self) {
    while (await weft_event_wait(&self->has_output) == 0) {
        weft_event_clear(&self->has_output);
        if (await weft_flush(self->stream) < 0)
            break;
    }
}

/* Takes the line that `weft_read_line` has refused, a piece at a time. */
static async int skip_line(weft_stream *stream) {
    char piece[LONGEST_LINE + 1];
    ssize_t result;
    while ((result = await weft_read_line(stream, piece, sizeof piece)) == -EMSGSIZE)
        if ((result = await weft_read_exact(stream, piece, LONGEST_LINE)) < 0)
            break;
    return (int)result;
}

static async void receive_lines(member *self) {
    static const char complaint[] = "* that line was too long\n";
    char text[sizeof "4294967295: " + LONGEST_LINE];
    int start = snprintf(text, sizeof text, "%u: ", self->number);
    for (;;) {
        ssize_t length = await weft_read_line(self->stream, text + start, LONGEST_LINE + 1);
        if (length >= 0) {
            text[start + length] = '\n';
            tell_all(self, text, (size_t)(start + length + 1));
        } else if (length == -EMSGSIZE && await skip_line(self->stream) >= 0) {
            tell(self, complaint, strlen(complaint));
        } else {
            break;
        }
    }
}

static async void attend(weft_stream *stream, unsigned number) {
    member self = {.number = number, .stream = stream};
    weft_scope_begin(&self.scope);
    defer weft_scope_end(&self.scope);

    LIST_INSERT_HEAD(&members, &self, link);
    tell_news(&self, "joined");
    await weft_race(NULL, receive_lines(&self), send_output(&self));
    LIST_REMOVE(&self, link);
    tell_news(&self, "left");

    /* One that has only finished talking still gets what it is owed. For a dropped one this fails
     * at once, and the abrupt close frees what the system holds for it. */
    await weft_timeout(WEFT_SEC(5), weft_flush(stream));
    if (weft_unflushed(stream) > 0)
        weft_close_abruptly(stream);
    else
        weft_close(stream);
}

static async int serve(weft_listener *listener) {
    WEFT_GROUP(clients);
    weft_stream *stream;
    int error;
    for (unsigned number = 1; (error = await weft_accept(listener, &stream)) == 0; number++)
        weft_spawn(&clients, attend(stream, number));
    return error;
}

/* Shows the port that was really bound, since the address may have asked for any. */
static void announce(const char *address, int port) {
    if (port < 0)
        printf("listening on %s\n", address);
    else
        printf("listening on %.*s:%d\n", (int)(strrchr(address, ':') - address), address, port);
    fflush(stdout);
}

static int fail(const char *what, int error) {
    fprintf(stderr, "cannot %s: %s\n", what, weft_strerror(error));
    return 1;
}

async int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s HOST:PORT | unix:PATH\n", argv[0]);
        return 2;
    }
    weft_signals *stop;
    int error = weft_signals_open(&stop, SIGINT, SIGTERM);
    if (error < 0)
        return fail("catch signals", error);
    defer weft_signals_close(stop);

    weft_listener *listener;
    error = await weft_listen(&listener, argv[1], NULL);
    if (error < 0) {
        fprintf(stderr, "cannot listen: %s\n", weft_address_strerror(argv[1], error));
        return 1;
    }
    defer weft_listener_close(listener);
    announce(argv[1], weft_listener_port(listener));

    error = (int)await weft_race(NULL, serve(listener), weft_signals_next(stop));
    return error < 0 ? fail("go on", error) : 0;
}
