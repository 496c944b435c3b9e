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

static async void a_refusal_is_explained(void) {
    assert_int_equal(await try_connect("user=stranger"), -ECONNREFUSED);
    assert_mentions(reason, "role \"stranger\" does not exist");
    assert_int_equal(await try_connect("port=1"), -ECONNREFUSED);
    assert_mentions(reason, ".s.PGSQL.1");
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

static async void tls_verifies_the_name_and_takes_whole_records(void) {
    await open_name_server();
    defer await close_mock(&dns);
    char text[PATH_MAX];
    snprintf(text, sizeof text, "%s/tls_server.py", getenv("POSTGRES_TESTS"));
    const char *argv[] = {"python3", text, server_folder, NULL};
    weft_process_options piped = {.out = WEFT_STDIO_PIPE};
    weft_process *child;
    assert_int_equal(await weft_process_spawn(&child, argv, &piped), 0);
    defer await weft_process_free(child);
    char port[16];
    assert_true(await weft_read_line(weft_process_pipe(child, 1), port, sizeof port) > 0);

    snprintf(text, sizeof text, "host=db.test sslmode=verify-full sslrootcert=%s/tls.crt port=%s",
             server_folder, port);
    weft_postgres_options options = {.resolve = &own_resolver};
    weft_postgres *connection;
    assert_int_equal(await weft_postgres_connect(&connection, text, &options), 0);
    defer await weft_postgres_close(connection);
    PGresult *result;
    assert_int_equal(await weft_postgres_query(connection, &result, "SELECT", 0, NULL), 0);
    assert_int_equal(PQntuples(result), 4);
    PQclear(result);
}

int run_connect_tests(void) {
    const struct CMUnitTest tests[] = {
        DATABASE_TEST(a_uri_connects),
        DATABASE_TEST(bad_settings_are_named),
        DATABASE_TEST(a_refusal_is_explained),
        DATABASE_TEST(names_are_looked_up_on_the_loop),
        DATABASE_TEST(a_host_from_a_service_file_is_resolved_too),
        DATABASE_TEST(a_lookup_can_be_cancelled),
        DATABASE_TEST(a_handshake_can_be_cancelled),
        DATABASE_TEST(hosts_are_tried_in_turn),
        DATABASE_TEST(the_role_of_a_server_is_heeded),
        DATABASE_TEST(tls_verifies_the_name_and_takes_whole_records),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
