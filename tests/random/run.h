#ifndef WEFT_TESTS_RANDOM_RUN_H
#define WEFT_TESTS_RANDOM_RUN_H

#include <stdint.h>

/* Runs the program of `seed`, checks it, and returns a digest of all that happened. */
uint64_t run_seed(uint64_t seed);

#endif
