/* What every C++ test includes. */
#ifndef WEFT_TESTS_CPP_FIXTURE_HPP
#define WEFT_TESTS_CPP_FIXTURE_HPP

/* cmocka's macros break the standard headers, so those come first. */
#include <memory>
#include <stdexcept>
#include <string>
#include <weft.hpp>

#include "cpp/peer.h"

extern "C" {
#include "support/child.h"
#include "support/test.h"
}

template <weft::task<> (*Test)()> void start_test() {
    weft::start(Test());
}

/* A `weft::task<> test()`, which runs as an ASYNC_TEST does. */
#define TASK_TEST(test)                                                                            \
    { #test, run_async_test, nullptr, nullptr, (void *)start_test < test> }

/* Notes its word when it is destroyed, unless it has been moved from. */
class witness {
  public:
    explicit witness(const char *noted) : word(noted) {}
    witness(witness &&other) noexcept : word(std::exchange(other.word, nullptr)) {}
    ~witness() {
        if (word)
            note(word);
    }

  private:
    const char *word;
};

/* Notes `name:RESULT` once the sleep has ended. */
inline weft::task<int> sleeper(const char *name, int64_t duration) {
    co_return note_result(name, co_await weft_sleep(duration));
}

int call_tests();
int cancellation_tests();
int depth_tests();
int exception_tests();
int group_tests();
int misuse_tests();
int result_tests();

#endif
