/* Streams as arms of a select. WEFT_TIES says how many ties to try. */
#include "sources.h"

#include <stdlib.h>
#include <string.h>

static int ties = 600;
static char received[LARGE];

/* A select between a stream's arm, which is the first, and an event. */
typedef struct choice {
    weft_arm arms[2];
    weft_event rival;
    size_t chosen;
    size_t count;
    int result;
    char bytes[8];
} choice;

static async void select_into(choice *self) {
    self->arms[1] = weft_on_event(&self->rival);
    self->result = await weft_select(&self->chosen, self->arms, 2);
}

static void start_read(weft_group *tasks, choice *self, weft_stream *stream, size_t size) {
    *self = (choice){.result = PENDING, .count = 99};
    self->arms[0] = weft_on_read(stream, self->bytes, size, &self->count);
    weft_spawn(tasks, select_into(self));
}

static void start_write(weft_group *tasks, choice *self, weft_stream *stream, const char *text) {
    *self = (choice){.result = PENDING, .count = 99};
    self->arms[0] = weft_on_write(stream, text, strlen(text), &self->count);
    weft_spawn(tasks, select_into(self));
}

static void expect_chosen(const choice *self, int result, size_t count) {
    assert_int_equal(self->result, result);
    assert_int_equal(self->chosen, 0);
    assert_int_equal(self->count, count);
}

static async void read_arm_gives_bytes_and_then_the_end(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    choice got;
    WEFT_GROUP(tasks);
    start_read(&tasks, &got, ours.stream, 7);
    await poll_once();
    assert_int_equal(got.result, PENDING);
    deliver(&ours, "abc");
    close_peer(&ours);
    await weft_join(&tasks);
    expect_chosen(&got, 0, 3);
    assert_string_equal(got.bytes, "abc");
    await select_into(&got);
    expect_chosen(&got, 0, 0);
}

static async void errors_choose_the_arm(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    puppet state = {.ends = true, .error = -EPROTO};
    weft_stream *own = open_puppet(&state);
    defer weft_close(own);
    choice got[4];
    WEFT_GROUP(tasks);
    start_read(&tasks, &got[0], ours.stream, 0);
    start_read(&tasks, &got[1], ours.stream, 1);
    start_read(&tasks, &got[2], own, 1);
    start_write(&tasks, &got[3], own, "x");
    await poll_once();
    reset_peer(&ours);
    await weft_join(&tasks);
    expect_chosen(&got[0], -EINVAL, 0);
    expect_chosen(&got[1], -ECONNRESET, 0);
    expect_chosen(&got[2], -EPROTO, 0);
    expect_chosen(&got[3], -ENOTSUP, 0);
}

static async void arm_for_no_stream_is_never_chosen(void) {
    size_t count;
    size_t chosen;
    weft_arm arms[] = {weft_on_read(NULL, received, 1, &count), weft_on_write(NULL, "x", 1, &count),
                       weft_on_deadline(WEFT_US(1))};
    assert_int_equal(await weft_select(&chosen, arms, 3), 0);
    assert_int_equal(chosen, 2);
}

static async void arm_gets_what_a_reader_before_it_left_in_the_buffer(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    choice got;
    reading last;
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, weft_read_line(ours.stream, received, 64));
    start_read(&tasks, &got, ours.stream, 3);
    weft_spawn(&tasks, read_into(&last, ours.stream, 8));
    await poll_once();
    deliver(&ours, "line\narmlast");
    await weft_join(&tasks);
    assert_string_equal(got.bytes, "arm");
    assert_string_equal(last.bytes, "last");
}

static async void of_several_ready_arms_only_one_moves_bytes(void) {
    for (int round = 0; round < 20; round++) {
        pair ends[2];
        char bytes[2] = "";
        size_t count;
        weft_arm arms[2];
        for (int i = 0; i < 2; i++) {
            await open_pair(&ends[i], LOCAL);
            arms[i] = weft_on_read(ends[i].stream, &bytes[i], 1, &count);
        }
        size_t chosen;
        WEFT_GROUP(tasks);
        weft_spawn(&tasks, weft_select(&chosen, arms, 2));
        if (round % 2)
            await poll_once();
        for (int i = 0; i < 2; i++)
            deliver(&ends[(i + round / 2) % 2], "x");
        assert_int_equal(await weft_join(&tasks), 0);
        assert_int_equal(count, 1);
        assert_int_equal(bytes[chosen], 'x');
        assert_int_equal(bytes[1 - chosen], '\0');
        await expect_input(ends[1 - chosen].stream, "x");
        for (int i = 0; i < 2; i++)
            close_pair(&ends[i]);
    }
}

static async void write_arm_waits_for_room_and_follows_what_was_appended(void) {
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    size_t filling = fill_connection(&ours);
    weft_append(ours.stream, "first ", 6);
    choice loser;
    choice winner;
    WEFT_GROUP(tasks);
    start_write(&tasks, &loser, ours.stream, "lost");
    start_write(&tasks, &winner, ours.stream, "second");
    await poll_once();
    weft_event_set(&loser.rival);
    await poll_once();
    assert_int_equal(loser.chosen, 1);
    assert_int_equal(winner.result, PENDING);
    await drain(&ours, received, filling);
    await weft_join(&tasks);
    expect_chosen(&winner, 0, 6);
    await expect_at_peer(&ours, "first second");
    expect_nothing_at_peer(&ours);
}

static async void write_arm_does_not_land_inside_a_whole_write(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    int result;
    choice sent;
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, write_into(&result, ours.stream, pattern(), LARGE));
    start_write(&tasks, &sent, ours.stream, "!");
    await drain(&ours, received, LARGE);
    await weft_join(&tasks);
    assert_memory_equal(received, pattern(), LARGE);
    await expect_at_peer(&ours, "!");
}

static async void close_chooses_every_waiting_select(void) {
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    fill_connection(&ours);
    puppet state = {0};
    weft_stream *own = open_puppet(&state);
    choice got[5];
    size_t count;
    weft_arm both[] = {weft_on_read(ours.stream, received, 1, &count),
                       weft_on_write(ours.stream, "x", 1, &count)};
    WEFT_GROUP(tasks);
    start_read(&tasks, &got[0], ours.stream, 1);
    weft_spawn(&tasks, weft_select(NULL, both, 2));
    start_read(&tasks, &got[1], ours.stream, 1);
    start_write(&tasks, &got[2], ours.stream, "x");
    start_read(&tasks, &got[3], own, 1);
    start_read(&tasks, &got[4], own, 1);
    await poll_once();
    close_stream(&ours);
    weft_close(own);
    assert_int_equal(await weft_join(&tasks), -EBADF);
    for (int i = 0; i < 5; i++)
        expect_chosen(&got[i], -EBADF, 0);
    await poll_once();
    assert_int_equal(state.frees, 1);
}

static async void long_queue_of_arms_is_served_in_order_without_recursion(void) {
    enum {
        ARMS = 16000
    };
    const char *sent = pattern();
    puppet state = {0};
    weft_stream *stream = open_puppet(&state);
    defer weft_close(stream);
    choice *got = calloc(ARMS, sizeof *got);
    defer free(got);
    WEFT_GROUP(tasks);
    for (int i = 0; i < ARMS; i++)
        start_read(&tasks, &got[i], stream, 1);
    await run_without_polling();
    state.input = sent;
    state.input_size = ARMS;
    weft_event_set(&state.changed);
    await weft_join(&tasks);
    for (int i = 0; i < ARMS; i++)
        assert_int_equal(got[i].bytes[0], sent[i]);
}

static async void poll_until_read(weft_stream *stream) {
    size_t count;
    weft_arm arms[] = {weft_on_read(stream, received, 8, &count), weft_on_default()};
    for (size_t chosen = 1; chosen != 0;)
        assert_int_equal(await weft_select(&chosen, arms, 2), 0);
    assert_int_equal(count, 3);
}

static async void select_that_never_waits_still_gets_its_bytes(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    assert_int_equal(await weft_timeout(0, weft_read_line(ours.stream, received, 8)), -ETIMEDOUT);
    deliver(&ours, "abc");
    await poll_until_read(ours.stream);
    weft_stream *file = await open_file_with("abc", 3);
    defer weft_close(file);
    await poll_until_read(file);
}

static async void read_for_an_arm_stops_once_no_select_wants_it(void) {
    puppet state = {0};
    weft_stream *stream = open_puppet(&state);
    defer weft_close(stream);
    choice got;
    WEFT_GROUP(tasks);
    start_read(&tasks, &got, stream, 1);
    for (int i = 0; i < 3; i++)
        await poll_once();
    assert_int_equal(state.reads, 1);
    assert_int_equal(state.waiting, 1);
    weft_event_set(&got.rival);
    for (int i = 0; i < 3; i++)
        await poll_once();
    assert_int_equal(state.waiting, 0);
    feed(&state, "later");
    await expect_input(stream, "later");
}

static async void give_up_on(weft_stream *stream) {
    size_t count;
    weft_arm arms[] = {weft_on_read(stream, received, 1, &count), weft_on_default()};
    assert_int_equal(await weft_select(NULL, arms, 2), 0);
}

static void loop_ends_though_an_arm_was_left_reading(void **state) {
    (void)state;
    puppet own = {0};
    weft_stream *stream = open_puppet(&own);
    assert_int_equal(weft_run(give_up_on(stream)), 0);
    weft_loop *loop = weft_loop_new(NULL);
    weft_loop_spawn(loop, give_up_on(stream));
    assert_int_equal(weft_loop_run(loop), 0);
    weft_loop_free(loop);
    feed(&own, "later");
    assert_int_equal(weft_run(expect_input(stream, "later")), 0);
    weft_close(stream);
    assert_int_equal(own.frees, 1);
}

static async void error_that_was_read_ahead_goes_to_the_next_read(void) {
    puppet state = {.ends = true, .error = -EPROTO};
    weft_stream *stream = open_puppet(&state);
    defer weft_close(stream);
    await give_up_on(stream);
    await poll_once();
    feed(&state, "more");
    assert_int_equal(await weft_read(stream, received, 8), -EPROTO);
    await expect_input(stream, "more");
}

static async void read_when_memory_lacks(int number) {
    puppet state = {0};
    feed(&state, "x");
    weft_stream *stream = open_puppet(&state);
    defer weft_close(stream);
    size_t count;
    weft_arm arm = weft_on_read(stream, received, 1, &count);
    fail_allocation(number);
    assert_int_equal(await weft_select(NULL, &arm, 1), -ENOMEM);
    await expect_input(stream, "x");
}

static void lack_of_memory_chooses_the_arm_and_loses_nothing(void **state) {
    (void)state;
    for (int number = 1; number <= 2; number++)
        assert_int_equal(weft_run(read_when_memory_lacks(number)), 0);
}

/* The event or the cancel comes before the loop has polled, or at one of the steps after that. */
static async void interrupt(weft_group *tasks, choice *victim, int tie) {
    for (int step = 0; step < tie % 3; step++)
        await poll_once();
    if (tie / 3 % 2)
        weft_group_cancel(tasks);
    else
        weft_event_set(&victim->rival);
    await weft_join(tasks);
}

/* `state` is NULL if the stream is the socket itself. */
static async void tie_reads(const pair *ours, weft_stream *stream, puppet *state) {
    int wins = 0;
    for (int tie = 0; tie < ties; tie++) {
        const char sent[] = {(char)('a' + tie % 26), '\0'};
        choice got;
        WEFT_GROUP(tasks);
        start_read(&tasks, &got, stream, 1);
        if (tie / 6 % 2)
            await poll_once();
        else
            await run_without_polling();
        if (state)
            feed(state, sent);
        else
            deliver(ours, sent);
        await interrupt(&tasks, &got, tie);
        wins += got.chosen == 0;
        assert_string_equal(got.bytes, got.chosen == 0 ? sent : "");
        if (got.chosen != 0)
            await expect_input(stream, sent);
    }
    assert_in_range(wins, 1, ties - 1);
}

static async void tie_writes(const pair *ours) {
    int wins = 0;
    for (int tie = 0; tie < ties; tie++) {
        size_t filling = fill_connection(ours);
        choice sent;
        WEFT_GROUP(tasks);
        start_write(&tasks, &sent, ours->stream, "x");
        await run_without_polling();
        assert_int_equal(await drain(ours, received, filling), filling);
        await interrupt(&tasks, &sent, tie);
        wins += sent.chosen == 0;
        if (sent.chosen == 0)
            await expect_at_peer(ours, "x");
        expect_nothing_at_peer(ours);
    }
    assert_in_range(wins, 1, ties - 1);
}

static async int tie_everything(void) {
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    puppet state = {0};
    weft_stream *own = open_puppet(&state);
    defer weft_close(own);
    await tie_reads(&ours, ours.stream, NULL);
    await tie_reads(NULL, own, &state);
    await tie_writes(&ours);
    return 0;
}

/* The fixture's patience would not last for a long run. */
static void arm_that_ties_with_an_event_or_a_cancel_moves_bytes_only_if_chosen(void **state) {
    (void)state;
    assert_int_equal(weft_run(tie_everything()), 0);
}

int main(void) {
    const char *wanted = getenv("WEFT_TIES");
    if (wanted)
        ties = (int)strtol(wanted, NULL, 10);
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(read_arm_gives_bytes_and_then_the_end),
        ASYNC_TEST(errors_choose_the_arm),
        ASYNC_TEST(arm_for_no_stream_is_never_chosen),
        ASYNC_TEST(arm_gets_what_a_reader_before_it_left_in_the_buffer),
        ASYNC_TEST(of_several_ready_arms_only_one_moves_bytes),
        ASYNC_TEST(write_arm_waits_for_room_and_follows_what_was_appended),
        ASYNC_TEST(write_arm_does_not_land_inside_a_whole_write),
        ASYNC_TEST(close_chooses_every_waiting_select),
        ASYNC_TEST(long_queue_of_arms_is_served_in_order_without_recursion),
        ASYNC_TEST(select_that_never_waits_still_gets_its_bytes),
        ASYNC_TEST(read_for_an_arm_stops_once_no_select_wants_it),
        PLAIN_TEST(loop_ends_though_an_arm_was_left_reading),
        ASYNC_TEST(error_that_was_read_ahead_goes_to_the_next_read),
        PLAIN_TEST(lack_of_memory_chooses_the_arm_and_loses_nothing),
        PLAIN_TEST(arm_that_ties_with_an_event_or_a_cancel_moves_bytes_only_if_chosen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
