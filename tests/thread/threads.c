#include "thread/fixture.h"

#include <sched.h>
#include <unistd.h>

enum {
    THREADS = 3
};

static _Atomic int slabs;

void *__real_weft__os_slab_alloc(void);
void __real_weft__os_slab_free(void *slab);

void *__wrap_weft__os_slab_alloc(void) {
    slabs++;
    return __real_weft__os_slab_alloc();
}

void __wrap_weft__os_slab_free(void *slab) {
    slabs--;
    __real_weft__os_slab_free(slab);
}

typedef struct roll {
    weft_loop *loops[THREADS];
    _Atomic int arrived;
    _Atomic int cleaned;
    _Atomic int ended;
    /* What the last thread returns, if not 0. */
    int failure;
} roll;

static async int sign_in(size_t index, void *argument) {
    roll *self = argument;
    self->loops[index] = weft_loop_current();
    count_my_end(&self->ended);
    self->arrived++;
    block_to_reach(&self->arrived, THREADS);
    return 1;
}

static async void each_thread_has_a_loop_and_is_joined(void) {
    roll self = {0};
    assert_int_equal(await weft_run_threads(THREADS, sign_in, &self, NULL), 0);
    assert_int_equal(self.ended, THREADS);
    for (int i = 0; i < THREADS; i++) {
        assert_non_null(self.loops[i]);
        assert_ptr_not_equal(self.loops[i], self.loops[(i + 1) % THREADS]);
    }
}

static async int serve_until_cancelled(size_t index, void *argument) {
    roll *self = argument;
    imitate_test_loop();
    defer self->cleaned += await weft_sleep(WEFT_MS(1)) == 0;
    await sign_in(index, self);
    if (index == THREADS - 1 && self->failure)
        return self->failure;
    return await weft_sleep(WEFT_FOREVER);
}

static async void cancelling_the_caller_cancels_all_and_waits(void) {
    roll self = {0};
    WEFT_GROUP(group);
    weft_spawn(&group, weft_run_threads(THREADS, serve_until_cancelled, &self, NULL));
    await reach(&self.arrived, THREADS);
    weft_group_cancel(&group);
    assert_int_equal(await weft_join(&group), -ECANCELED);
    assert_int_equal(self.cleaned, THREADS);
    assert_int_equal(self.ended, THREADS);
}

static async void first_failure_cancels_the_rest(void) {
    roll self = {.failure = -EIO};
    assert_int_equal(await weft_run_threads(THREADS, serve_until_cancelled, &self, NULL), -EIO);
    assert_int_equal(self.cleaned, THREADS);
    assert_false(weft_cancelled());
}

/* The first gives up by itself, which cancels the second. */
static async int fail_after_a_cancel(size_t index, void *unused) {
    (void)unused;
    if (index == 0)
        return -ECANCELED;
    await weft_sleep(WEFT_FOREVER);
    return index == 1 ? -ENOSPC : -ECANCELED;
}

static async void real_failure_outranks_a_cancel(void) {
    assert_int_equal(await weft_run_threads(THREADS, fail_after_a_cancel, NULL, NULL), -ENOSPC);
    assert_int_equal(await weft_run_threads(1, fail_after_a_cancel, NULL, NULL), -ECANCELED);
}

static async int get_stuck(size_t index, void *unused) {
    (void)unused;
    weft_event never = {0};
    return index == 1 ? await weft_sleep(WEFT_MS(1)) : await weft_event_wait(&never);
}

static async int nest(size_t index, void *unused) {
    return await weft_run_threads(index + 1, get_stuck, unused, NULL);
}

static void deadlock_of_every_thread_is_that_of_the_caller(void **state) {
    (void)state;
    for (size_t count = 1; count <= THREADS; count++)
        assert_int_equal(weft_run(weft_run_threads(count, get_stuck, NULL, NULL)), -EDEADLK);
    assert_int_equal(weft_run(weft_run_threads(2, nest, NULL, NULL)), -EDEADLK);
}

static void stuck_threads_wait_for_a_cancel_that_can_still_come(void **state) {
    (void)state;
    for (int64_t limit = 0; limit < WEFT_MS(4); limit += WEFT_US(50))
        assert_int_equal(weft_run(weft_timeout(limit, weft_run_threads(2, get_stuck, NULL, NULL))),
                         -ETIMEDOUT);
}

static async int count(size_t index, void *runs) {
    (void)index;
    return (int)count_run(runs);
}

static async void count_is_the_cores_by_default_and_has_a_limit(void) {
    _Atomic int runs = 0;
    assert_int_equal(await weft_run_threads(8193, count, &runs, NULL), -EINVAL);
    assert_int_equal(await weft_run_threads(0, count, &runs, NULL), 0);
    WEFT_SCOPE(scope);
    weft_scope_cancel(&scope);
    assert_int_equal(await weft_run_threads(1, count, &runs, NULL), -ECANCELED);
    assert_int_equal(runs, weft_core_count());
}

static async int sleep_a_day(size_t index, void *argument) {
    (void)index;
    (void)argument;
    return weft_now() == 0 ? await weft_sleep(WEFT_SEC(86400)) : -EINVAL;
}

static async void loops_get_the_options(void) {
    weft_loop_options loop = {.virtual_clock = true};
    weft_threads_options options = {.loop = &loop};
    assert_int_equal(await weft_run_threads(2, sleep_a_day, NULL, &options), 0);
}

#ifdef __linux__
static async int note_core(size_t index, void *argument) {
    (void)index;
    _Atomic int *uses = argument;
    cpu_set_t own;
    if (sched_getaffinity(0, sizeof own, &own) < 0 || CPU_COUNT(&own) != 1)
        return -EINVAL;
    uses[sched_getcpu()]++;
    return 0;
}

static async void pinned_threads_take_the_cores_in_turn(void) {
    cpu_set_t allowed;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    size_t cores = (size_t)CPU_COUNT(&allowed);
    assert_in_range(weft_core_count(), 1, cores);
    _Atomic int uses[CPU_SETSIZE] = {0};
    weft_threads_options options = {.pin = true};
    assert_int_equal(await weft_run_threads(2 * cores, note_core, uses, &options), 0);
    for (int core = 0; core < CPU_SETSIZE; core++)
        assert_int_equal(uses[core], CPU_ISSET(core, &allowed) ? 2 : 0);
}
#endif

static async int spawn_many(size_t index, void *argument) {
    (void)index;
    (void)argument;
    for (int i = 0; i < 5000; i++)
        weft_loop_spawn(weft_loop_current(), weft_sleep(WEFT_FOREVER));
    return await weft_yield();
}

/* Under AddressSanitizer there are no slabs, and its leak check does this. */
static void ended_threads_leave_no_slab(void **state) {
    (void)state;
    assert_int_equal(weft_run(weft_run_threads(THREADS, spawn_many, NULL, NULL)), 0);
    assert_int_equal(slabs, 0);
}

static async int use_back_end(void) {
    imitate_test_loop();
    return await weft_sleep(WEFT_MS(1));
}

/* The turns are relaxed, so that to ThreadSanitizer nothing orders one loop after the other. */
static void *run_loops_in_turn(void *argument) {
    roll *self = argument;
    bool failed = false;
    for (int turn = self->arrived++; turn < 10 * THREADS; turn += THREADS) {
        while (atomic_load_explicit(&self->ended, memory_order_relaxed) < turn)
            sched_yield();
        failed |= weft_run(use_back_end()) != 0;
        atomic_fetch_add_explicit(&self->ended, 1, memory_order_relaxed);
    }
    return failed ? NULL : self;
}

static async void loop_may_reuse_the_addresses_of_another_threads_closed_one(void) {
    roll self = {0};
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(run_loops_in_turn, &self);
    for (int i = 0; i < THREADS; i++)
        assert_ptr_equal(join_thread(threads[i]), &self);
}

typedef struct service {
    server front;
    _Atomic int listening;
} service;

static async int answer_with_index(size_t index, void *argument) {
    service *self = argument;
    weft_listener *listener;
    weft_listen_options options = {.reuse_port = true};
    int error = await weft_listen(&listener, self->front.address, &options);
    defer weft_listener_close(listener);
    self->listening++;
    while (error == 0) {
        weft_stream *client;
        error = await weft_accept(listener, &client);
        defer weft_close(client);
        if (error == 0)
            error = await weft_write(client, &(char){(char)index}, 1);
    }
    return error;
}

static int ask_for_index(const server *front) {
    int peer = dial(front);
    char index;
    assert_int_equal(read(peer, &index, 1), 1);
    close(peer);
    return index;
}

static async void loops_share_a_port(void) {
    service self = {0};
    weft_listen_options options = {.reuse_port = true};
    await open_server(&self.front, IPV4, &options);
    WEFT_GROUP(group);
    weft_spawn(&group, weft_run_threads(THREADS, answer_with_index, &self, NULL));
    await reach(&self.listening, THREADS);
    weft_listener_close(self.front.listener);

    unsigned heard = 0;
    for (int i = 0; i < 1000 && heard != (1U << THREADS) - 1; i++)
        heard |= 1U << ask_for_index(&self.front);
    assert_int_equal(heard, (1U << THREADS) - 1);
    weft_group_cancel(&group);
    assert_int_equal(await weft_join(&group), -ECANCELED);
}

static async int answer_once(size_t index, void *original) {
    weft_listener *listener;
    weft_stream *client = NULL;
    int error = weft_listener_clone(&listener, original);
    defer weft_listener_close(listener);
    defer weft_close(client);
    if (error == 0)
        error = await weft_accept(listener, &client);
    return error < 0 ? error : await weft_write(client, &(char){(char)index}, 1);
}

static async void loops_share_a_cloned_listener(void) {
    server front;
    await open_server(&front, IPV4, NULL);
    defer weft_listener_close(front.listener);
    WEFT_GROUP(group);
    weft_spawn(&group, weft_run_threads(THREADS, answer_once, front.listener, NULL));
    await weft_yield();
    unsigned heard = 0;
    for (int i = 0; i < THREADS; i++)
        heard |= 1U << ask_for_index(&front);
    assert_int_equal(heard, (1U << THREADS) - 1);
    assert_int_equal(await weft_join(&group), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        THREAD_TEST(each_thread_has_a_loop_and_is_joined),
        THREAD_TEST(cancelling_the_caller_cancels_all_and_waits),
        THREAD_TEST(first_failure_cancels_the_rest),
        THREAD_TEST(real_failure_outranks_a_cancel),
        PLAIN_TEST(deadlock_of_every_thread_is_that_of_the_caller),
        PLAIN_TEST(stuck_threads_wait_for_a_cancel_that_can_still_come),
        THREAD_TEST(count_is_the_cores_by_default_and_has_a_limit),
        THREAD_TEST(loops_get_the_options),
#ifdef __linux__
        THREAD_TEST(pinned_threads_take_the_cores_in_turn),
#endif
        PLAIN_TEST(ended_threads_leave_no_slab),
        THREAD_TEST(loop_may_reuse_the_addresses_of_another_threads_closed_one),
        ASYNC_TEST(loops_share_a_port),
        ASYNC_TEST(loops_share_a_cloned_listener),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
