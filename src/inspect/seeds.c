/* The search for a seed that fails, and what a simulation tells its user about one. */
#include "backend/sim/run.h"
#include "core/allocator.h"
#include "os/last_words.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <weft/dump.h>

#define REPLAY "weft: to replay it, set WEFT_SIM_SEED=%" PRIu64 " WEFT_SIM_EVENTS=1\n"

weft_sim *weft_sim_new(const weft_sim_options *options) {
    weft_sim *sim = weft__sim_new(options);
    sim->dump = weft_dump;
    return sim;
}

static int run_seed(const weft_sim_options *options, weft_sim_test *test, void *argument) {
    snprintf(weft__last_words(), WEFT__LAST_WORDS_SIZE,
             "weft: seed %" PRIu64 " stopped the program\n" REPLAY, options->seed, options->seed);
    weft_sim *sim = weft_sim_new(options);
    int result = test(sim, argument);
    if (result < 0 && result != sim->first_failure)
        weft__sim_report(sim, "the test gave %d, %s", result, weft_strerror(result));
    if (result >= 0 && (result = sim->first_failure) == 0)
        result = weft_sim_run(sim);
    if (result < 0)
        fprintf(sim->options.report, REPLAY, options->seed);
    weft_sim_free(sim);
    return result;
}

int weft_sim_run_seeds(const weft_sim_options *options, uint64_t count, weft_sim_test *test,
                       void *argument, uint64_t *failed) {
    weft_sim_options each = options ? *options : (weft_sim_options){0};
    const char *only = getenv("WEFT_SIM_SEED");
    if (only && *only) {
        errno = 0;
        each.seed = strtoull(only, NULL, 10);
        if (errno != 0 || only[strspn(only, "0123456789")] != '\0')
            weft__fatal("weft_sim_run_seeds", "WEFT_SIM_SEED is not a number of 64 bits: ", only);
        count = 1;
    }
    /* While a block is in use, the allocator keeps its slabs from one seed to the next. */
    void **anchor = WEFT__NEW(void *);
    int result = 0;
    unsigned caught = weft__last_words_begin();
    for (; count > 0 && result == 0; count--, each.seed++) {
        result = run_seed(&each, test, argument);
        if (result < 0 && failed)
            *failed = each.seed;
    }
    weft__last_words_end(caught);
    WEFT__DELETE(void *, anchor);
    weft__allocator_trim();
    return result;
}
