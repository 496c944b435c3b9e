/*
 * Random trees of tasks, scopes, channels and locks, cancelled at random and checked against a
 * model. steps.h is the place to start reading.
 *
 * WEFT_SEEDS=1-100 picks the seeds. A single one, as in WEFT_SEEDS=17, also prints what it does.
 */
#include "random/seeds.h"
#include "support/test.h"
#include <inttypes.h>
#include <stdlib.h>

/* Fewer than this may well miss a rare outcome. */
enum {
    SEEDS_FOR_EVERY_OUTCOME = 2000
};

static void random_trees_keep_every_promise(void) {
    const char *seeds = getenv("WEFT_SEEDS");
    char *end;
    uint64_t first = strtoull(seeds ? seeds : "1-2000", &end, 10);
    uint64_t last = *end == '-' ? strtoull(end + 1, &end, 10) : first;
    if (*end != '\0' || first == 0 || last < first)
        fail_msg("WEFT_SEEDS must be like 17 or 1-100");

    report totals = run_seeds(first, last, first == last);
    if (totals.failure[0] != '\0')
        fail_msg("WEFT_SEEDS=%" PRIu64 ": %s", totals.seed, totals.failure);
    if (last - first + 1 >= SEEDS_FOR_EVERY_OUTCOME)
        assert_int_equal(print_unseen_outcomes(&totals), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PLAIN_TEST(random_trees_keep_every_promise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
