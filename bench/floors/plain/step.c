#include "step.h"

uint64_t step(uint64_t sum, uint64_t number) {
    return sum + number;
}
