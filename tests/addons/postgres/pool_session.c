/* What a borrower inherits from `setup`, and not from the borrower before. */
#include "fixture.h"

#define LOCKS                                                                                      \
    "SELECT coalesce(string_agg(concat_ws('/', classid, objid, objsubid, mode), ' ' "              \
    "ORDER BY objsubid), '') FROM pg_locks WHERE locktype = 'advisory'"

static int setups;

static async int set_up(weft_postgres *db, void *sql) {
    setups++;
    return await weft_postgres_execute(db, sql);
}

static async weft_postgres_pool *pool_of_one(weft_postgres_setup *setup, const char *sql) {
    setups = 0;
    await execute(observer, "DROP ROLE IF EXISTS clerk, guest; CREATE ROLE clerk; "
                            "CREATE ROLE guest ROLE clerk");
    return open_pool(
        conninfo, (weft_postgres_pool_options){.size = 1, .setup = setup, .argument = (void *)sql});
}

/* Runs `sql` as one borrower, and gives the same session as the next. */
static async weft_postgres *borrow_after(weft_postgres_pool *pool, const char *sql) {
    weft_postgres *db = await acquire(pool);
    int session = session_of(db);
    await execute(db, sql);
    weft_postgres_release(db);
    db = await acquire(pool);
    assert_int_equal(session_of(db), session);
    return db;
}

static async void a_borrower_inherits_no_role_setting_or_lock(void) {
    weft_postgres_pool *pool = await pool_of_one(NULL, NULL);
    defer await weft_postgres_pool_close(pool);
    static const char *const statements[] = {
        "SET ROLE guest",
        "SET SESSION AUTHORIZATION clerk; SET ROLE guest",
        "SELECT set_config('role', 'guest', false)",
        "SET work_mem = '7MB'; SELECT set_config('app.user', 'ann', false)",
        "SELECT pg_advisory_lock(1), pg_advisory_lock(1), pg_advisory_lock_shared(2, 3)",
        "SELECT pg_advisory_lock(1); BEGIN",
        "DO 'BEGIN LISTEN news; END'",
    };
    for (size_t i = 0; i < sizeof statements / sizeof *statements; i++) {
        weft_postgres *db = await borrow_after(pool, statements[i]);
        defer weft_postgres_release(db);
        await expect_text(db, "SELECT session_user || ' ' || current_user", "weft weft");
        await expect_text(db, "SHOW work_mem", "4MB");
        await expect_text(db, "SELECT current_setting('app.user', true)", "");
        await expect_text(db, LOCKS, "");
        assert_int_equal(await number(db, "SELECT count(*) FROM pg_listening_channels()"), 0);
    }
}

static async void what_was_set_through_libpq_is_not_inherited(void) {
    weft_postgres_pool *pool = await pool_of_one(NULL, NULL);
    defer await weft_postgres_pool_close(pool);
    weft_postgres *db = await acquire(pool);
    PQclear(PQexec(weft_postgres_native(db), "SET ROLE guest"));
    weft_postgres_release(db);
    db = await acquire(pool);
    await expect_text(db, "SELECT current_user", "weft");
    weft_postgres_release(db);
}

static async void what_setup_did_stays(void) {
    weft_postgres_pool *pool = await pool_of_one(
        set_up, "SET work_mem = '9MB'; SET search_path = \"Odd one\", public; "
                "SET log_min_duration_statement = '1h'; SET \"App\".tenant = 'it''s \\ \xc3\xa9'; "
                "SELECT pg_advisory_lock(-5), pg_advisory_lock_shared(-1, 2); "
                "SET SESSION AUTHORIZATION clerk; SET ROLE guest; "
                "PREPARE seven AS SELECT 7; CREATE TEMP TABLE notes AS SELECT 8 AS id");
    defer await weft_postgres_pool_close(pool);
    static const char *const statements[] = {
        "SELECT 1",
        "RESET SESSION AUTHORIZATION; RESET ALL; SELECT pg_advisory_unlock_all()",
        "SET work_mem = '7MB'; SET app.tenant = 'other'; SET app.other = 'ann'; SET ROLE NONE",
        "SET client_encoding = LATIN1; SET standard_conforming_strings = off",
        "SELECT pg_advisory_lock(1)",
    };
    for (size_t i = 0; i < sizeof statements / sizeof *statements; i++) {
        weft_postgres *db = await borrow_after(pool, statements[i]);
        defer weft_postgres_release(db);
        await expect_text(db, "SELECT session_user || ' ' || current_user", "clerk guest");
        await expect_text(db, "SHOW work_mem", "9MB");
        await expect_text(db, "SHOW search_path", "\"Odd one\", public");
        await expect_text(db, "SHOW log_min_duration_statement", "1h");
        await expect_text(db, "SHOW app.tenant", "it's \\ \xc3\xa9");
        await expect_text(db, "SELECT current_setting('app.other', true)", "");
        await expect_text(db, LOCKS,
                          "4294967295/4294967291/1/ExclusiveLock 4294967295/2/2/ShareLock");
        assert_int_equal(await number(db, "EXECUTE seven"), 7);
        assert_int_equal(await number(db, "SELECT id FROM notes"), 8);
    }
    assert_int_equal(setups, 1);
}

static async void a_lock_of_setup_is_never_let_go(void) {
    weft_postgres_pool *pool = await pool_of_one(set_up, "SELECT pg_advisory_lock(1)");
    defer await weft_postgres_pool_close(pool);
    weft_postgres_release(await acquire(pool));
    weft_postgres *rival = await connect_to(conninfo);
    defer await weft_postgres_close(rival);
    WEFT_GROUP(waiting);
    weft_spawn(&waiting, weft_postgres_execute(rival, "SELECT pg_advisory_lock(1)"));
    await wait_for_sessions("wait_event = 'advisory'", 1);
    weft_postgres_release(await borrow_after(pool, "SELECT 1"));
    await wait_for_sessions("wait_event = 'advisory'", 1);
}

static int send_setting(PGconn *native, void *unused) {
    (void)unused;
    return PQsendQueryParams(native, "SELECT set_config($1, $2, false)", 2, NULL,
                             (const char *[]){"app.sent", "1"}, NULL, NULL, 0);
}

static async int set_up_indirectly(weft_postgres *db, void *unused) {
    int error = await weft_postgres_run(db, NULL, send_setting, unused);
    return error < 0 ? error : await weft_postgres_execute(db, "SELECT enter()");
}

static async void settings_that_setup_made_indirectly_stay(void) {
    await execute(observer, "CREATE FUNCTION mark() RETURNS text LANGUAGE sql AS "
                            "$$SELECT set_config('app.called', '2', false)$$;"
                            "CREATE FUNCTION enter() RETURNS text RETURN mark()");
    defer await execute(observer, "DROP FUNCTION enter, mark");
    weft_postgres_pool *pool = await pool_of_one(set_up_indirectly, NULL);
    defer await weft_postgres_pool_close(pool);
    weft_postgres *db = await borrow_after(pool, "SET app.sent = 0; SET app.called = 0");
    defer weft_postgres_release(db);
    await expect_text(db, "SHOW app.sent", "1");
    await expect_text(db, "SHOW app.called", "2");
}

static async void a_setting_with_a_computed_name_stays_through_a_new_connection(void) {
    static const char *const statements[] = {
        "SELECT set_config('app.' || name, '1', false) FROM (VALUES ('tenant')) AS names(name)",
        "DO $$BEGIN EXECUTE format('SET app.%I = 1', 'tenant'); END$$",
    };
    for (size_t i = 0; i < sizeof statements / sizeof *statements; i++) {
        weft_postgres_pool *pool = await pool_of_one(set_up, statements[i]);
        defer await weft_postgres_pool_close(pool);
        assert_int_equal(await weft_postgres_pool_query(pool, NULL, "SET app.tenant = 2", 0, NULL),
                         0);
        weft_postgres *db = await acquire(pool);
        await expect_text(db, "SHOW app.tenant", "1");
        weft_postgres_release(db);
    }
}

static async void a_role_that_is_barred_from_the_catalogs_stays(void) {
    await execute(observer, "REVOKE SELECT ON pg_locks FROM PUBLIC");
    defer await execute(observer, "GRANT SELECT ON pg_locks TO PUBLIC");
    weft_postgres_pool *pool = await pool_of_one(set_up, "SET ROLE guest");
    defer await weft_postgres_pool_close(pool);
    assert_int_equal(await weft_postgres_pool_query(pool, NULL, "RESET ROLE", 0, NULL), 0);
    weft_postgres *db = await acquire(pool);
    await expect_text(db, "SELECT current_user", "guest");
    weft_postgres_release(db);
}

static async void a_borrower_keeps_its_prepared_statements(void) {
    weft_postgres_pool *pool = await pool_of_one(NULL, NULL);
    defer await weft_postgres_pool_close(pool);
    weft_postgres *db = await borrow_after(pool, "PREPARE seven AS SELECT 7");
    assert_int_equal(await number(db, "EXECUTE seven"), 7);
    weft_postgres_release(db);
}

static async void keeps_session_hands_everything_on(void) {
    weft_postgres_pool *pool =
        open_pool(conninfo, (weft_postgres_pool_options){.keeps_session = true});
    defer await weft_postgres_pool_close(pool);
    weft_postgres *db = await borrow_after(pool, "SET work_mem = '7MB'");
    await expect_text(db, "SHOW work_mem", "7MB");
    weft_postgres_release(db);
}

static async void one_task_needs_one_connection(void) {
    weft_postgres_pool *pool = open_pool(conninfo, (weft_postgres_pool_options){0});
    defer await weft_postgres_pool_close(pool);
    for (int i = 0; i < 10; i++)
        assert_int_equal(await weft_postgres_pool_query(pool, NULL, "SELECT 1", 0, NULL), 0);
    assert_int_equal(counters_of(pool).connections, 1);
}

int run_pool_session_tests(void) {
    const struct CMUnitTest tests[] = {
        DATABASE_TEST(a_borrower_inherits_no_role_setting_or_lock),
        DATABASE_TEST(what_was_set_through_libpq_is_not_inherited),
        DATABASE_TEST(what_setup_did_stays),
        DATABASE_TEST(a_lock_of_setup_is_never_let_go),
        DATABASE_TEST(settings_that_setup_made_indirectly_stay),
        DATABASE_TEST(a_setting_with_a_computed_name_stays_through_a_new_connection),
        DATABASE_TEST(a_role_that_is_barred_from_the_catalogs_stays),
        DATABASE_TEST(a_borrower_keeps_its_prepared_statements),
        DATABASE_TEST(keeps_session_hands_everything_on),
        DATABASE_TEST(one_task_needs_one_connection),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
