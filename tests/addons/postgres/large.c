/* Statements that are much larger than the socket's buffer. */
#include "relay.h"

#include <stdatomic.h>
#include <stdlib.h>

#define HUGE_SIZE ((size_t)32 << 20)

/* Each of these makes libpq move all that is unsent. */
static atomic_int short_flushes;

int __real_PQflush(PGconn *native);
int __wrap_PQflush(PGconn *native) {
    int unsent = __real_PQflush(native);
    short_flushes += unsent > 0;
    return unsent;
}

static char *new_text(size_t size) {
    char *text = calloc(size + 1, 1);
    assert_non_null(text);
    return memset(text, 'x', size);
}

static async int send_text(weft_postgres *db, const char *text) {
    return await weft_postgres_query(db, NULL, "SELECT length($1) FROM items", 1, &text);
}

static async void a_huge_value_is_sent_in_a_few_flushes(void) {
    weft_postgres *db = await connect_to(conninfo);
    defer await weft_postgres_close(db);
    char *text = new_text(HUGE_SIZE);
    defer free(text);
    short_flushes = 0;
    assert_int_equal(await send_text(db, text), 0);
    assert_in_range(short_flushes, 1, 20);
    assert_int_equal(await number(db, "SELECT 7"), 7);
}

static async void a_server_that_talks_during_the_sending_is_heard(void) {
    weft_postgres *db = await connect_to(conninfo);
    defer await weft_postgres_close(db);
    await execute(db, "LISTEN news");
    await execute(observer,
                  "SELECT pg_notify('news', rpad(i::text, 7000)) FROM generate_series(1, 200) i");
    await wait_for_sessions("wait_event = 'ClientWrite'", 1);
    char *text = new_text(4 * LARGE);
    defer free(text);
    assert_int_equal(await send_text(db, text), 0);
    for (int i = 1; i <= 200; i++) {
        PGnotify *news;
        assert_int_equal(await weft_postgres_notification(db, &news), 0);
        assert_int_equal(strtol(news->extra, NULL, 10), i);
        PQfreemem(news);
    }
}

/* Cancels a statement once the relay has stopped in the middle of its value. */
static async void cancel_in_the_value(relay *path, weft_postgres *db) {
    char *text = new_text(HUGE_SIZE);
    defer free(text);
    path->bytes_until_pause = HUGE_SIZE / 2;
    WEFT_GROUP(sending);
    weft_spawn(&sending, send_text(db, text));
    await wait_for_count(&path->pauses, 1);
    weft_group_cancel(&sending);
    assert_int_equal(await weft_join(&sending), -ECANCELED);
}

static async void a_cancel_in_a_huge_value_keeps_the_connection(void) {
    relay path;
    await open_relay(&path);
    defer await close_relay(&path);
    weft_postgres *db = await connect_to(path.conninfo);
    defer await weft_postgres_close(db);
    await cancel_in_the_value(&path, db);
    await wait_for_count(&path.cancels, 1);
    weft_event_set(&path.resumes);
    assert_int_equal(await number(db, "SELECT 7"), 7);
}

static async void a_server_that_stops_reading_a_huge_value_is_given_up(void) {
    relay path;
    await open_relay(&path);
    defer await close_relay(&path);
    weft_postgres_options options = {.recovery_timeout = WEFT_MS(50)};
    weft_postgres *db;
    assert_int_equal(await weft_postgres_connect(&db, path.conninfo, &options), 0);
    defer await weft_postgres_close(db);
    await cancel_in_the_value(&path, db);
    assert_int_equal(await weft_postgres_execute(db, "SELECT 1"), -ECONNRESET);
}

static async void a_session_that_ends_during_a_huge_value_is_lost(void) {
    relay path;
    await open_relay(&path);
    defer await close_relay(&path);
    weft_postgres *db = await connect_to(path.conninfo);
    defer await weft_postgres_close(db);
    int session = session_of(db);
    char *text = new_text(HUGE_SIZE);
    defer free(text);
    path.bytes_until_pause = HUGE_SIZE / 2;
    WEFT_GROUP(sending);
    weft_spawn(&sending, send_text(db, text));
    await wait_for_count(&path.pauses, 1);
    await end_session(session);
    assert_int_equal(await weft_join(&sending), -ECONNRESET);
}

int run_large_tests(void) {
    const struct CMUnitTest tests[] = {
        DATABASE_TEST(a_huge_value_is_sent_in_a_few_flushes),
        DATABASE_TEST(a_server_that_talks_during_the_sending_is_heard),
        DATABASE_TEST(a_cancel_in_a_huge_value_keeps_the_connection),
        DATABASE_TEST(a_server_that_stops_reading_a_huge_value_is_given_up),
        DATABASE_TEST(a_session_that_ends_during_a_huge_value_is_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
