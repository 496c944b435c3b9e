/*
 * A model check of the real inbox and loop: three sends land at every combination of the points at
 * which another thread could get in, and the loop must never go to sleep on an item.
 *
 * A send works under the locks, so it counts as one step, and the loop's own thread can make it.
 */
#include "thread/fixture.h"

#include "backend/reactor.h"
#include <poll.h>

enum {
    SENDS = 3
};

/* How many points each send lets pass after the one before it. */
static int delays[SENDS];

static struct run {
    weft_shared_chan *chan;
    bool is_watching;
    int points_passed;
    int sent;
    int received;
    /* The loop fell asleep before the send's delay was over, so a longer one shows nothing new. */
    bool came_last[SENDS];
} run;

static void send_next(void) {
    run.is_watching = false;
    assert_int_equal(weft_shared_chan_try_send(run.chan, &run.sent), 0);
    run.sent++;
    run.points_passed = 0;
    run.is_watching = true;
}

static void pass_point(void) {
    if (!run.is_watching)
        return;
    while (run.sent < SENDS && run.points_passed == delays[run.sent])
        send_next();
    run.points_passed++;
}

static void begin_wait(int64_t timeout) {
    pass_point();
    if (!run.is_watching || timeout == 0)
        return;
    struct pollfd wakeup = {.fd = weft_loop_current()->wakeup.read_end, .events = POLLIN};
    if (poll(&wakeup, 1, 0) == 1)
        return;
    assert_int_equal(run.received, run.sent);
    run.came_last[run.sent] = true;
    send_next();
}

int __real_pthread_mutex_lock(pthread_mutex_t *mutex);
int __real_pthread_mutex_unlock(pthread_mutex_t *mutex);
ssize_t __real_read(int fd, void *buffer, size_t size);
void __real_weft__os_idle(const weft__wakeup *wakeup, int64_t timeout);
static const weft__backend *real_backend;

int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex) {
    pass_point();
    return __real_pthread_mutex_lock(mutex);
}

int __wrap_pthread_mutex_unlock(pthread_mutex_t *mutex) {
    int error = __real_pthread_mutex_unlock(mutex);
    pass_point();
    return error;
}

/* This is how the wake-up descriptor is cleared. */
ssize_t __wrap_read(int fd, void *buffer, size_t size) {
    pass_point();
    ssize_t count = __real_read(fd, buffer, size);
    pass_point();
    return count;
}

void __wrap_weft__os_idle(const weft__wakeup *wakeup, int64_t timeout) {
    begin_wait(timeout);
    __real_weft__os_idle(wakeup, timeout);
}

static void watch_poll(weft__reactor *reactor, int64_t timeout) {
    begin_wait(timeout);
    real_backend->poll(reactor, timeout);
}

static async void receive(void) {
    int item;
    assert_int_equal(await weft_shared_chan_recv(run.chan, &item), 0);
    run.received++;
}

static async void try_schedule(weft_shared_chan *chan) {
    await poll_once();
    run = (struct run){.chan = chan, .is_watching = true};
    WEFT_GROUP(group);
    for (int i = 0; i < SENDS; i++)
        weft_spawn(&group, receive());
    await weft_join(&group);
    run.is_watching = false;
    weft__wakeup_clear(&weft_loop_current()->wakeup);
}

static bool choose_next_schedule(void) {
    for (int i = SENDS - 1; i >= 0; i--) {
        delays[i] = run.came_last[i] ? 0 : delays[i] + 1;
        if (delays[i] > 0)
            return true;
    }
    return false;
}

static async void no_schedule_loses_a_wake_up(void) {
    static weft__backend watched;
    weft__reactor *reactor = weft__reactor_of(weft_loop_current());
    if (reactor) {
        real_backend = reactor->backend;
        watched = *real_backend;
        watched.poll = watch_poll;
        reactor->backend = &watched;
    }
    weft_shared_chan *chan = weft_shared_chan_new(sizeof(int), SENDS);
    defer weft_shared_chan_free(chan);
    int schedules = 0;
    do {
        await try_schedule(chan);
        schedules++;
    } while (choose_next_schedule());
    print_message("%d schedules\n", schedules);
    assert_true(schedules > 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {THREAD_TEST(no_schedule_loses_a_wake_up)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
