#include "relay.h"

#include <limits.h>
#include <stdlib.h>

static char reason[WEFT_POSTGRES_ERROR_SIZE];
static weft_resolve_options own_resolver;

/* The string is `conninfo`, and then `more`. */
static async int try_connect(const char *more) {
    char string[1024];
    snprintf(string, sizeof string, "%s %s", conninfo, more);
    weft_postgres_options options = {.error = reason, .resolve = &own_resolver};
    weft_postgres *connection = observer;
    int error = await weft_postgres_connect(&connection, string, &options);
    assert_true((error == 0) == (connection != NULL));
    assert_true((error == 0) == (reason[0] == '\0'));
    if (error == 0)
        assert_int_equal(await number(connection, "SELECT 7"), 7);
    await weft_postgres_close(connection);
    return error;
}

static async int try_host(const char *host, int port) {
    char more[128];
    snprintf(more, sizeof more, "host=%s port=%d sslmode=disable", host, port);
    return await try_connect(more);
}

static async void open_name_server(void) {
    static char servers[WEFT_ADDRESS_TEXT_SIZE];
    await open_mock(&dns, IPV4);
    struct sockaddr_storage local;
    socklen_t size = sizeof local;
    assert_int_equal(getsockname(dns.udp, (struct sockaddr *)&local, &size), 0);
    weft_address address;
    assert_int_equal(weft_address_from_sockaddr(&address, (struct sockaddr *)&local, size), 0);
    own_resolver.servers = weft_address_format(&address, servers);
    own_resolver.timeout = PATIENCE;
    add_record(&dns, "db.test", "127.0.0.1");
}

static async void use_simulated(void) {
    assert_int_equal(await try_connect(""), -ENOTSUP);
    assert_int_equal(await weft_postgres_execute(observer, "SELECT 1"), -ENOTSUP);
}

static async void a_simulated_host_is_refused(void) {
    weft_sim *sim = weft_sim_new(NULL);
    weft_sim_spawn(sim, "host", use_simulated());
    assert_int_equal(weft_sim_run(sim), 0);
    weft_sim_free(sim);
    assert_int_equal(await number(observer, "SELECT 7"), 7);
}

static async void a_uri_connects(void) {
    char uri[128];
    snprintf(uri, sizeof uri, "postgresql://weft@/postgres?host=%s&application_name=uri",
             server_folder);
    weft_postgres *connection;
    assert_int_equal(await weft_postgres_connect(&connection, uri, NULL), 0);
    await expect_text(connection, "SHOW application_name", "uri");
    await weft_postgres_close(connection);
}

static async void bad_settings_are_named(void) {
    static const char *const cases[][2] = {
        {"nonsense", "missing \"=\""},
        {"colour=red", "colour"},
        {"sslmode=maybe", "sslmode"},
        {"gssencmode=maybe", "gssencmode"},
        {"target_session_attrs=primry", "target_session_attrs"},
        {"hostaddr=nonsense", "hostaddr"},
        {"port=70000", "port"},
        {"port=http", "port"},
        {"port=1,2", "2 port numbers to 1 hosts"},
        {"port=12345678901234567", "too long"},
        {"connect_timeout=soon", "connect_timeout"},
        {"service=weft-has-none", "weft-has-none"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_int_equal(await try_connect(cases[i][0]), -EINVAL);
        assert_mentions(reason, cases[i][1]);
    }
    weft_postgres *connection;
    assert_int_equal(await weft_postgres_connect(&connection, NULL, NULL), -EINVAL);
    weft_postgres_options options = {.error = reason, .recovery_timeout = -1};
    assert_int_equal(await weft_postgres_connect(&connection, conninfo, &options), -EINVAL);
    assert_mentions(reason, "recovery_timeout");
}

static async void an_absent_server_is_named(void) {
    assert_int_equal(await try_connect("port=1"), -ECONNREFUSED);
    assert_mentions(reason, ".s.PGSQL.1");
}

static async void make_guarded_roles(void) {
    await execute(observer, "CREATE ROLE guarded LOGIN PASSWORD 'right'; CREATE ROLE barred LOGIN; "
                            "CREATE ROLE rationed LOGIN CONNECTION LIMIT 0; "
                            "REVOKE CONNECT ON DATABASE template1 FROM PUBLIC");
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s/data/pg_hba.conf", server_folder);
    FILE *file = fopen(name, "w");
    assert_non_null(file);
    fputs("local all guarded scram-sha-256\nlocal all barred reject\nlocal all all trust\n", file);
    fclose(file);
    await control_server("restart");
}

static async void a_refusal_has_its_own_error_and_ends_the_search(void) {
    static const struct {
        const char *settings;
        int error;
        const char *message;
    } cases[] = {
        {"user=guarded password=wrong", -EACCES, "FATAL:  password authentication failed"},
        {"user=guarded passfile=/nonexistent", -EACCES, "no password supplied"},
        {"user=stranger", -EACCES, "FATAL:  role \"stranger\" does not exist"},
        {"user=barred", -EACCES, "FATAL:  pg_hba.conf rejects"},
        {"user=guarded password=right dbname=template1", -EACCES, "FATAL:  permission denied"},
        {"dbname=absent", -ENOENT, "FATAL:  database \"absent\" does not exist"},
        {"dbname=absent target_session_attrs=prefer-standby", -ENOENT, "\"absent\""},
        {"user=rationed", -ECONNREFUSED, "FATAL:  too many connections"},
    };
    await make_guarded_roles();
    assert_int_equal(await try_connect("user=guarded password=right"), 0);
    relay next;
    await open_relay(&next);
    defer await close_relay(&next);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        /* The hosts before the server say enough to fill the message. */
        char string[512];
        snprintf(string, sizeof string,
                 "host=/none,/none,/none,/none,%s,127.0.0.1 port=1,1,1,1,5432,%d user=weft "
                 "dbname=postgres sslmode=disable %s",
                 server_folder, next.port, cases[i].settings);
        assert_int_equal(await try_connect(string), cases[i].error);
        assert_mentions(reason, cases[i].message);
        assert_null(strstr(reason, "LOCATION"));

        weft_postgres_pool *pool =
            open_pool(string, (weft_postgres_pool_options){.connection.error = reason});
        defer await weft_postgres_pool_close(pool);
        assert_int_equal(await weft_postgres_pool_query(pool, NULL, "SELECT 1", 0, NULL),
                         cases[i].error);
        assert_mentions(reason, cases[i].message);
    }
    assert_int_equal(next.sessions, 0);
}

static async void say_not_yet(weft_listener *listener) {
    static const char report[] = "E\0\0\0\x1dSFATAL\0C57P03\0Mstarting\0";
    weft_stream *client;
    assert_int_equal(await weft_accept(listener, &client), 0);
    defer weft_close(client);
    char startup[256];
    assert_true(await weft_read(client, startup, sizeof startup) > 0);
    await weft_write(client, report, sizeof report);
}

static async void a_server_that_is_starting_is_passed_over(void) {
    weft_listener *listener;
    assert_int_equal(await weft_listen(&listener, IPV4, NULL), 0);
    defer weft_listener_close(listener);
    WEFT_GROUP(serving);
    weft_spawn(&serving, say_not_yet(listener));
    char more[128];
    snprintf(more, sizeof more, "host=127.0.0.1,/none port=%d,1 sslmode=disable",
             weft_listener_port(listener));
    assert_int_equal(await try_connect(more), -ECONNREFUSED);
    assert_mentions(reason, "FATAL:  starting");
    assert_mentions(reason, "/none");
}

/* Whether each of two places is sometimes tried first, where nothing listens. */
static async bool order_varies(const char *settings, const char *one, const char *other) {
    bool was_first[2] = {false, false};
    for (int round = 0; round < 64 && !(was_first[0] && was_first[1]); round++) {
        assert_int_equal(await try_connect(settings), -ECONNREFUSED);
        assert_mentions(reason, one);
        assert_mentions(reason, other);
        was_first[strstr(reason, one) < strstr(reason, other)] = true;
    }
    return was_first[0] && was_first[1];
}

static async void load_balance_hosts_means_what_it_does_to_libpq(void) {
    assert_false(await order_varies("host=/one,/other", "/one", "/other"));
    assert_int_equal(await try_connect("load_balance_hosts=maybe"), -EINVAL);
    assert_mentions(reason, "load_balance_hosts");
    if (PQlibVersion() < 160000) {
        assert_int_equal(await try_connect("load_balance_hosts=random"), -EINVAL);
        return;
    }
    assert_true(await order_varies("host=/one,/other load_balance_hosts=random", "/one", "/other"));
    await open_name_server();
    defer await close_mock(&dns);
    add_record(&dns, "db.test", "127.0.0.2");
    assert_true(await order_varies("host=db.test port=1 load_balance_hosts=random", "127.0.0.1",
                                   "127.0.0.2"));
}

static async void names_are_looked_up_on_the_loop(void) {
    relay path;
    await open_relay(&path);
    defer await close_relay(&path);
    await open_name_server();
    defer await close_mock(&dns);
    assert_int_equal(await try_host("db.test", path.port), 0);
    assert_true(dns.asked > 0);
    assert_int_equal(await try_host("localhost", path.port), 0);
    assert_int_equal(await try_host("absent.test", path.port), -ENXIO);
    assert_mentions(reason, "could not look up \"absent.test\"");
}

static async void a_host_from_a_service_file_is_resolved_too(void) {
    relay path;
    await open_relay(&path);
    defer await close_relay(&path);
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s/services", server_folder);
    FILE *file = fopen(name, "w");
    assert_non_null(file);
    fprintf(file, "[shop]\nhost=localhost\nport=%d\nuser=weft\ndbname=postgres\nsslmode=disable\n",
            path.port);
    fclose(file);
    setenv("PGSERVICEFILE", name, true);
    defer unsetenv("PGSERVICEFILE");

    weft_postgres *connection = await connect_to("service=shop");
    defer await weft_postgres_close(connection);
    /* libpq has this setting only if it was handed the address. */
    PQconninfoOption *all = PQconninfo(weft_postgres_native(connection));
    defer PQconninfoFree(all);
    const PQconninfoOption *option = all;
    while (strcmp(option->keyword, "hostaddr") != 0)
        option++;
    assert_string_equal(option->val, "127.0.0.1");
    assert_string_equal(PQhost(weft_postgres_native(connection)), "localhost");
}

static async void a_lookup_can_be_cancelled(void) {
    await open_name_server();
    defer await close_mock(&dns);
    dns.holds = ANY;
    WEFT_GROUP(connecting);
    weft_spawn(&connecting, try_host("db.test", 1));
    await wait_until_asked(&dns, 1);
    weft_group_cancel(&connecting);
    assert_int_equal(await weft_join(&connecting), -ECANCELED);
}

static async void a_handshake_can_be_cancelled(void) {
    relay path;
    await open_relay(&path);
    defer await close_relay(&path);
    weft_event_clear(&path.passes_sessions);
    WEFT_GROUP(connecting);
    weft_spawn(&connecting, try_host("127.0.0.1", path.port));
    await wait_for_count(&path.sessions, 1);
    weft_group_cancel(&connecting);
    assert_int_equal(await weft_join(&connecting), -ECANCELED);
}

static async void hosts_are_tried_in_turn(void) {
    relay silent;
    await open_relay(&silent);
    defer await close_relay(&silent);
    weft_event_clear(&silent.passes_sessions);
    await open_name_server();
    defer await close_mock(&dns);
    char more[256];
    snprintf(more, sizeof more,
             "host=absent.test,db.test,%s port=1,%d,1 connect_timeout=1 sslmode=disable",
             server_folder, silent.port);
    assert_int_equal(await try_connect(more), -ECONNREFUSED);
    assert_mentions(reason, "could not look up \"absent.test\"");
    assert_mentions(reason, "could not connect to \"db.test\"");
    assert_mentions(reason, weft_strerror(-ETIMEDOUT));
    assert_mentions(reason, ".s.PGSQL.1");

    silent.refuses = true;
    snprintf(more, sizeof more, "host=db.test,%s hostaddr=127.0.0.1, port=%d, sslmode=disable",
             server_folder, silent.port);
    assert_int_equal(await try_connect(more), 0);
}

static async void the_role_of_a_server_is_heeded(void) {
    assert_int_equal(await try_connect("target_session_attrs=standby"), -ECONNREFUSED);
    assert_mentions(reason, "not in hot standby");
    assert_int_equal(await try_connect("target_session_attrs=prefer-standby"), 0);
}

/* Starts tls_server.py, and connects to it by the name in its certificate. */
static async weft_postgres *connect_with_tls(weft_process **child) {
    await open_name_server();
    defer await close_mock(&dns);
    char text[PATH_MAX];
    snprintf(text, sizeof text, "%s/tls_server.py", getenv("POSTGRES_TESTS"));
    const char *argv[] = {"python3", text, server_folder, NULL};
    weft_process_options piped = {.out = WEFT_STDIO_PIPE};
    assert_int_equal(await weft_process_spawn(child, argv, &piped), 0);
    char port[16];
    assert_true(await weft_read_line(weft_process_pipe(*child, 1), port, sizeof port) > 0);

    snprintf(text, sizeof text, "host=db.test sslmode=verify-full sslrootcert=%s/tls.crt port=%s",
             server_folder, port);
    weft_postgres_options options = {.resolve = &own_resolver};
    weft_postgres *connection;
    assert_int_equal(await weft_postgres_connect(&connection, text, &options), 0);
    return connection;
}

static async void tls_verifies_the_name_and_takes_whole_records(void) {
    weft_process *child;
    weft_postgres *connection = await connect_with_tls(&child);
    defer await weft_process_free(child);
    defer await weft_postgres_close(connection);
    PGresult *result;
    assert_int_equal(await weft_postgres_query(connection, &result, "SELECT", 0, NULL), 0);
    assert_int_equal(PQntuples(result), 4);
    PQclear(result);
}

static async void a_cancel_is_encrypted_if_libpq_can_do_that(void) {
    weft_process *child;
    weft_postgres *connection = await connect_with_tls(&child);
    defer await weft_process_free(child);
    defer await weft_postgres_close(connection);
    assert_int_equal(await weft_postgres_query(connection, NULL, "SELECT", 0, NULL), 0);
    assert_int_equal(await weft_timeout(WEFT_MS(1), weft_postgres_execute(connection, ENDLESS)),
                     -ETIMEDOUT);
    char line[16];
    assert_true(await weft_read_line(weft_process_pipe(child, 1), line, sizeof line) > 0);
    assert_mentions(line, PQlibVersion() >= 170000 ? "encrypted" : "plain");
}

int run_connect_tests(void) {
    const struct CMUnitTest tests[] = {
        DATABASE_TEST(a_uri_connects),
        DATABASE_TEST(a_simulated_host_is_refused),
        DATABASE_TEST(bad_settings_are_named),
        DATABASE_TEST(an_absent_server_is_named),
        DATABASE_TEST(a_refusal_has_its_own_error_and_ends_the_search),
        DATABASE_TEST(a_server_that_is_starting_is_passed_over),
        DATABASE_TEST(load_balance_hosts_means_what_it_does_to_libpq),
        DATABASE_TEST(names_are_looked_up_on_the_loop),
        DATABASE_TEST(a_host_from_a_service_file_is_resolved_too),
        DATABASE_TEST(a_lookup_can_be_cancelled),
        DATABASE_TEST(a_handshake_can_be_cancelled),
        DATABASE_TEST(hosts_are_tried_in_turn),
        DATABASE_TEST(the_role_of_a_server_is_heeded),
        DATABASE_TEST(tls_verifies_the_name_and_takes_whole_records),
        DATABASE_TEST(a_cancel_is_encrypted_if_libpq_can_do_that),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
