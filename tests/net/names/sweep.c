/* A cancel at each turn of a connect, and a failure of each of its allocations and sockets. */
#include "fixture.h"

enum {
    SEEDS = 6
};

/* The call that fails, counting from 1. The pool's threads are left alone. */
static _Thread_local int countdown;
/* A frame has no way to fail. */
static _Thread_local bool is_exempt;

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
int __real_socket(int family, int type, int protocol);
void *__real_weft__os_alloc(size_t size, size_t alignment);

static bool fails(void) {
    if (is_exempt || countdown == 0 || --countdown > 0)
        return false;
    errno = ENOMEM;
    return true;
}

void *__wrap_malloc(size_t size) {
    return fails() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
    return fails() ? NULL : __real_calloc(count, size);
}

int __wrap_socket(int family, int type, int protocol) {
    return fails() ? -1 : __real_socket(family, type, protocol);
}

void *__wrap_weft__os_alloc(size_t size, size_t alignment) {
    is_exempt = true;
    void *memory = __real_weft__os_alloc(size, alignment);
    is_exempt = false;
    return memory;
}

typedef async int operation(void);

static async int connect_to_host(void) {
    weft_connect_options options = {.resolve = &resolver};
    weft_stream *stream;
    int error = await weft_connect(&stream, "host.test:7000", &options);
    assert_true((error == 0) == (stream != NULL));
    weft_close(stream);
    return error;
}

static async int resolve_host(void) {
    int count = await resolve("host.test:7000");
    assert_true(count < 0 || count == 3);
    return count < 0 ? count : 0;
}

static async int name_host(void) {
    return await reverse("127.0.0.5:7000");
}

static operation *const operations[] = {connect_to_host, resolve_host, name_host};

/* A connect is refused twice before it gets through. */
static async void open_host(server *host) {
    await open_server(host, "127.0.0.5:7000", NULL);
    add_record(&dns, "host.test", "::1");
    add_record(&dns, "host.test", "127.0.0.4");
    add_record(&dns, "host.test", "127.0.0.5");
    add_record(&dns, "5.0.0.127.in-addr.arpa", "host.test");
}

/* Returns whether the call had ended before the cancel. */
static async bool cancel_after(int turns, operation *call) {
    int result = PENDING;
    WEFT_GROUP(task);
    weft_spawn_into(&task, &result, call());
    for (int i = 0; i < turns && result == PENDING; i++)
        await weft_yield();
    bool had_ended = result != PENDING;
    weft_group_cancel(&task);
    await weft_join(&task);
    if (result != 0)
        assert_int_equal(result, had_ended ? 0 : -ECANCELED);
    return had_ended;
}

/* The steps grow, since a thread may take any number of turns. */
static async void cancel_at_each_turn(void) {
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++)
        for (int turns = 0; !await cancel_after(turns, operations[i]);)
            turns += turns < 50 ? 1 : turns / 2;
}

static async void cancel_at_any_turn_leaves_nothing(void) {
    server host;
    await open_host(&host);
    await cancel_at_each_turn();
    /* A thread that was left behind must have had its answer before the mock goes. */
    assert_int_equal(await resolve_host(), 0);
    weft_listener_close(host.listener);
}

static async void each_failure_is_ridden_out_or_reported(void) {
    server host;
    await open_host(&host);
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++) {
        bool has_failed = true;
        for (int nth = 1; has_failed; nth++) {
            countdown = nth;
            int result = await operations[i]();
            has_failed = countdown == 0;
            countdown = 0;
            assert_true(has_failed || (nth > 1 && result == 0));
            if (result != 0 && result != -EAGAIN)
                assert_int_equal(result, -ENOMEM);
        }
    }
    weft_listener_close(host.listener);
}

#ifdef WEFT_HAVE_CARES
static async void cancel_at_any_turn_over_tcp_leaves_nothing(void) {
    dns.truncates = true;
    await cancel_at_any_turn_leaves_nothing();
}
#endif

static int sweep(const char *name) {
    const struct CMUnitTest tests[] = {
        REAL_TIME_TEST(cancel_at_any_turn_leaves_nothing),
        REAL_TIME_TEST(each_failure_is_ridden_out_or_reported),
    };
    return cmocka_run_group_tests_name(name, tests, NULL, NULL);
}

int main(void) {
    enter_sandbox();
    int failures = sweep("default resolver");
#ifdef WEFT_HAVE_CARES
    usual_resolver.cares = true;
    const struct CMUnitTest tests[] = {REAL_TIME_TEST(cancel_at_any_turn_over_tcp_leaves_nothing)};
    for (loop_seed = 0; loop_seed < SEEDS; loop_seed++)
        failures += cmocka_run_group_tests_name("tasks in any order", tests, NULL, NULL);
    loop_seed = 0;
    failures += sweep("c-ares");
#endif
    return failures;
}
