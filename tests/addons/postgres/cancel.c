#include "relay.h"

#include <stdlib.h>

static async void a_cancel_stops_the_statement_on_the_server(void) {
    weft_postgres *db = await connect_to(conninfo);
    defer await weft_postgres_close(db);
    await cancel_in_sleep(db, ENDLESS);
    await wait_for_sleepers(0);
    assert_int_equal(await number(db, "SELECT pg_backend_pid()"), session_of(db));
}

static async void a_cancelled_task_sends_nothing(void) {
    weft_postgres *db = await connect_to(conninfo);
    defer await weft_postgres_close(db);
    {
        WEFT_SCOPE(cancelled);
        weft_scope_cancel(&cancelled);
        assert_int_equal(await weft_postgres_execute(db, "INSERT INTO items VALUES (1)"),
                         -ECANCELED);
    }
    assert_int_equal(await number(db, "SELECT count(*) FROM items"), 0);
}

static async void closing_in_a_cancelled_task_still_stops_the_statement(void) {
    weft_postgres *db = await connect_to(conninfo);
    await cancel_in_sleep(db, ENDLESS);
    {
        WEFT_SCOPE(cancelled);
        weft_scope_cancel(&cancelled);
        await weft_postgres_close(db);
    }
    await wait_for_sessions("true", 0);
}

static async void a_late_request_does_not_hit_the_next_statement(void) {
    relay path;
    await open_relay(&path);
    defer await close_relay(&path);
    weft_postgres *db = await connect_to(path.conninfo);
    defer await weft_postgres_close(db);
    weft_event_clear(&path.passes_cancels);
    await execute(observer, "SELECT pg_advisory_lock(1)");
    WEFT_GROUP(first);
    weft_spawn(&first, weft_postgres_execute(db, "SELECT pg_advisory_lock(1)"));
    await wait_for_sessions("wait_event = 'advisory'", 1);
    weft_group_cancel(&first);
    await wait_for_count(&path.cancels, 1);
    /* The statement ends by itself while the request is still on its way. */
    await execute(observer, "SELECT pg_advisory_unlock(1)");
    await wait_for_sessions("state = 'idle'", 1);

    WEFT_GROUP(next);
    weft_spawn(&next, weft_postgres_execute(db, "SELECT pg_sleep(0.2)"));
    await weft_sleep(WEFT_MS(50));
    assert_int_equal(
        await number(observer, "SELECT count(*) FROM pg_stat_activity WHERE query LIKE '%(0.2)'"),
        0);
    weft_event_set(&path.passes_cancels);
    assert_int_equal(await weft_join(&next), 0);
}

static async void a_request_without_effect_is_repeated(void) {
    relay path;
    await open_relay(&path);
    defer await close_relay(&path);
    weft_postgres *db = await connect_to(path.conninfo);
    defer await weft_postgres_close(db);
    path.cancels_to_drop = 2;
    await cancel_in_sleep(db, ENDLESS);
    assert_int_equal(await number(db, "SELECT 7"), 7);
    assert_true(path.cancels >= 3);
}

static async void an_unanswered_request_loses_the_connection(void) {
    relay path;
    await open_relay(&path);
    defer await close_relay(&path);
    weft_event_clear(&path.passes_cancels);
    weft_postgres_options options = {.recovery_timeout = WEFT_MS(100)};
    weft_postgres *db;
    assert_int_equal(await weft_postgres_connect(&db, path.conninfo, &options), 0);
    int session = session_of(db);
    await cancel_in_sleep(db, ENDLESS);
    assert_int_equal(await weft_postgres_execute(db, "SELECT 1"), -ECONNRESET);
    await weft_postgres_close(db);
    await end_session(session);
}

static async int insert_and_sleep(weft_postgres *db) {
    assert_int_equal(await weft_postgres_begin(db), 0);
    defer assert_int_equal(await weft_postgres_rollback(db), 0);
    await execute(db, "INSERT INTO items VALUES (1)");
    return await weft_postgres_execute(db, ENDLESS);
}

static async void a_deferred_rollback_works_after_a_cancel(void) {
    weft_postgres *db = await connect_to(conninfo);
    defer await weft_postgres_close(db);
    WEFT_GROUP(running);
    weft_spawn(&running, insert_and_sleep(db));
    await wait_for_sleepers(1);
    weft_group_cancel(&running);
    assert_int_equal(await weft_join(&running), -ECANCELED);
    assert_int_equal(PQtransactionStatus(weft_postgres_native(db)), PQTRANS_IDLE);
    assert_int_equal(await number(db, "SELECT count(*) FROM items"), 0);
}

static async void a_transaction_that_a_cancelled_call_opened_is_ended(void) {
    weft_postgres *db = await connect_to(conninfo);
    defer await weft_postgres_close(db);
    await cancel_in_sleep(db, "BEGIN; INSERT INTO items VALUES (1); " ENDLESS);
    assert_int_equal(await number(db, "SELECT count(*) FROM items"), 0);
    assert_int_equal(PQtransactionStatus(weft_postgres_native(db)), PQTRANS_IDLE);
}

static async void a_cancel_in_the_middle_of_sending_keeps_the_connection(void) {
    weft_postgres *db = await connect_to(conninfo);
    defer await weft_postgres_close(db);
    char *text = calloc(4 * LARGE + 1, 1);
    defer free(text);
    memset(text, 'x', 4 * LARGE);
    /* The server stops reading while it waits to parse the statement. */
    await execute(observer, "BEGIN; LOCK items");
    const char *values[] = {text};
    const char *sql = "SELECT $1::text FROM items";
    assert_int_equal(await weft_timeout(WEFT_MS(50), weft_postgres_query(db, NULL, sql, 1, values)),
                     -ETIMEDOUT);
    assert_int_equal(await number(db, "SELECT 7"), 7);
}

static async void cancels_at_any_moment_spare_the_next_statement(void) {
    weft_postgres *db = await connect_to(conninfo);
    defer await weft_postgres_close(db);
    for (int round = 0; round < 100; round++) {
        int error = await weft_timeout(WEFT_US(30 * round),
                                       weft_postgres_execute(db, "SELECT pg_sleep(0.002)"));
        assert_true(error == 0 || error == -ETIMEDOUT);
        assert_int_equal(await number(db, "SELECT 7 FROM pg_sleep(0.002)"), 7);
    }
}

int run_cancel_tests(void) {
    const struct CMUnitTest tests[] = {
        DATABASE_TEST(a_cancel_stops_the_statement_on_the_server),
        DATABASE_TEST(a_cancelled_task_sends_nothing),
        DATABASE_TEST(closing_in_a_cancelled_task_still_stops_the_statement),
        DATABASE_TEST(a_late_request_does_not_hit_the_next_statement),
        DATABASE_TEST(a_request_without_effect_is_repeated),
        DATABASE_TEST(an_unanswered_request_loses_the_connection),
        DATABASE_TEST(a_deferred_rollback_works_after_a_cancel),
        DATABASE_TEST(a_transaction_that_a_cancelled_call_opened_is_ended),
        DATABASE_TEST(a_cancel_in_the_middle_of_sending_keeps_the_connection),
        DATABASE_TEST(cancels_at_any_moment_spare_the_next_statement),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
