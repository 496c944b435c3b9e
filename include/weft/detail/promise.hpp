/**
 * @file
 * The promise of a `weft::task`. Nothing here is for direct use.
 */
#ifndef WEFT_DETAIL_PROMISE_HPP
#define WEFT_DETAIL_PROMISE_HPP

#include <weft/detail/awaiters.hpp>

namespace weft::detail {

/* clang-format off */
template <class Operand>
concept foreign_awaitable = requires(Operand operand) { operand.await_ready(); } ||
                            requires(Operand operand) { std::move(operand).operator co_await(); } ||
                            requires(Operand operand) { operator co_await(std::move(operand)); };
/* clang-format on */

template <class Result> struct promise_base : coroutine {
    outcome<Result> ended;

    task<Result> get_return_object() noexcept {
        auto *self = static_cast<promise<Result> *>(this);
        locate(std::coroutine_handle<promise<Result>>::from_promise(*self));
        return task<Result>(self);
    }
    std::suspend_always final_suspend() const noexcept {
        owner->next = caller;
        return {};
    }
    void unhandled_exception() noexcept {
        ended.exception = std::current_exception();
    }

    template <class Awaited> auto await_transform(task<Awaited> &&work) noexcept {
        return task_awaiter<Awaited, false>(*this, work);
    }
    template <class Awaited> auto await_transform(settle<Awaited> &&operand) noexcept {
        return task_awaiter<Awaited, true>(*this, *operand.work);
    }
    template <class Call> auto await_transform(later<Call> &&operand) {
        return later_awaiter<Call>(*this, std::move(operand.call));
    }
    template <class Returned> auto await_transform(Returned &&returned) noexcept {
        static_assert(!std::is_reference_v<Returned>,
                      "co_await a call, or std::move(task); a variable cannot be awaited");
        static_assert(!foreign_awaitable<Returned> &&
                          std::is_trivially_copyable_v<std::remove_reference_t<Returned>>,
                      "a weft::task can await only another weft::task, or a Weft function");
        /* An early call does harm only if something suspends, but is better found every time.
         * The analyzer does not see that a promise is constructed. */
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult) */
        if (unawaited > 0)
            stop("co_await", "this compiler made a call before the co_await to its left had ended: "
                             "give it a statement of its own, or use weft::call");
        return call_awaiter<std::remove_cvref_t<Returned>>(*this, returned);
    }
};

template <class Result> struct promise : promise_base<Result> {
    void return_value(Result value) {
        this->ended.value.emplace(std::move(value));
    }
};

template <class Result>
requires std::is_void_v<Result>
struct promise<Result> : promise_base<Result> {
    void return_void() noexcept {
        this->ended.value.emplace();
    }
};

} // namespace weft::detail

#endif
