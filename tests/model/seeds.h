#ifndef WEFT_TESTS_MODEL_SEEDS_H
#define WEFT_TESTS_MODEL_SEEDS_H

#include "model/record.h"

/*
 * Runs each seed from `first` to `last`, and stops at the first that fails. They run in a child
 * process, so that a crash, a hang or a leak gets its seed reported too. With `prints`, what each
 * program does goes to stderr.
 */
report run_seeds(uint64_t first, uint64_t last, bool prints);

#endif
