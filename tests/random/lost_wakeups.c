/* The random trees must find a lost wake-up. The linker plants one, by routing calls through here.
 */
#include "core/list.h"
#include "random/seeds.h"
#include "support/test.h"
#include <string.h>

enum {
    SEEDS = 1000,
    /* Rare, as a real fault would be. The odds come from the seed, so the fault replays. */
    ODDS = 20,
};

static enum {
    NO_FAULT,
    RELEASE_SKIPS_ITS_WAKE,
    END_SKIPS_ITS_WAKE
} fault;

int __real_weft_semaphore_release(weft_semaphore *semaphore, size_t count);
void __real_weft__wake_all(weft__list *queue, int result);

/* A semaphore starts with its queue. With that hidden, the permits arrive and nobody is told. */
int __wrap_weft_semaphore_release(weft_semaphore *semaphore, size_t count) {
    if (fault != RELEASE_SKIPS_ITS_WAKE || !one_in(ODDS))
        return __real_weft_semaphore_release(semaphore, count);
    weft__list waiters;
    memcpy(&waiters, semaphore, sizeof waiters);
    memset(semaphore, 0, sizeof waiters);
    int result = __real_weft_semaphore_release(semaphore, count);
    memcpy(semaphore, &waiters, sizeof waiters);
    return result;
}

/* Closing a channel and the end of a generator are what wake with -EPIPE. */
void __wrap_weft__wake_all(weft__list *queue, int result) {
    if (fault != END_SKIPS_ITS_WAKE || result != -EPIPE || !one_in(ODDS))
        __real_weft__wake_all(queue, result);
}

static void assert_found(const char *expected) {
    report found = run_seeds(1, SEEDS, false);
    /* The fault can break another promise first. */
    while (found.failure[0] && !strstr(found.failure, expected) && found.seed < SEEDS)
        found = run_seeds(found.seed + 1, SEEDS, false);
    if (!strstr(found.failure, expected))
        fail_msg("expected \"%s\", but got \"%s\"", expected, found.failure);

    report again = run_seeds(found.seed, found.seed, false);
    assert_string_equal(again.failure, found.failure);

    fault = NO_FAULT;
    report sound = run_seeds(1, found.seed, false);
    assert_string_equal(sound.failure, "");
}

static void release_that_wakes_nobody_is_found(void) {
    fault = RELEASE_SKIPS_ITS_WAKE;
    assert_found("lost wake-up: weft_semaphore_acquire");
}

static void end_of_items_that_wakes_nobody_is_found(void) {
    fault = END_SKIPS_ITS_WAKE;
    assert_found("lost wake-up");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PLAIN_TEST(release_that_wakes_nobody_is_found),
        PLAIN_TEST(end_of_items_that_wakes_nobody_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
