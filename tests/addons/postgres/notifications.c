#include "fixture.h"

#include <stdlib.h>

static async void notify(const char *channel, const char *payload) {
    const char *values[] = {channel, payload};
    assert_int_equal(
        await weft_postgres_query(observer, NULL, "SELECT pg_notify($1, $2)", 2, values), 0);
}

static async void expect_notification(weft_postgres *db, const char *channel, const char *payload) {
    PGnotify *notification;
    assert_int_equal(await weft_postgres_notification(db, &notification), 0);
    assert_string_equal(notification->relname, channel);
    assert_string_equal(notification->extra, payload);
    PQfreemem(notification);
}

static async void a_notification_wakes_its_waiter(void) {
    weft_postgres *db = await connect_to(conninfo);
    defer await weft_postgres_close(db);
    const char *channel = "Odd \"name\"; DROP TABLE items";
    assert_int_equal(await weft_postgres_listen(db, channel), 0);
    WEFT_GROUP(waiting);
    weft_spawn(&waiting, expect_notification(db, channel, "hello"));
    await notify(channel, "hello");
    assert_int_equal(await weft_join(&waiting), 0);
}

static async void notifications_keep_their_order_across_statements_and_cancels(void) {
    weft_postgres *db = await connect_to(conninfo);
    defer await weft_postgres_close(db);
    assert_int_equal(await weft_postgres_listen(db, "news"), 0);
    PGnotify *none;
    assert_int_equal(await weft_timeout(WEFT_MS(1), weft_postgres_notification(db, &none)),
                     -ETIMEDOUT);
    await notify("news", "1");
    await execute(db, "NOTIFY news, '2'");
    await cancel_in_sleep(db, ENDLESS);
    await notify("news", "3");
    {
        WEFT_SCOPE(cancelled);
        weft_scope_cancel(&cancelled);
        assert_int_equal(await weft_postgres_notification(db, &none), -ECANCELED);
        assert_null(none);
    }
    await expect_notification(db, "news", "1");
    await expect_notification(db, "news", "2");
    await expect_notification(db, "news", "3");
}

static async void unlisten_stops_one_channel(void) {
    weft_postgres *db = await connect_to(conninfo);
    defer await weft_postgres_close(db);
    assert_int_equal(await weft_postgres_listen(db, "*"), 0);
    assert_int_equal(await weft_postgres_listen(db, "news"), 0);
    assert_int_equal(await weft_postgres_unlisten(db, "*"), 0);
    await notify("*", "1");
    await notify("news", "2");
    await expect_notification(db, "news", "2");
}

static async void a_channel_has_1_to_63_bytes_of_text(void) {
    weft_postgres *db = await connect_to(conninfo);
    defer await weft_postgres_close(db);
    char name[65] = {0};
    assert_int_equal(await weft_postgres_listen(db, name), -EINVAL);
    assert_int_equal(await weft_postgres_listen(db, "\xff"), -EINVAL);
    memset(name, '"', 63);
    assert_int_equal(await weft_postgres_listen(db, name), 0);
    await expect_text(db, "SELECT pg_listening_channels()", name);
    assert_int_equal(await weft_postgres_unlisten(db, name), 0);
    name[63] = 'x';
    assert_int_equal(await weft_postgres_listen(db, name), -EINVAL);
    assert_mentions(weft_postgres_error(db), "63");
}

static async void a_loss_is_reported_after_the_last_notification(void) {
    weft_postgres *db = await connect_to(conninfo);
    defer await weft_postgres_close(db);
    await execute(db, "LISTEN news; NOTIFY news, 'last'");
    await end_session(session_of(db));
    await expect_notification(db, "news", "last");
    PGnotify *none;
    assert_int_equal(await weft_postgres_notification(db, &none), -ECONNRESET);
    assert_int_equal(await weft_postgres_notification(db, &none), -ECONNRESET);
}

/* Each has 7,000 bytes, and starts with its number. */
static async void flood(weft_postgres *sender, int count) {
    char sql[128];
    snprintf(sql, sizeof sql,
             "SELECT pg_notify('news', rpad(i::text, 7000)) FROM generate_series(1, %d) i", count);
    await execute(sender, sql);
}

/* Takes at most `most` of a flood, and returns how many came before the gap. */
static async int take_flood(weft_postgres *db, int most) {
    int count = 0;
    for (PGnotify *news; count < most; PQfreemem(news)) {
        int error = await weft_postgres_notification(db, &news);
        if (error == -ENOBUFS)
            break;
        assert_int_equal(error, 0);
        assert_int_equal(strtol(news->extra, NULL, 10), ++count);
    }
    return count;
}

static async void unread_notifications_are_bounded_and_the_gap_is_reported(void) {
    weft_postgres *db = await connect_to(conninfo);
    defer await weft_postgres_close(db);
    await execute(db, "LISTEN news");
    for (int round = 0; round < 2; round++) {
        await flood(db, 2000);
        await execute(db, "NOTIFY news, 'in the gap'");
        assert_in_range(await take_flood(db, 2000), 1100, 1200);
        assert_mentions(weft_postgres_error(db), "dropped");
        await execute(db, "NOTIFY news, 'after'");
        await expect_notification(db, "news", "after");
    }
}

static async void a_burst_past_the_bound_waits_for_its_reader(void) {
    weft_postgres *db;
    weft_postgres_options options = {.notification_memory = 10000};
    assert_int_equal(await weft_postgres_connect(&db, conninfo, &options), 0);
    defer await weft_postgres_close(db);
    await execute(db, "LISTEN news");
    await flood(observer, 200);
    assert_int_equal(await take_flood(db, 200), 200);
    await flood(db, 200);
    assert_int_equal(await take_flood(db, 200), 1);
}

static async void a_timeout_of_zero_takes_what_has_come(void) {
    weft_postgres *db = await connect_to(conninfo);
    defer await weft_postgres_close(db);
    await execute(db, "LISTEN news; NOTIFY news");
    PGnotify *news;
    assert_int_equal(await weft_timeout(0, weft_postgres_notification(db, &news)), 0);
    PQfreemem(news);
    assert_int_equal(await weft_timeout(0, weft_postgres_notification(db, &news)), -ETIMEDOUT);
}

int run_notification_tests(void) {
    const struct CMUnitTest tests[] = {
        DATABASE_TEST(a_notification_wakes_its_waiter),
        DATABASE_TEST(notifications_keep_their_order_across_statements_and_cancels),
        DATABASE_TEST(unlisten_stops_one_channel),
        DATABASE_TEST(a_channel_has_1_to_63_bytes_of_text),
        DATABASE_TEST(a_loss_is_reported_after_the_last_notification),
        DATABASE_TEST(unread_notifications_are_bounded_and_the_gap_is_reported),
        DATABASE_TEST(a_burst_past_the_bound_waits_for_its_reader),
        DATABASE_TEST(a_timeout_of_zero_takes_what_has_come),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
