/**
 * @file
 * C++ coroutines that await Weft functions, and that Weft functions await.
 */
#ifndef WEFT_TASK_HPP
#define WEFT_TASK_HPP

#include <system_error>
#include <weft/detail/start.hpp>
#include <weft/error.h>
#include <weft/loop.h>

namespace weft {

/**
 * The return type of a coroutine that runs on a Weft loop. In its body:
 *
 * - `co_await CALL` calls a Weft function and gives its result, of any type; for `void`, see
 *   `weft::call`. The operand must be the call alone, with no cast or arithmetic round it. Under
 *   g++, another `co_await` beside it in the expression may stop the program.
 * - `co_await TASK` runs another coroutine as part of the caller's task, and gives its result or
 *   throws its exception.
 *
 * The body starts when the task is awaited, started, spawned or run, which empties the object;
 * using it again stops the program. Once started, a coroutine always runs to its end: a cancel
 * makes its Weft calls give -ECANCELED. Destroying a task that has not started destroys only its
 * parameters.
 */
template <class Result> class [[nodiscard]] task {
    static_assert(!std::is_reference_v<Result>, "a task cannot give a reference: give a pointer");

  public:
    using promise_type = detail::promise<Result>;
    using value_type = Result;

    task(task &&other) noexcept : coroutine(std::exchange(other.coroutine, nullptr)) {}
    task &operator=(task other) noexcept {
        std::swap(coroutine, other.coroutine);
        return *this;
    }
    ~task() {
        if (coroutine)
            coroutine->destroy();
    }

  private:
    friend detail::promise_base<Result>;
    friend detail::handle<Result> detail::release<Result>(task &) noexcept;
    friend detail::outcome<Result> detail::finish<Result>(detail::handle<Result>);

    explicit task(detail::handle<Result> owned) noexcept : coroutine(owned) {}

    detail::handle<Result> coroutine;
};

namespace detail {

template <class Result> handle<Result> release(task<Result> &work) noexcept {
    if (!work.coroutine)
        stop("weft::task", "it is empty: it has been started already, or moved from");
    return std::exchange(work.coroutine, nullptr);
}

template <class Result> task<> store(task<Result> work, std::optional<outcome<Result>> *ended) {
    ended->emplace(co_await settle(work));
}

[[noreturn]] inline void report_deadlock() {
#ifdef __cpp_exceptions
    throw std::system_error(EDEADLK, std::generic_category(), "weft::run");
#else
    stop("weft::run", "deadlock: every task waited, and nothing could wake one");
#endif
}

} // namespace detail

/**
 * `co_await weft::call(function, arguments...)` calls a Weft function with copies of the arguments,
 * and gives its result. Unlike `co_await CALL`, it takes a `void` function, and it may share an
 * expression with other awaits.
 */
template <class Function, class... Arguments> auto call(Function function, Arguments... arguments) {
    using result = detail::value_of<std::invoke_result_t<Function &, Arguments &...>>;
    static_assert(std::is_trivially_copyable_v<result>, "weft::call takes only a Weft function");
    auto bound = [=]() mutable { return function(arguments...); };
    return detail::later<decltype(bound)>{std::move(bound)};
}

/**
 * Runs `work` as a call to a Weft function. So it is a CALL for `weft_spawn`, `weft_race` and their
 * like, and a function that ends with it is an async function, which C can await:
 *
 *     extern "C" int fetch(const char *name) noexcept { return weft::start(fetch_task(name)); }
 *
 * Nothing may follow it in that function. The coroutine outlives the function's variables and
 * temporaries, so it must take those by value. An exception that leaves it calls `std::terminate`.
 */
template <class Result> Result start(task<Result> work) noexcept {
    static_assert(std::is_trivially_copyable_v<detail::value_of<Result>>,
                  "a result that passes into C must be trivially copyable");
    return detail::start_frame<Result>::call(detail::release(work));
}

/**
 * Runs `work` on a loop of its own, as `weft_run_with` does. `options` may be null.
 *
 * @return the result of `work`, of any type.
 * @throws the exception of `work`; `std::system_error` with EDEADLK if nothing could ever have
 *         woken `work`, which was therefore cancelled and has ended. Without exceptions, that stops
 *         the program.
 */
template <class Result> Result run(task<Result> work, const weft_loop_options *options = nullptr) {
    std::optional<detail::outcome<Result>> ended;
    if (weft_run_with(options, start(detail::store(std::move(work), &ended))) < 0)
        detail::report_deadlock();
    return ended->take();
}

} // namespace weft

#endif
