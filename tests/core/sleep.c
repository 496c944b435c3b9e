/* Sleeping: never too short, never a spin, and safe at the ends of the range. */
#include "support/test.h"

#include <signal.h>
#include <sys/time.h>

#define DAY WEFT_SEC(24 * 60 * 60)

static async void sleep_for(int64_t duration, const char *name) {
    note_result(name, await weft_sleep(duration));
}

static async void sleepers_wake_by_deadline_then_in_order(void) {
    WEFT_GROUP(group);
    weft_spawn(&group, sleep_for(WEFT_MS(3), "last"));
    weft_spawn(&group, sleep_for(WEFT_MS(2), "second"));
    weft_spawn(&group, sleep_for(WEFT_MS(2), "third"));
    weft_spawn(&group, sleep_for(WEFT_US(1), "first"));
    await weft_join(&group);
    assert_trace("first:ok second:ok third:ok last:ok");
    assert_int_equal(elapsed(), WEFT_MS(3));
}

static async void sleep_counts_from_its_own_start(void) {
    spend_time(WEFT_MS(50));
    await weft_sleep(WEFT_MS(50));
    assert_int_equal(elapsed(), WEFT_MS(100));
}

static async void sleep_and_check(int64_t duration, int64_t *last_deadline) {
    int64_t deadline = weft_now() + duration;
    assert_int_equal(await weft_sleep(duration), 0);
    assert_in_range(weft_now() - deadline, 0, WEFT_MS(1));
    assert_true(deadline > *last_deadline);
    *last_deadline = deadline;
}

/* Their deadlines are 10 us apart, from 1 ms to 11 ms. */
static void spawn_crowd(weft_group *group, int64_t *last_deadline) {
    for (int i = 0; i < 1000; i++)
        weft_spawn(group, sleep_and_check(WEFT_MS(1) + WEFT_US(i * 7 % 1000 * 10), last_deadline));
}

static async void crowd_shares_wakes_and_keeps_its_order(void) {
    int64_t last_deadline = 0;
    WEFT_GROUP(group);
    spawn_crowd(&group, &last_deadline);
    await weft_join(&group);
    /* The last 31 are no crowd. */
    assert_in_range(idle_count(), 10, 11 + 31);
}

static async void short_sleep_in_a_crowd_stays_exact(void) {
    int64_t last_deadline = 0;
    WEFT_GROUP(group);
    spawn_crowd(&group, &last_deadline);
    await weft_sleep(WEFT_MS(3));
    for (int64_t duration = WEFT_US(3); duration < WEFT_MS(1); duration *= 3) {
        int64_t start = weft_now();
        await weft_sleep(duration);
        assert_int_equal(weft_now() - start, duration);
        assert_int_equal(await weft_timeout(duration, weft_sleep(DAY)), -ETIMEDOUT);
        assert_int_equal(weft_now() - start, 2 * duration);
    }
    await weft_join(&group);
}

static async void lone_sleep_among_distant_timers_stays_exact(void) {
    WEFT_GROUP(group);
    for (int i = 0; i < 100; i++)
        weft_spawn(&group, weft_sleep(DAY));
    for (int i = 1; i <= 5; i++) {
        await weft_sleep(WEFT_US(1001));
        assert_int_equal(elapsed(), i * WEFT_US(1001));
    }
}

static async void real_sleep_is_never_short(void) {
    use_real_clock();
    for (int64_t duration = 1; duration < WEFT_MS(20); duration *= 3) {
        int64_t start = weft_now();
        assert_int_equal(await weft_sleep(duration), 0);
        assert_true(weft_now() - start >= duration);
    }
}

static async void real_sleep_below_a_millisecond_does_not_spin(void) {
    use_real_clock();
    for (int i = 0; i < 10; i++)
        await weft_sleep(WEFT_US(400));
    assert_in_range(idle_count(), 0, 10);
}

static async void zero_and_negative_durations_are_due(void) {
    assert_int_equal(await weft_sleep(0), 0);
    assert_int_equal(await weft_sleep(-1), 0);
    assert_int_equal(await weft_sleep(INT64_MIN), 0);
    assert_int_equal(elapsed(), 0);
}

static async void huge_durations_stay_pending_and_cancellable(void) {
    WEFT_GROUP(group);
    weft_spawn(&group, sleep_for(WEFT_FOREVER, "forever"));
    weft_spawn(&group, sleep_for(WEFT_FOREVER - 1, "nearly"));
    weft_spawn(&group, sleep_for(25 * DAY, "days"));
    await weft_sleep(25 * DAY - 1);
    assert_trace("");
    await weft_timeout(DAY, weft_join(&group));
    assert_trace("days:ok forever:cancelled nearly:cancelled");
}

static async void interrupted_idle_resumes_with_the_time_that_is_left(void) {
    interrupt_idling_every(WEFT_MS(30));
    await weft_sleep(WEFT_MS(100));
    assert_int_equal(elapsed(), WEFT_MS(100));
    assert_int_equal(idle_count(), 4);
}

static weft_waker alarm_rang;

static void on_alarm(int number) {
    (void)number;
    weft_waker_set(&alarm_rang);
}

/* Zero stops the alarms. */
static void raise_alarms_every(suseconds_t microseconds) {
    struct sigaction action = {.sa_handler = on_alarm};
    struct itimerval timer = {.it_interval.tv_usec = microseconds};
    timer.it_value = timer.it_interval;
    assert_int_equal(sigaction(SIGALRM, &action, NULL), 0);
    assert_int_equal(setitimer(ITIMER_REAL, &timer, NULL), 0);
}

/* A loop that restarted the whole wait after each signal would never end this. */
static async void real_sleep_ends_under_a_stream_of_signals(void) {
    use_real_clock();
    raise_alarms_every(1000);
    defer raise_alarms_every(0);
    assert_int_equal(await weft_sleep(WEFT_MS(100)), 0);
    assert_true(elapsed() >= WEFT_MS(100));
}

static async void system_accepts_a_huge_idle(void) {
    use_real_clock();
    raise_alarms_every(10 * 1000);
    defer raise_alarms_every(0);
    for (int round = 0; round < 2; round++) {
        assert_int_equal(await weft_timeout(25 * DAY, weft_waker_wait(&alarm_rang)), 0);
        assert_int_equal(await weft_timeout(WEFT_FOREVER, weft_waker_wait(&alarm_rang)), 0);
    }
    /* A timeout that the system refused would make the loop spin. */
    assert_in_range(idle_count(), 0, 12);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(sleepers_wake_by_deadline_then_in_order),
        ASYNC_TEST(sleep_counts_from_its_own_start),
        ASYNC_TEST(crowd_shares_wakes_and_keeps_its_order),
        ASYNC_TEST(short_sleep_in_a_crowd_stays_exact),
        ASYNC_TEST(lone_sleep_among_distant_timers_stays_exact),
        ASYNC_TEST(real_sleep_is_never_short),
        ASYNC_TEST(real_sleep_below_a_millisecond_does_not_spin),
        ASYNC_TEST(zero_and_negative_durations_are_due),
        ASYNC_TEST(huge_durations_stay_pending_and_cancellable),
        ASYNC_TEST(interrupted_idle_resumes_with_the_time_that_is_left),
        ASYNC_TEST(real_sleep_ends_under_a_stream_of_signals),
        ASYNC_TEST(system_accepts_a_huge_idle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
