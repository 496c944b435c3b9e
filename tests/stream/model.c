/*
 * A task reads a stream in random ways, with random limits and cancels, while another sends it a
 * known text in random pieces and a third gets in the way. The model is a position in that text.
 *
 * WEFT_SEEDS=1-100 or WEFT_SEEDS=17 picks the seeds.
 */
#include "sources.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_TEXT = 100000,
    CALLS = 100,
    /* Fewer than this may well miss a rare outcome. */
    SEEDS_FOR_EVERY_OUTCOME = 150,
};

typedef enum way {
    SOME,
    ARM,
    BORROWED,
    LINE,
    UNTIL,
    EXACT,
    ALL,
    WAYS
} way;

typedef enum outcome {
    TOOK,
    CANCELLED,
    ENDED,
    CUT_OFF,
    TOO_LONG,
    OUTCOMES
} outcome;

typedef struct call {
    way how;
    size_t size;
    const char *delimiter;
    /* It has just `size` bytes, so that AddressSanitizer sees an overrun. */
    char *bytes;
} call;

typedef struct world {
    uint64_t seed;
    uint64_t random;
    char text[LONGEST_TEXT];
    size_t size;
    size_t position;
    weft_stream *stream;
    /* The stream reads from one of these two. */
    weft_stream *writer;
    puppet source;
} world;

static size_t seen[WAYS][OUTCOMES];

static size_t below(world *self, size_t limit) {
    self->random = self->random * UINT64_C(6364136223846793005) + 1;
    return (self->random >> 32) % limit;
}

/* Mostly small, and now and then more than a buffer. */
static size_t random_size(world *self) {
    static const size_t limits[] = {3, 10, 10, 100, 100, 3000, 40000};
    return 1 + below(self, limits[below(self, sizeof limits / sizeof *limits)]);
}

static async void pause_at_random(world *self) {
    for (size_t steps = below(self, 4); steps > 0; steps--)
        below(self, 2) ? await weft_yield() : await weft_sleep(0);
}

static void make_text(world *self) {
    static const char marks[] = "\n\n\r\raab";
    size_t rarity = 1 + random_size(self) / 4;
    self->size = below(self, below(self, 2) ? 300 : LONGEST_TEXT);
    for (size_t i = 0; i < self->size; i++) {
        bool is_mark = below(self, rarity) == 0;
        self->text[i] = (char)(is_mark ? marks[below(self, 7)] : 'A' + (int)below(self, 26));
    }
}

static async void send_text(world *self) {
    for (size_t at = 0, size; at < self->size; at += size) {
        size = random_size(self);
        size = size < self->size - at ? size : self->size - at;
        if (self->writer) {
            assert_int_equal(await weft_write(self->writer, self->text + at, size), 0);
        } else {
            self->source.input_size += size;
            weft_event_set(&self->source.changed);
        }
        await pause_at_random(self);
    }
    if (self->writer)
        assert_int_equal(await weft_shutdown(self->writer), 0);
    self->source.ends = true;
    weft_event_set(&self->source.changed);
}

static async void cancel_soon(world *self, weft_scope *scope) {
    await pause_at_random(self);
    weft_scope_cancel(scope);
}

static async ssize_t read_by_arm(world *self, call *wanted) {
    size_t count;
    size_t chosen;
    weft_arm arms[] = {weft_on_read(self->stream, wanted->bytes, wanted->size, &count), {{0}}};
    if (below(self, 2))
        arms[1] = below(self, 2) ? weft_on_default() : weft_on_deadline(1);
    int error = await weft_select(&chosen, arms, 2);
    if (error < 0)
        return error;
    return chosen == 0 ? (ssize_t)count : -ECANCELED;
}

static async ssize_t read_borrowed(world *self, call *wanted) {
    char *lent;
    ssize_t count = await weft_read_borrowed(self->stream, &lent);
    if (count > 0) {
        wanted->size = (size_t)count;
        wanted->bytes = memcpy(malloc(wanted->size), lent, wanted->size);
    }
    weft_give_back(lent);
    return count;
}

static async ssize_t perform(world *self, call *wanted) {
    if (wanted->how == BORROWED)
        return await read_borrowed(self, wanted);
    if (wanted->how == ALL)
        return await weft_read_all(self->stream, &wanted->bytes, wanted->size);
    wanted->bytes = malloc(wanted->size);
    switch (wanted->how) {
    case SOME:
        return await weft_read(self->stream, wanted->bytes, wanted->size);
    case ARM:
        return await read_by_arm(self, wanted);
    case LINE:
        return await weft_read_line(self->stream, wanted->bytes, wanted->size);
    case UNTIL:
        return await weft_read_until(self->stream, wanted->bytes, wanted->size, wanted->delimiter,
                                     strlen(wanted->delimiter));
    default:
        return await weft_read_exact(self->stream, wanted->bytes, wanted->size);
    }
}

static async ssize_t perform_under_threat(world *self, call *wanted) {
    weft_scope scope = {{0}};
    WEFT_GROUP(threats);
    if (wanted->how == ALL || below(self, 2))
        weft_spawn(&threats, cancel_soon(self, &scope));
    weft_scope_begin(&scope);
    defer weft_scope_end(&scope);
    return await perform(self, wanted);
}

/* What the model says of a call that is not cancelled. */
typedef struct verdict {
    outcome kind;
    ssize_t result;
    size_t stored;
    size_t taken;
} verdict;

static verdict without_record(size_t left, size_t limit) {
    if (left == 0)
        return (verdict){.kind = ENDED, .result = -EPIPE};
    return left > limit ? (verdict){.kind = TOO_LONG, .result = -EMSGSIZE}
                        : (verdict){.kind = CUT_OFF, .result = -EBADMSG};
}

static verdict judge_record(const call *wanted, const char *rest, size_t left) {
    const char *delimiter = wanted->how == LINE ? "\n" : wanted->delimiter;
    size_t limit = wanted->size - (wanted->how == LINE);
    const char *match = memmem(rest, left, delimiter, strlen(delimiter));
    if (!match)
        return without_record(left, limit);
    size_t offset = (size_t)(match - rest);
    size_t length = offset - (wanted->how == LINE && offset > 0 && match[-1] == '\r');
    if (length > limit)
        return without_record(left, limit);
    return (verdict){TOOK, (ssize_t)length, length, offset + strlen(delimiter)};
}

/* A read of whatever has come may take any count that fits, so that is the call's own. */
static verdict judge(const world *self, const call *wanted, ssize_t result) {
    size_t left = self->size - self->position;
    size_t size = wanted->size;
    if (wanted->how == LINE || wanted->how == UNTIL) {
        verdict record = judge_record(wanted, self->text + self->position, left);
        bool is_file_or_pipe = self->seed % 2 == 0;
        if (record.kind == CUT_OFF && wanted->how == LINE && is_file_or_pipe)
            return (verdict){TOOK, (ssize_t)left, left, left};
        return record;
    }
    if (wanted->how == EXACT)
        return size > left ? without_record(left, size) : (verdict){TOOK, 0, size, size};
    if (wanted->how == ALL)
        return left > size ? without_record(left, size)
                           : (verdict){TOOK, (ssize_t)left, left, left};
    if (left == 0)
        return (verdict){.kind = ENDED};
    size_t count = result > 0 && (size_t)result <= size && (size_t)result <= left ? result : 1;
    return (verdict){TOOK, (ssize_t)count, count, count};
}

static async void check_call(world *self, call wanted) {
    defer free(wanted.bytes);
    ssize_t result = await perform_under_threat(self, &wanted);
    verdict expected = result == -ECANCELED ? (verdict){.kind = CANCELLED, .result = result}
                                            : judge(self, &wanted, result);
    if (result != expected.result ||
        (expected.stored > 0 &&
         memcmp(wanted.bytes, self->text + self->position, expected.stored) != 0))
        fail_msg("WEFT_SEEDS=%" PRIu64 ": way %d of size %zu at byte %zu gave %zd; expected %zd",
                 self->seed, wanted.how, wanted.size, self->position, result, expected.result);
    self->position += expected.taken;
    seen[wanted.how][expected.kind]++;
}

/* It takes turns, fills the buffer and searches it, for a record that never comes. */
static async void get_in_the_way(world *self) {
    static char nowhere[LONGEST_TEXT];
    while (!weft_cancelled()) {
        await pause_at_random(self);
        ssize_t result = await weft_timeout(
            0, weft_read_until(self->stream, nowhere, random_size(self), "##", 2));
        assert_true(result < 0);
    }
}

static async void open_source(world *self, weft_group *tasks) {
    if (self->seed % 4 == 0) {
        self->stream = await open_file_with(self->text, self->size);
        return;
    }
    if (self->seed % 4 == 1) {
        self->source.input = self->text;
        self->stream = open_puppet(&self->source);
    } else if (self->seed % 4 == 2) {
        assert_int_equal(weft_pipe(&self->stream, &self->writer), 0);
    } else {
        server host;
        await open_server(&host, LOCAL, NULL);
        defer weft_listener_close(host.listener);
        assert_int_equal(await weft_connect(&self->writer, host.address, NULL), 0);
        assert_int_equal(await weft_accept(host.listener, &self->stream), 0);
    }
    weft_spawn(tasks, send_text(self));
}

static async int run_world(world *self) {
    static const char *const delimiters[] = {"\n", "\r\n", "a", "aab", "\n\n"};
    make_text(self);
    defer weft_close(self->stream);
    defer weft_close(self->writer);
    WEFT_GROUP(tasks);
    await open_source(self, &tasks);
    if (below(self, 2))
        weft_spawn(&tasks, get_in_the_way(self));
    for (int i = 0; i < CALLS; i++) {
        call wanted = {.how = (way)below(self, WAYS)};
        wanted.size = random_size(self);
        wanted.delimiter = delimiters[below(self, 5)];
        await check_call(self, wanted);
    }
    while (self->position < self->size)
        await check_call(self, (call){.how = BORROWED});
    char byte;
    assert_int_equal(await weft_read(self->stream, &byte, 1), 0);
    return 0;
}

static bool is_possible(way how, outcome kind) {
    if (kind == TOO_LONG)
        return how == LINE || how == UNTIL || how == ALL;
    if (kind == CUT_OFF)
        return how == LINE || how == UNTIL || how == EXACT;
    return kind != ENDED || how != ALL;
}

static void mixed_reads_with_cancels_give_the_text_once(void **state) {
    (void)state;
    const char *seeds = getenv("WEFT_SEEDS");
    char *end;
    uint64_t first = strtoull(seeds ? seeds : "1-300", &end, 10);
    uint64_t last = *end == '-' ? strtoull(end + 1, &end, 10) : first;
    if (*end != '\0' || first == 0 || last < first)
        fail_msg("WEFT_SEEDS must be like 17 or 1-100");

    static world one;
    for (uint64_t seed = first; seed <= last; seed++) {
        one = (world){.seed = seed, .random = seed * UINT64_C(0x9e3779b97f4a7c15)};
        weft_loop_options options = {.seed = seed};
        assert_int_equal(weft_run_with(&options, run_world(&one)), 0);
    }
    for (way how = SOME; how < WAYS && last - first + 1 >= SEEDS_FOR_EVERY_OUTCOME; how++)
        for (outcome kind = TOOK; kind < OUTCOMES; kind++)
            assert_int_equal(seen[how][kind] > 0, is_possible(how, kind));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PLAIN_TEST(mixed_reads_with_cancels_give_the_text_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
