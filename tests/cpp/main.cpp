#include "cpp/fixture.hpp"

int main() {
    const int failures = call_tests() + cancellation_tests() + depth_tests() + exception_tests() +
                         group_tests() + misuse_tests() + result_tests();
    return failures == 0 ? 0 : 1;
}
