/**
 * @file
 * Scopes and timeouts for C++ coroutines. docs/cancellation.md gives the rules.
 */
#ifndef WEFT_SCOPE_HPP
#define WEFT_SCOPE_HPP

#include <weft/error.h>
#include <weft/scope.h>
#include <weft/task.hpp>

namespace weft {

namespace detail {

class basic_scope {
  public:
    basic_scope(const basic_scope &) = delete;
    basic_scope &operator=(const basic_scope &) = delete;

    /** `weft_scope_cancel`: any code on the loop's thread may call it. */
    void cancel() noexcept {
        weft_scope_cancel(&state);
    }
    /** @return whether the scope is cancelled, from whatever cause. */
    bool cancelled() const noexcept {
        return weft_scope_cancelled(&state);
    }
    /** @return whether it was cancelled because its own deadline or grace ran out. */
    bool expired() const noexcept {
        return weft_scope_expired(&state);
    }
    /** @return the scope, for C. The destructor ends it. */
    weft_scope *get() noexcept {
        return &state;
    }

  protected:
    basic_scope() = default;
    ~basic_scope() {
        weft_scope_end(&state);
    }

  private:
    weft_scope state{};
};

} // namespace detail

/**
 * `WEFT_SCOPE`: as a local variable of a coroutine, it covers the rest of the block. Making it
 * outside a task, or destroying scopes out of order, stops the program.
 */
class scope : public detail::basic_scope {
  public:
    [[nodiscard]] scope() noexcept {
        weft_scope_begin(get());
    }
};

/** `WEFT_DEADLINE`: a scope that is also cancelled once `duration` has passed. */
class deadline : public detail::basic_scope {
  public:
    [[nodiscard]] explicit deadline(int64_t duration) noexcept {
        weft_deadline_begin(get(), duration);
    }
    /** Moves the deadline to `duration` from now, unless the scope is cancelled already. */
    void reset(int64_t duration) noexcept {
        weft_deadline_reset(get(), duration);
    }
};

/** `WEFT_DEADLINE_AT`: a scope that is also cancelled once `weft_now` has reached `time`. */
class deadline_at : public detail::basic_scope {
  public:
    [[nodiscard]] explicit deadline_at(int64_t time) noexcept {
        weft_deadline_begin_at(get(), time);
    }
    /** Moves the deadline to `time`, unless the scope is cancelled already. */
    void reset(int64_t time) noexcept {
        weft_deadline_reset_at(get(), time);
    }
};

/** `WEFT_SHIELD`: a scope that a cancel from outside reaches only `grace` later. */
class shield : public detail::basic_scope {
  public:
    [[nodiscard]] explicit shield(int64_t grace) noexcept {
        weft_shield_begin(get(), grace);
    }
};

/**
 * `co_await weft::timeout(duration, work)` runs `work`, and cancels it once `duration` has passed
 * since the await. `work` always runs to its end, and its exception passes through. For a result
 * that is not `void` or an integer, use a `weft::deadline`.
 *
 * @return the result of `work`. -ECANCELED becomes -ETIMEDOUT if this timer fired and the caller is
 *         not cancelled itself. A `task<>` counts as giving an `int`: -ECANCELED if it ended
 *         cancelled, else 0.
 */
template <detail::status Result>
task<std::conditional_t<std::is_void_v<Result>, int, Result>> timeout(int64_t duration,
                                                                      task<Result> work) {
    std::conditional_t<std::is_void_v<Result>, int, Result> result;
    bool expired;
    {
        const deadline limit(duration);
        if constexpr (std::is_void_v<Result>) {
            co_await std::move(work);
            result = limit.cancelled() ? -ECANCELED : 0;
        } else {
            result = co_await std::move(work);
        }
        expired = limit.expired();
    }
    if constexpr (weft__traits<decltype(result)>::is_signed) {
        if (expired && static_cast<long long>(result) == -ECANCELED && !weft_cancelled())
            result = static_cast<decltype(result)>(-ETIMEDOUT);
    }
    co_return result;
}

} // namespace weft

#endif
