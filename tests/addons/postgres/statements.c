#include "fixture.h"

#include <stdlib.h>

static async void values_stay_text(void) {
    weft_postgres *db = await connect_to(conninfo);
    defer await weft_postgres_close(db);
    const char *values[] = {"'); DROP TABLE items; -- \\ \xc3\xa9", NULL, "41"};
    PGresult *result;
    assert_int_equal(
        await weft_postgres_query(db, &result, "SELECT $1::text, $2::text, $3::int + 1", 3, values),
        0);
    defer PQclear(result);
    assert_string_equal(PQgetvalue(result, 0, 0), values[0]);
    assert_true(PQgetisnull(result, 0, 1));
    assert_string_equal(PQgetvalue(result, 0, 2), "42");
}

static async void a_value_larger_than_the_socket_goes_both_ways(void) {
    weft_postgres *db = await connect_to(conninfo);
    defer await weft_postgres_close(db);
    char *text = calloc(4 * LARGE + 1, 1);
    defer free(text);
    for (size_t i = 0; i < 4 * LARGE; i++)
        text[i] = (char)('a' + i % 23);
    PGresult *result;
    assert_int_equal(
        await weft_postgres_query(db, &result, "SELECT $1::text", 1, (const char *[]){text}), 0);
    defer PQclear(result);
    assert_true(strcmp(PQgetvalue(result, 0, 0), text) == 0);
}

static async void a_failure_is_reported_and_the_connection_goes_on(void) {
    weft_postgres *db = await connect_to(conninfo);
    defer await weft_postgres_close(db);
    PGresult *result;
    assert_int_equal(await weft_postgres_query(db, &result, "SELECT 1 / 0", 0, NULL), -EIO);
    assert_string_equal(PQresultErrorField(result, PG_DIAG_SQLSTATE), "22012");
    PQclear(result);
    assert_string_equal(weft_postgres_sqlstate(db), "22012");
    assert_string_equal(weft_postgres_error(db), "ERROR:  division by zero");
    assert_int_equal(await number(db, "SELECT 7"), 7);
    assert_string_equal(weft_postgres_error(db), "");
    assert_string_equal(weft_postgres_sqlstate(db), "");

    assert_int_equal(await weft_postgres_execute(db, "SELECT repeat('x', 2000)::int"), -EIO);
    assert_int_equal(strlen(weft_postgres_error(db)), WEFT_POSTGRES_ERROR_SIZE - 1);
}

static async void bad_arguments_are_refused(void) {
    weft_postgres *db = await connect_to(conninfo);
    defer await weft_postgres_close(db);
    assert_int_equal(await weft_postgres_query(db, NULL, "SELECT 1", SIZE_MAX / 2 + 1, NULL),
                     -EINVAL);
    assert_mentions(weft_postgres_error(db), "65535");
    assert_int_equal(await weft_postgres_query(db, NULL, NULL, 0, NULL), -EINVAL);
    assert_int_equal(await weft_postgres_query(db, NULL, "SELECT $1::int", 0, NULL), -EIO);
    assert_int_equal(await weft_postgres_query(db, NULL, "SELECT 1; SELECT 2", 0, NULL), -EIO);
    assert_int_equal(await weft_postgres_query(db, NULL, "", 0, NULL), 0);
}

static async void several_statements_stop_at_a_failure(void) {
    weft_postgres *db = await connect_to(conninfo);
    defer await weft_postgres_close(db);
    await execute(db, "INSERT INTO items VALUES (1); INSERT INTO items VALUES (2)");
    assert_int_equal(
        await weft_postgres_execute(db, "SELECT 1; INSERT INTO items VALUES (1); SELECT 2"), -EIO);
    assert_string_equal(weft_postgres_sqlstate(db), "23505");
    assert_int_equal(await number(db, "SELECT count(*) FROM items"), 2);
}

static int prepare(PGconn *native, void *sql) {
    return PQsendPrepare(native, "twice", sql, 0, NULL);
}

static int call_in_binary(PGconn *native, void *bytes) {
    return PQsendQueryPrepared(native, "twice", 1, (const char *[]){bytes}, (int[]){2}, (int[]){1},
                               1);
}

static async void a_prepared_statement_takes_binary_values(void) {
    weft_postgres *db = await connect_to(conninfo);
    defer await weft_postgres_close(db);
    assert_int_equal(await weft_postgres_run(db, NULL, prepare, "SELECT $1::bytea || $1"), 0);
    PGresult *result;
    assert_int_equal(await weft_postgres_run(db, &result, call_in_binary, "\0a"), 0);
    defer PQclear(result);
    assert_int_equal(PQgetlength(result, 0, 0), 4);
    assert_memory_equal(PQgetvalue(result, 0, 0), "\0a\0a", 4);
}

static async void copy_is_refused_and_the_connection_goes_on(void) {
    weft_postgres *db = await connect_to(conninfo);
    defer await weft_postgres_close(db);
    static const char *const statements[] = {
        "COPY items FROM STDIN",
        "COPY items TO STDOUT",
        "COPY (SELECT generate_series(1, 1e12)) TO STDOUT",
    };
    for (size_t i = 0; i < sizeof statements / sizeof *statements; i++) {
        assert_int_equal(await weft_postgres_query(db, NULL, statements[i], 0, NULL), -ENOTSUP);
        assert_mentions(weft_postgres_error(db), "COPY");
        assert_int_equal(await weft_postgres_execute(db, statements[i]), -ENOTSUP);
        assert_int_equal(await number(db, "SELECT 7"), 7);
    }
}

static async int insert_twice(weft_postgres *db, const char *second) {
    assert_int_equal(await weft_postgres_begin(db), 0);
    defer assert_int_equal(await weft_postgres_rollback(db), 0);
    await execute(db, "INSERT INTO items VALUES (1)");
    assert_int_equal(await number(observer, "SELECT count(*) FROM items"), 0);
    int error = await weft_postgres_query(db, NULL, "INSERT INTO items VALUES ($1)", 1, &second);
    return error < 0 ? error : await weft_postgres_commit(db);
}

static async void a_transaction_is_all_or_nothing(void) {
    weft_postgres *db = await connect_to(conninfo);
    defer await weft_postgres_close(db);
    assert_int_equal(await insert_twice(db, "1"), -EIO);
    assert_int_equal(await number(db, "SELECT count(*) FROM items"), 0);
    assert_int_equal(await insert_twice(db, "2"), 0);
    assert_int_equal(await number(observer, "SELECT count(*) FROM items"), 2);
}

static async void a_rollback_keeps_the_report_of_a_failure(void) {
    weft_postgres *db = await connect_to(conninfo);
    defer await weft_postgres_close(db);
    assert_int_equal(await insert_twice(db, "1"), -EIO);
    assert_string_equal(weft_postgres_sqlstate(db), "23505");
    assert_mentions(weft_postgres_error(db), "duplicate key");

    assert_int_equal(await weft_postgres_execute(db, "BEGIN; SELECT 1 / 0"), -EIO);
    await end_session(session_of(db));
    assert_int_equal(await weft_postgres_rollback(db), -ECONNRESET);
    assert_string_equal(weft_postgres_sqlstate(db), "22012");
    assert_mentions(weft_postgres_error(db), "division by zero");
}

static async void a_rollback_reports_a_first_failure(void) {
    weft_postgres *db = await connect_to(conninfo);
    defer await weft_postgres_close(db);
    assert_int_equal(await weft_postgres_begin(db), 0);
    await end_session(session_of(db));
    assert_int_equal(await weft_postgres_rollback(db), -ECONNRESET);
    assert_mentions(weft_postgres_error(db), "connection");
}

static async void committing_a_failed_transaction_fails(void) {
    weft_postgres *db = await connect_to(conninfo);
    defer await weft_postgres_close(db);
    assert_int_equal(await weft_postgres_commit(db), -EINVAL);
    assert_int_equal(await weft_postgres_begin(db), 0);
    assert_int_equal(await weft_postgres_begin(db), -EALREADY);
    await execute(db, "INSERT INTO items VALUES (1)");
    assert_int_equal(await weft_postgres_execute(db, "SELECT 1 / 0"), -EIO);
    assert_int_equal(await weft_postgres_commit(db), -EIO);
    assert_string_equal(weft_postgres_sqlstate(db), "25P02");
    assert_int_equal(await number(db, "SELECT count(*) FROM items"), 0);
}

static async void a_lost_connection_stays_lost(void) {
    weft_postgres *db = await connect_to(conninfo);
    defer await weft_postgres_close(db);
    WEFT_GROUP(running);
    weft_spawn(&running, weft_postgres_execute(db, ENDLESS));
    await wait_for_sleepers(1);
    await end_session(session_of(db));
    assert_int_equal(await weft_join(&running), -ECONNRESET);
    assert_string_equal(weft_postgres_sqlstate(db), "57P01");
    PGresult *result;
    assert_int_equal(await weft_postgres_query(db, &result, "SELECT 1", 0, NULL), -ECONNRESET);
    assert_null(result);
    assert_int_equal(await weft_postgres_commit(db), -ECONNRESET);
}

static async void writing_to_a_dead_session_raises_no_signal(void) {
    weft_postgres *db = await connect_to(conninfo);
    defer await weft_postgres_close(db);
    await end_session(session_of(db));
    assert_int_equal(await weft_postgres_execute(db, "SELECT 1"), -ECONNRESET);
}

static async void a_second_call_is_refused_and_closing_ends_the_first(void) {
    weft_postgres *db = await connect_to(conninfo);
    WEFT_GROUP(running);
    weft_spawn(&running, weft_postgres_execute(db, ENDLESS));
    await wait_for_sleepers(1);
    assert_int_equal(await weft_postgres_execute(db, "SELECT 1"), -EBUSY);
    await weft_postgres_close(db);
    assert_int_equal(await weft_join(&running), -EBADF);
    await wait_for_sessions("true", 0);
}

int run_statement_tests(void) {
    const struct CMUnitTest tests[] = {
        DATABASE_TEST(values_stay_text),
        DATABASE_TEST(a_value_larger_than_the_socket_goes_both_ways),
        DATABASE_TEST(a_failure_is_reported_and_the_connection_goes_on),
        DATABASE_TEST(bad_arguments_are_refused),
        DATABASE_TEST(several_statements_stop_at_a_failure),
        DATABASE_TEST(a_prepared_statement_takes_binary_values),
        DATABASE_TEST(copy_is_refused_and_the_connection_goes_on),
        DATABASE_TEST(a_transaction_is_all_or_nothing),
        DATABASE_TEST(a_rollback_keeps_the_report_of_a_failure),
        DATABASE_TEST(a_rollback_reports_a_first_failure),
        DATABASE_TEST(committing_a_failed_transaction_fails),
        DATABASE_TEST(a_lost_connection_stays_lost),
        DATABASE_TEST(writing_to_a_dead_session_raises_no_signal),
        DATABASE_TEST(a_second_call_is_refused_and_closing_ends_the_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
