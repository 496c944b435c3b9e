#include "relay.h"

enum {
    SIZE = 4
};

static async int ask(weft_postgres_pool *pool) {
    return await weft_postgres_pool_query(pool, NULL, "SELECT 1", 0, NULL);
}

static async int ask_at_once(weft_postgres_pool *pool, int count) {
    WEFT_GROUP(tasks);
    for (int i = 0; i < count; i++)
        weft_spawn(&tasks, ask(pool));
    return await weft_join(&tasks);
}

static async void fill(weft_postgres_pool *pool) {
    weft_postgres *all[SIZE];
    for (int i = 0; i < SIZE; i++)
        all[i] = await acquire(pool);
    for (int i = 0; i < SIZE; i++)
        weft_postgres_release(all[i]);
}

static async void a_restart_fails_no_later_request(void) {
    weft_postgres_pool *pool = open_pool(conninfo, (weft_postgres_pool_options){.size = SIZE});
    defer await weft_postgres_pool_close(pool);
    await fill(pool);
    weft_postgres *held = await acquire(pool);
    await control_server("restart");
    weft_postgres_release(held);
    assert_int_equal(await ask(pool), 0);
    assert_int_equal(await ask_at_once(pool, 50), 0);
}

static async void keep_asking(weft_postgres_pool *pool, const bool *is_up, int *answers) {
    while (!weft_cancelled()) {
        bool was_up = *is_up;
        int error = await ask(pool);
        if (error == 0)
            ++*answers;
        else if (error != -ECANCELED)
            assert_false(was_up && *is_up);
        await weft_sleep(WEFT_MS(5));
    }
}

static async void requests_fail_only_while_the_server_is_down(void) {
    char reason[WEFT_POSTGRES_ERROR_SIZE];
    weft_postgres_pool *pool =
        open_pool(conninfo, (weft_postgres_pool_options){.size = SIZE, .connection.error = reason});
    defer await weft_postgres_pool_close(pool);
    bool is_up = true;
    int answers = 0;
    WEFT_GROUP(load);
    for (int i = 0; i < 20; i++)
        weft_spawn(&load, keep_asking(pool, &is_up, &answers));
    await wait_for_count(&answers, 100);
    is_up = false;
    await control_server("stop");
    assert_int_equal(await ask(pool), -ECONNREFUSED);
    assert_mentions(reason, server_folder);
    await control_server("start");
    is_up = true;
    await wait_for_count(&answers, answers + 200);
}

static async void a_server_that_is_down_is_not_flooded(void) {
    relay path;
    await open_relay(&path);
    defer await close_relay(&path);
    weft_postgres_pool *pool = open_pool(path.conninfo, (weft_postgres_pool_options){.size = SIZE});
    defer await weft_postgres_pool_close(pool);
    path.refuses = true;
    assert_int_equal(await ask(pool), -ECONNREFUSED);
    assert_int_equal(await ask_at_once(pool, 100), -ECONNREFUSED);
    assert_in_range(path.sessions, 2, 3);
    path.refuses = false;
    assert_int_equal(await ask_at_once(pool, 100), 0);
}

static async void a_full_server_leaves_tasks_waiting_for_the_connections_there_are(void) {
    relay path;
    await open_relay(&path);
    defer await close_relay(&path);
    weft_postgres_pool *pool = open_pool(path.conninfo, (weft_postgres_pool_options){.size = SIZE});
    defer await weft_postgres_pool_close(pool);
    weft_postgres *held = await acquire(pool);
    path.refuses = true;
    WEFT_GROUP(waiting);
    weft_spawn(&waiting, ask(pool));
    await wait_for_count(&path.sessions, 3);
    weft_postgres_release(held);
    assert_int_equal(await weft_join(&waiting), 0);
}

static async void a_silent_handshake_times_out(void) {
    relay path;
    await open_relay(&path);
    defer await close_relay(&path);
    char reason[WEFT_POSTGRES_ERROR_SIZE];
    weft_postgres_pool *pool =
        open_pool(path.conninfo, (weft_postgres_pool_options){.connect_timeout = WEFT_MS(20),
                                                              .connection.error = reason});
    defer await weft_postgres_pool_close(pool);
    weft_event_clear(&path.passes_sessions);
    assert_int_equal(await ask(pool), -ETIMEDOUT);
    assert_mentions(reason, "too long");
}

static async void connections_that_died_in_silence_are_replaced_together(void) {
    relay path;
    await open_relay(&path);
    defer await close_relay(&path);
    weft_postgres_pool *pool = open_pool(
        path.conninfo, (weft_postgres_pool_options){.size = SIZE,
                                                    .check_after = WEFT_MS(1),
                                                    .connection.recovery_timeout = WEFT_MS(200)});
    defer await weft_postgres_pool_close(pool);
    await fill(pool);
    path.silent_sessions = path.sessions;
    await weft_sleep(WEFT_MS(2));
    WEFT_GROUP(asking);
    weft_spawn(&asking, ask(pool));
    while (counters_of(pool).connections == SIZE)
        assert_int_equal(await weft_sleep(WEFT_MS(1)), 0);
    assert_int_equal(counters_of(pool).connections, 1);
    assert_int_equal(await weft_join(&asking), 0);
}

static async void one_loss_puts_the_other_connections_in_doubt(void) {
    relay path;
    await open_relay(&path);
    defer await close_relay(&path);
    weft_postgres_pool *pool = open_pool(
        path.conninfo,
        (weft_postgres_pool_options){.size = SIZE, .connection.recovery_timeout = WEFT_MS(200)});
    defer await weft_postgres_pool_close(pool);
    await fill(pool);
    weft_postgres *db = await acquire(pool);
    path.silent_sessions = path.sessions;
    WEFT_GROUP(running);
    weft_spawn(&running, weft_postgres_execute(db, "SELECT 1"));
    while (PQtransactionStatus(weft_postgres_native(db)) != PQTRANS_ACTIVE)
        assert_int_equal(await weft_yield(), 0);
    weft_group_cancel(&running);
    assert_int_equal(await weft_join(&running), -ECANCELED);
    weft_postgres_release(db);
    while (counters_of(pool).connections == SIZE)
        assert_int_equal(await weft_sleep(WEFT_MS(1)), 0);
    assert_int_equal(await ask(pool), 0);
}

static async void closing_does_not_wait_for_a_handshake(void) {
    relay path;
    await open_relay(&path);
    defer await close_relay(&path);
    weft_postgres_pool *pool =
        open_pool(path.conninfo, (weft_postgres_pool_options){.connect_timeout = WEFT_FOREVER});
    defer await weft_postgres_pool_close(pool);
    weft_event_clear(&path.passes_sessions);
    assert_int_equal(await weft_timeout(WEFT_MS(5), ask(pool)), -ETIMEDOUT);
    assert_int_equal(counters_of(pool).connections, 1);
}

int run_pool_recovery_tests(void) {
    const struct CMUnitTest tests[] = {
        DATABASE_TEST(a_restart_fails_no_later_request),
        DATABASE_TEST(requests_fail_only_while_the_server_is_down),
        DATABASE_TEST(a_server_that_is_down_is_not_flooded),
        DATABASE_TEST(a_full_server_leaves_tasks_waiting_for_the_connections_there_are),
        DATABASE_TEST(a_silent_handshake_times_out),
        DATABASE_TEST(connections_that_died_in_silence_are_replaced_together),
        DATABASE_TEST(one_loss_puts_the_other_connections_in_doubt),
        DATABASE_TEST(closing_does_not_wait_for_a_handshake),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
