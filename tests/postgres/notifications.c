#include "fixture.h"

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

int run_notification_tests(void) {
    const struct CMUnitTest tests[] = {
        DATABASE_TEST(a_notification_wakes_its_waiter),
        DATABASE_TEST(notifications_keep_their_order_across_statements_and_cancels),
        DATABASE_TEST(unlisten_stops_one_channel),
        DATABASE_TEST(a_channel_has_1_to_63_bytes_of_text),
        DATABASE_TEST(a_loss_is_reported_after_the_last_notification),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
