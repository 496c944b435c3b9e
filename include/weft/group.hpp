/**
 * @file
 * Groups for C++ coroutines. A destructor cannot wait for tasks, so a group wraps a function.
 */
#ifndef WEFT_GROUP_HPP
#define WEFT_GROUP_HPP

#include <weft/group.h>
#include <weft/nursery.h>
#include <weft/scope.hpp>

namespace weft {

class group;

namespace detail {

/* A task<Result>, or else `Body` is not fit for `with_group`. */
template <class Body>
using body_task = task<typename std::invoke_result_t<std::decay_t<Body> &, group &>::value_type>;

template <class Result>
inline constexpr bool holds_error = std::is_same_v<Result, int> || std::is_same_v<Result, long> ||
                                    std::is_same_v<Result, long long>;

template <class Body> body_task<Body> run_group(Body body, void (*begin)(weft_group *));

template <class Body> body_task<Body> make_group(Body &&body, void (*begin)(weft_group *)) {
#if !defined(__clang__) && __GNUC__ < 13
    static_assert(std::is_reference_v<Body> || std::is_trivially_destructible_v<Body>,
                  "in a co_await, this g++ destroys what a lambda captures by value twice: capture "
                  "by reference, or pass a variable that holds the lambda");
#endif
    return run_group<std::decay_t<Body>>(std::forward<Body>(body), begin);
}

} // namespace detail

/** The tasks of one `weft::with_group`. */
class group {
  public:
    group(const group &) = delete;
    group &operator=(const group &) = delete;

    /**
     * Queues `work`, which gives `void` or an integer, as a task of the group. It always runs,
     * also in a cancelled group. If it throws, the group and its body are cancelled, and it counts
     * as giving -ECANCELED.
     */
    template <detail::status Result> void spawn(task<Result> work) {
        weft_spawn(&state, start(supervise(std::move(work))));
    }
    /** `co_await tasks.spawn_now(work)` is `spawn`, but runs `work` first, as `weft_spawn_now`. */
    template <detail::status Result> [[nodiscard]] task<void> spawn_now(task<Result> work) {
        co_await call([&] { weft_spawn_now(&state, start(supervise(std::move(work)))); });
    }
    /** `co_await tasks.spawn_limited(limit, work)` waits for room, as `weft_spawn_limited`. */
    template <detail::status Result>
    [[nodiscard]] task<int> spawn_limited(size_t limit, task<Result> work) {
        co_return co_await call(
            [&] { return weft_spawn_limited(&state, limit, start(supervise(std::move(work)))); });
    }
    /** `co_await tasks.join()` is `weft_join`, with the same results. It throws nothing. */
    [[nodiscard]] weft_async int join() noexcept {
        return weft_join(&state);
    }
    /** Cancels the tasks, later ones too, for good. The body goes on. */
    void cancel() noexcept {
        weft_group_cancel(&state);
    }
    /** @return the group, for `weft_spawn` and for C. `weft::with_group` ends it. */
    weft_group *get() noexcept {
        return &state;
    }

  private:
    template <class Body>
    friend detail::body_task<Body> detail::run_group(Body, void (*)(weft_group *));

    group() = default;

    void keep(const std::exception_ptr &exception) noexcept {
        if (!first_exception)
            first_exception = exception;
        whole.cancel();
    }

    template <class Result> task<long long> supervise(task<Result> work) {
        detail::outcome<Result> ended = co_await detail::settle(work);
        if (ended.exception) {
            keep(ended.exception);
            co_return -ECANCELED;
        }
        if constexpr (weft__traits<Result>::is_signed)
            co_return static_cast<long long>(ended.take());
        else
            co_return 0;
    }

    /* `body` may throw before it has made a coroutine, and after it has spawned. */
    template <class Body> detail::body_task<Body> enter(Body &body) {
        co_return co_await body(*this);
    }

    /* It holds the body and the tasks. */
    scope whole;
    weft_group state{};
    std::exception_ptr first_exception;
};

template <class Body>
detail::body_task<Body> detail::run_group(Body body, void (*begin)(weft_group *)) {
    group tasks;
    auto work = tasks.enter(body);
    begin(tasks.get());
    auto ended = co_await settle(work);
    if (ended.exception)
        tasks.keep(ended.exception);
    if (begin != weft_nursery_begin) {
        co_await call(weft_group_end, tasks.get());
    } else if constexpr (holds_error<typename body_task<Body>::value_type>) {
        const int failure = co_await call(weft__nursery_end, tasks.get());
        if (failure < 0)
            ended.value = failure;
    }
    ended.exception = tasks.first_exception;
    co_return ended.take();
}

/**
 * `co_await weft::with_group(body)` makes a group, and awaits `body(group)`, which returns a
 * `weft::task`. When that ends, the tasks that still run are cancelled and waited for, as at the
 * end of a `WEFT_GROUP`. The body's own variables are gone by then, so declare what the tasks
 * borrow outside it. A copy of `body`, with its captures, is kept to the end.
 *
 * @return the result of the body.
 * @throws the first exception of the body or of a task from `spawn`, once all have ended. Later
 *         ones are dropped.
 */
template <class Body> detail::body_task<Body> with_group(Body &&body) {
    return detail::make_group(std::forward<Body>(body), weft_group_begin);
}

/** Like `weft::with_group`, but the first task that gives a negative result cancels the tasks. */
template <class Body> detail::body_task<Body> with_failfast_group(Body &&body) {
    return detail::make_group(std::forward<Body>(body), weft_group_begin_failfast);
}

/**
 * Like `weft::with_group`, but as `WEFT_NURSERY`: a task's negative result other than -ECANCELED
 * cancels the tasks and the body, and replaces the body's result. An exception outranks it.
 */
template <class Body> detail::body_task<Body> with_nursery(Body &&body) {
    static_assert(detail::holds_error<typename detail::body_task<Body>::value_type>,
                  "the body of a nursery must give int, long or long long");
    return detail::make_group(std::forward<Body>(body), weft_nursery_begin);
}

} // namespace weft

#endif
