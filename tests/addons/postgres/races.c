/* A race's loser takes no connection and no notification, also when both are ready at once. */
#include "fixture.h"

#include <poll.h>

enum {
    ROUNDS = 20
};

static async void release_both(weft_postgres *one, weft_postgres *other) {
    await weft_yield();
    weft_postgres_release(one);
    weft_postgres_release(other);
}

static async void racing_two_borrows_takes_one_connection(void) {
    weft_postgres_pool *pool = open_pool(conninfo, (weft_postgres_pool_options){.size = 2});
    defer await weft_postgres_pool_close(pool);
    for (int round = 0; round < ROUNDS; round++) {
        weft_postgres *db[2];
        db[0] = await acquire(pool);
        db[1] = await acquire(pool);
        WEFT_GROUP(releasing);
        weft_spawn(&releasing, release_both(db[0], db[1]));
        if (round % 2)
            await weft_join(&releasing);
        size_t winner;
        assert_int_equal(await weft_race(&winner, weft_postgres_acquire(pool, &db[0]),
                                         weft_postgres_acquire(pool, &db[1])),
                         0);
        size_t in_use = counters_of(pool).in_use;
        weft_postgres_release(db[0]);
        weft_postgres_release(db[1]);
        assert_int_equal(in_use, 1);
        assert_null(db[!winner]);
    }
}

static async void racing_two_connects_opens_one_connection(void) {
    for (int round = 0; round < ROUNDS; round++) {
        weft_postgres *db[2];
        size_t winner;
        assert_int_equal(await weft_race(&winner, weft_postgres_connect(&db[0], conninfo, NULL),
                                         weft_postgres_connect(&db[1], conninfo, NULL)),
                         0);
        assert_null(db[!winner]);
        await weft_postgres_close(db[winner]);
    }
}

/* Holds the loop until both sockets have their notification. */
static async void notify_both(weft_postgres **db) {
    await weft_yield();
    PQclear(PQexec(weft_postgres_native(observer), "NOTIFY news"));
    for (int i = 0; i < 2; i++) {
        struct pollfd input = {.fd = PQsocket(weft_postgres_native(db[i])), .events = POLLIN};
        assert_int_equal(poll(&input, 1, PATIENCE / WEFT_MS(1)), 1);
    }
}

static async void racing_two_waits_takes_one_notification(void) {
    weft_postgres *db[2];
    for (int i = 0; i < 2; i++) {
        db[i] = await connect_to(conninfo);
        await execute(db[i], "LISTEN news");
    }
    defer await weft_postgres_close(db[0]);
    defer await weft_postgres_close(db[1]);
    for (int round = 0; round < ROUNDS; round++) {
        WEFT_GROUP(notifying);
        weft_spawn(&notifying, notify_both(db));
        /* Then both are in the backlog before the race. */
        if (round % 2) {
            await weft_join(&notifying);
            await execute(db[0], "SELECT 1");
            await execute(db[1], "SELECT 1");
        }
        PGnotify *news[2];
        size_t winner;
        assert_int_equal(await weft_race(&winner, weft_postgres_notification(db[0], &news[0]),
                                         weft_postgres_notification(db[1], &news[1])),
                         0);
        assert_null(news[!winner]);
        assert_int_equal(await weft_postgres_notification(db[!winner], &news[!winner]), 0);
        PQfreemem(news[0]);
        PQfreemem(news[1]);
    }
}

int run_race_tests(void) {
    const struct CMUnitTest tests[] = {
        DATABASE_TEST(racing_two_borrows_takes_one_connection),
        DATABASE_TEST(racing_two_connects_opens_one_connection),
        DATABASE_TEST(racing_two_waits_takes_one_notification),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
