#ifndef STEP_H
#define STEP_H

#include <stdint.h>

/** Returns `sum + number`. It has a file to itself so that it cannot be inlined. */
uint64_t step(uint64_t sum, uint64_t number);

#endif
