/**
 * @file
 * What a `co_await` in a `weft::task` does. Nothing here is for direct use.
 */
#ifndef WEFT_DETAIL_AWAITERS_HPP
#define WEFT_DETAIL_AWAITERS_HPP

#include <weft/detail/chain.hpp>

namespace weft::detail {

class awaiter {
  public:
    explicit awaiter(coroutine &awaiting) noexcept : promise(awaiting) {
        promise.unawaited++;
    }
    awaiter(const awaiter &) = delete;
    ~awaiter() {
        begin();
    }

  protected:
    void begin() noexcept {
        if (!std::exchange(has_begun, true))
            promise.unawaited--;
    }

    coroutine &promise;

  private:
    bool has_begun = false;
};

/* Awaits a Weft function that has been called already. */
template <class Result> class call_awaiter : public awaiter {
  public:
    call_awaiter(coroutine &awaiting, const value_of<Result> &result) noexcept : awaiter(awaiting) {
        take(result);
    }
    bool await_ready() noexcept {
        begin();
        return !suspended;
    }
    void await_suspend(std::coroutine_handle<>) noexcept {
        promise.owner->destination = returned;
        promise.owner->result_size = sizeof returned;
    }
    Result await_resume() const noexcept {
        if constexpr (!std::is_void_v<Result>)
            return from_bytes<Result>(returned);
    }

  protected:
    using awaiter::awaiter;

    void take(const value_of<Result> &result) noexcept {
        __builtin_memcpy(returned, &result, sizeof returned);
        suspended = weft__suspended() != 0;
    }

  private:
    unsigned char returned[sizeof(value_of<Result>)] = {};
    bool suspended = false;
};

/* What `weft::call` gives. */
template <class Call> struct [[nodiscard]] later { Call call; };

/* Calls a Weft function when its turn comes, and awaits it. */
template <class Call> class later_awaiter : public call_awaiter<std::invoke_result_t<Call &>> {
    using base = call_awaiter<std::invoke_result_t<Call &>>;

  public:
    later_awaiter(coroutine &awaiting, Call &&operand) : base(awaiting), call(std::move(operand)) {}
    bool await_ready() {
        if constexpr (std::is_void_v<std::invoke_result_t<Call &>>) {
            call();
            this->take({});
        } else {
            this->take(call());
        }
        return base::await_ready();
    }

  private:
    Call call;
};

/* Awaiting this gives the task's `outcome`, and so never throws. */
template <class Result> struct settle {
    explicit settle(task<Result> &awaited) noexcept : work(&awaited) {}
    task<Result> *work;
};

template <class Result> struct promise;

template <class Result> using handle = promise<Result> *;

template <class Result> handle<Result> release(task<Result> &work) noexcept;

/* Destroys a coroutine that has ended. */
template <class Result> outcome<Result> finish(handle<Result> callee) {
    const task<Result> owner(callee);
    outcome<Result> &ended = callee->ended;
    if (!ended.value && !ended.exception)
        stop("weft::task", "a coroutine with a result ended without co_return");
    return std::move(ended);
}

template <class Result, bool Settles> class task_awaiter : public awaiter {
  public:
    task_awaiter(coroutine &awaiting, task<Result> &operand) noexcept
        : awaiter(awaiting), work(operand) {}
    ~task_awaiter() {
        if (callee)
            callee->destroy();
    }
    bool await_ready() noexcept {
        begin();
        return false;
    }
    void await_suspend(std::coroutine_handle<>) noexcept {
        callee = release(work);
        callee->owner = promise.owner;
        callee->caller = &promise;
        promise.owner->next = callee;
    }
    auto await_resume() {
        if constexpr (Settles)
            return finish(std::exchange(callee, nullptr));
        else
            return finish(std::exchange(callee, nullptr)).take();
    }

  private:
    task<Result> &work;
    handle<Result> callee = nullptr;
};

} // namespace weft::detail

#endif
