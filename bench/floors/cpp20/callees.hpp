// These have a file to themselves so that they cannot be inlined.
#pragma once

#include "runtime.hpp"

Call step(uint64_t sum, uint64_t number);
Generator numbers_below(uint64_t count);
