/**
 * @file
 * How C++ coroutines keep the calling convention. Nothing here is for direct use.
 *
 * Coroutines that await one another form a chain, which the loop sees as one frame. None resumes
 * another: each names the next and returns to `chain::run`. Symmetric transfer would be shorter,
 * but it keeps the stack flat only where the compiler makes a tail call.
 */
#ifndef WEFT_DETAIL_CHAIN_HPP
#define WEFT_DETAIL_CHAIN_HPP

#include <bit>
#include <coroutine>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <optional>
#include <type_traits>
#include <utility>
#include <weft/detail/capture.h>

namespace weft {
template <class Result = void> class task;
}

namespace weft::detail {

[[noreturn]] inline void stop(const char *culprit, const char *problem) noexcept {
    std::fprintf(stderr, "weft: %s: %s\n", culprit, problem);
    std::abort();
}

/* Stands for `void` where a value is needed. */
struct nothing {};

template <class Result>
using value_of = std::conditional_t<std::is_void_v<Result>, nothing, Result>;

/* What a task of a group, or the call of a timeout, may return. */
template <class Result>
concept status = std::is_void_v<Result> || weft__traits<Result>::is_integer;

/* How a coroutine ended. */
template <class Result> struct outcome {
    std::optional<value_of<Result>> value;
    std::exception_ptr exception;

    Result take() {
        if (exception)
            std::rethrow_exception(exception);
        if constexpr (!std::is_void_v<Result>)
            return std::move(*value);
    }
};

/* Reads a result as C passes it. Its type need not have a default constructor. */
template <class Result> Result from_bytes(const void *source) noexcept {
    struct {
        unsigned char each[sizeof(Result)];
    } bytes;
    __builtin_memcpy(&bytes, source, sizeof bytes);
    return std::bit_cast<Result>(bytes);
}

struct chain;

/* The part of a promise that does not depend on its result. */
class coroutine {
  public:
    chain *owner = nullptr;
    coroutine *caller = nullptr;
    /* Awaiters that have been made, and whose turn has not come. g++ makes all those of an
     * expression before it awaits the first. */
    unsigned unawaited = 0;

    auto initial_suspend() noexcept {
        struct keeper : std::suspend_always {
            coroutine *self;
            void await_suspend(std::coroutine_handle<> suspended) const noexcept {
                self->frame = suspended;
            }
        };
        return keeper{{}, this};
    }

#if !defined(__clang__) && __GNUC__ < 13
    /* If a coroutine has no variables and awaits in a condition, g++ 12.2 puts the value of that
     * condition at the start of the frame, where a handle looks for its two functions. They are
     * still just before the promise. */
    void locate(std::coroutine_handle<> from_promise) noexcept {
        functions = static_cast<void (**)(void *)>(from_promise.address());
    }
    void resume() const {
        functions[0](frame.address());
    }
    void destroy() const {
        functions[1](frame.address());
    }

  private:
    void (**functions)(void *) = nullptr;
#else
    void locate(std::coroutine_handle<>) noexcept {}
    void resume() const {
        frame.resume();
    }
    void destroy() const {
        frame.destroy();
    }
#endif

  private:
    std::coroutine_handle<> frame;
};

struct chain : weft__foreign_frame {
    /* The coroutine to resume. Null once the outermost has ended. */
    coroutine *next;
    /* Set by the `co_await` that claims a suspension. g++ may do the next await of an expression
     * before it asks for the result of this one, so the result is copied at once.
     */
    void *destination;
    size_t result_size;

    /* Returns whether the outermost coroutine has ended. If not, this frame has suspended. */
    bool run(const weft__site *waiting, uint64_t awaited) noexcept {
        if (destination)
            weft__unpack(std::exchange(destination, nullptr), result_size, awaited);
        while (next) {
            next->resume();
            if (!weft__suspended())
                continue;
            if (!destination)
                weft__unclaimed("a C++ coroutine went on");
            ending.frame.site = waiting;
            return false;
        }
        return true;
    }
};

} // namespace weft::detail

#endif
