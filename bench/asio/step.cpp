// It has a file of its own, so that its caller cannot inline it.
#include "workloads.hpp"

task<uint64_t> step(uint64_t sum, uint64_t addend) {
    co_return sum + addend;
}
