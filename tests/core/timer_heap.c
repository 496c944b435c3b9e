/* The heap of timers, against a model that searches an array. */
#include "support/test.h"

#include "core/timer.h"

enum {
    TIMERS = 64,
    SEEDS = 200,
    STEPS = 2000
};

typedef struct entry {
    weft__timer timer;
    int64_t deadline;
    /* The step that started it, or zero while it is stopped. */
    int started;
} entry;

static entry entries[TIMERS];
static int64_t now;
static uint64_t first_seed;

static entry *earliest(void) {
    entry *best = NULL;
    for (entry *next = entries; next < entries + TIMERS; next++) {
        if (!next->started)
            continue;
        if (!best || next->deadline < best->deadline ||
            (next->deadline == best->deadline && next->started < best->started))
            best = next;
    }
    return best;
}

static void require(bool holds, const char *what) {
    if (!holds)
        fail_msg("seed %d: %s", (int)first_seed, what);
}

static void fire(weft__timer *timer) {
    entry *fired = (entry *)timer;
    require(fired == earliest(), "a timer fired out of order");
    require(fired->deadline <= now, "a timer fired early");
    fired->started = 0;
}

static void take_step(weft__timers *timers, uint64_t *seed, int step) {
    entry *chosen = &entries[random_below(seed, TIMERS)];
    if (random_below(seed, 8) == 0) {
        now += (int64_t)random_below(seed, 4);
        weft__timers_expire(timers, now);
        require(!earliest() || earliest()->deadline > now, "a due timer did not fire");
    } else if (chosen->started || random_below(seed, 8) == 0) {
        weft__timer_stop(timers, &chosen->timer);
        chosen->started = 0;
    } else {
        /* A narrow range, so that many deadlines are equal. */
        chosen->deadline = now + (int64_t)random_below(seed, 24);
        chosen->started = step;
        weft__timer_start(timers, &chosen->timer, chosen->deadline, fire);
    }
    require((entry *)timers->earliest == earliest(), "the wrong timer is on top");
}

static void timers_fire_by_deadline_then_by_start(void) {
    for (first_seed = 0; first_seed < SEEDS; first_seed++) {
        uint64_t seed = first_seed;
        weft__timers timers = {0};
        for (int step = 1; step <= STEPS; step++)
            take_step(&timers, &seed, step);
        now += 100;
        weft__timers_expire(&timers, now);
        require(!earliest(), "a timer was lost");
    }
}

static void adding_a_duration_saturates(void) {
    assert_int_equal(weft__time_after(5, 3), 8);
    assert_int_equal(weft__time_after(5, INT64_MIN), 5);
    assert_int_equal(weft__time_after(5, INT64_MAX - 4), INT64_MAX);
    assert_int_equal(weft__time_after(INT64_MAX, INT64_MAX), INT64_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PLAIN_TEST(timers_fire_by_deadline_then_by_start),
        PLAIN_TEST(adding_a_duration_saturates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
