/* It has a file of its own, so that its caller cannot inline it. */
#include "tasks.h"

async uint64_t step(uint64_t sum, uint64_t addend) {
    return sum + addend;
}
