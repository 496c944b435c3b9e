#include "callees.hpp"

Call step(uint64_t sum, uint64_t number) {
    co_return sum + number;
}

Generator numbers_below(uint64_t count) {
    for (uint64_t i = 0; i < count; i++)
        co_yield i;
}
