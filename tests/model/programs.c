/*
 * Random I/O programs on any back end, checked against a model. steps.h is the place to start
 * reading. They use only the public API, so they can be built against an installed release.
 *
 * WEFT_SEEDS=1-100 picks the seeds. A single one, as in WEFT_SEEDS=17, also prints what it does.
 * WEFT_WITHOUT=races,stalls leaves features out; record.c has their names.
 */
#include "model/seeds.h"
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

/* Fewer than this may well miss a rare feature. */
enum {
    SEEDS_FOR_EVERY_FEATURE = 2500
};

static void random_programs_lose_nothing(void **state) {
    (void)state;
    const char *seeds = getenv("WEFT_SEEDS");
    char *end;
    uint64_t first = strtoull(seeds ? seeds : "1-2500", &end, 10);
    uint64_t last = *end == '-' ? strtoull(end + 1, &end, 10) : first;
    if (*end != '\0' || first == 0 || last < first)
        fail_msg("WEFT_SEEDS must be like 17 or 1-100");
    const char *unwanted = getenv("WEFT_WITHOUT");
    if (unwanted && !leave_out(unwanted))
        fail_msg("WEFT_WITHOUT must be like races,stalls");

    report totals = run_seeds(first, last, first == last);
    if (totals.failure[0] != '\0')
        fail_msg("WEFT_SEEDS=%" PRIu64 ": %s", totals.seed, totals.failure);
    if (last - first + 1 >= SEEDS_FOR_EVERY_FEATURE)
        assert_int_equal(print_unused_features(&totals), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_lose_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
