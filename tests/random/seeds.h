#ifndef WEFT_TESTS_RANDOM_SEEDS_H
#define WEFT_TESTS_RANDOM_SEEDS_H

#include "random/record.h"

/*
 * Runs each seed from `first` to `last` twice, and stops at the first that fails or does not
 * replay. They run in a child process, so that a crash, a hang or a leak gets its seed reported
 * too. With `prints`, the outcome of each operation goes to stderr.
 */
report run_seeds(uint64_t first, uint64_t last, bool prints);

#endif
